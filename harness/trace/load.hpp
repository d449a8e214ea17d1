#pragma once

// Files of traces. Each reader throws UsageError, which names the file and what is wrong with it.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/timeline.hpp"

namespace muster::tracing {

using Timelines = std::vector<Timeline>;

/// A capture, a trace.json, an nsys export, or the output folder of a profile. By rank. With
/// `rank`, only that one's: a folder's other files may then be damaged.
Timelines load_timelines(const std::filesystem::path& path, std::optional<int> rank = {});

/// A timeline for each process that used a GPU. They get the rank in the file's name, or else count
/// up from 0 in the order of their devices.
Timelines read_nsys(const std::filesystem::path& file);

/// False in a muster that was built without SQLite.
bool can_read_nsys();

Timelines read_perfetto(const std::filesystem::path& file);

/// N, of a name that starts with "rank-N".
std::optional<int> rank_in_name(const std::filesystem::path& file);

/// The folder's files rank-N* with this extension, by rank and then by group.
std::vector<std::filesystem::path> rank_files(const std::filesystem::path& folder,
                                              const std::string& ending);

inline constexpr const char* captures_folder = "captures";
inline constexpr const char* export_ending = ".sqlite";

inline constexpr int perfetto_format = 1;
inline constexpr const char* perfetto_file = "trace.json";

/// All ranks on one clock, in the Trace Event format. `read_perfetto` gives the timelines back,
/// without their memory.
std::string perfetto_json(const Timelines& timelines);

}  // namespace muster::tracing
