#include "harness/trace/load.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/text/numbers.hpp"
#include "core/trace/capture.hpp"
#include "core/trace/variables.hpp"

namespace muster::tracing {
namespace {

namespace fs = std::filesystem;

Timelines load_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw UsageError("cannot read " + path.string() + ": " + last_error());
  std::string start(64, '\0');
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  if (start.starts_with("SQLite format 3")) return read_nsys(path);
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::size_t first = start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  if (start.find(capture_word) == first) {
    file.clear();
    file.seekg(static_cast<std::streamoff>(first));
    return {read_capture(file, path)};
  }
  if (const auto at = start.find_first_not_of(" \t\r\n", first);
      at != std::string::npos && start[at] == '{')
    return read_perfetto(path);
  if (path.extension() == ".nsys-rep") {
    throw UsageError(path.string() + " must be exported first: nsys export --type sqlite " +
                     path.string());
  }
  throw UsageError(path.string() + (start.empty() ? " is empty" : " is no trace") +
                   ". Expected a profile's folder, its trace.json or a .trace file in UTF-8, or an "
                   "nsys export in SQLite");
}

Timelines load_folder(const fs::path& folder, std::optional<int> rank) {
  Timelines all;
  for (const fs::path& place : {folder / captures_folder, folder}) {
    for (const char* ending : {trace_ending, export_ending}) {
      const std::vector<fs::path> files = rank_files(place, ending);
      for (const fs::path& file : files) {
        if (rank && rank_in_name(file) != rank) continue;
        for (Timeline& timeline : load_file(file)) all.push_back(std::move(timeline));
      }
      if (!files.empty()) return all;
    }
  }
  throw UsageError(folder.string() +
                   " holds no traces. muster profile makes them, with --tool trace or nsys");
}

}  // namespace

Timelines load_timelines(const fs::path& path, std::optional<int> rank) {
  std::error_code ignored;
  Timelines all = fs::is_directory(path, ignored) ? load_folder(path, rank) : load_file(path);
  std::erase_if(all, [&](const Timeline& timeline) { return rank && timeline.rank != rank; });
  return all;
}

std::optional<int> rank_in_name(const fs::path& file) {
  const std::string name = file.filename();
  constexpr std::size_t digits = std::string_view("rank-").size();
  if (!name.starts_with("rank-")) return std::nullopt;
  return parse_number<int>(
      name.substr(digits, name.find_first_not_of("0123456789", digits) - digits));
}

std::vector<fs::path> rank_files(const fs::path& folder, const std::string& ending) {
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (rank_in_name(entry.path()) && entry.path().extension() == ending)
      files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end(), [](const fs::path& a, const fs::path& b) {
    return ::strverscmp(a.stem().c_str(), b.stem().c_str()) < 0;
  });
  return files;
}

}  // namespace muster::tracing
