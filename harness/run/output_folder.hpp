#pragma once

#include <filesystem>
#include <optional>

#include "core/os/descriptor.hpp"

namespace muster {

inline constexpr const char* launcher_log_name = "launcher.log";

/// Where a run's files go. It is locked against other runners for as long as this lives.
class OutputFolder {
 public:
  /// `chosen`, or a new folder under `root`. Throws MachineError if it cannot be made, and
  /// UsageError if another runner has it.
  OutputFolder(const std::optional<std::filesystem::path>& chosen,
               const std::filesystem::path& root);

  const std::filesystem::path& path() const { return path_; }

  /// Removes the files that an earlier run wrote here, and no others.
  void clear_earlier_run() const;

 private:
  std::filesystem::path path_;
  Descriptor lock_;
};

/// Removes what a profiler wrote for the ranks in this output folder. Throws MachineError.
void clear_captures(const std::filesystem::path& folder);

/// The time now in UTC, in strftime's format.
std::string utc_now(const char* format);

}  // namespace muster
