#include "harness/run/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <set>
#include <vector>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "harness/run/journal.hpp"
#include "harness/run/switchboard.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

void check(const std::error_code& error, const std::string& doing, const fs::path& path) {
  if (error) throw MachineError("cannot " + doing + " " + path.string() + ": " + error.message());
}

bool is_rank_file(const fs::path& file) {
  const std::string stem = file.stem();
  const std::string extension = file.extension();
  return stem.starts_with("rank-") && parse_number<int>(stem.substr(5)) &&
         (extension == ".xml" || extension == ".log" || extension == ".junit");
}

void add_profile_files(const fs::path& folder, std::vector<fs::path>& files) {
  // Without this, a trace.json and the captures are someone else's.
  if (std::error_code ignored; !fs::exists(folder / "profile.json", ignored)) return;
  for (const char* name :
       {"ranks", "kernels", "ranges", "details", "metrics", "findings", "problems"})
    files.push_back(folder / ("profile-" + std::string(name) + ".csv"));
  files.insert(files.end(), {folder / "trace.json", folder / "profile.json"});
  clear_captures(folder);
}

}  // namespace

void clear_captures(const fs::path& folder) {
  const std::set<fs::path> endings = {".trace",   ".nsys-rep", ".sqlite",  ".qdstrm",
                                      ".ncu-rep", ".log",      ".charged", ".nccl"};
  std::vector<fs::path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder / "captures", error)) {
    if (entry.path().filename().string().starts_with("rank-") &&
        endings.contains(entry.path().extension()))
      files.push_back(entry.path());
  }
  for (const fs::path& file : files) {
    fs::remove(file, error);
    check(error, "remove", file);
  }
}

std::string utc_now(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, ::gmtime_r(&now, &parts))};
}

OutputFolder::OutputFolder(const std::optional<fs::path>& chosen, const fs::path& root)
    : path_(chosen.value_or(root / (utc_now("%Y%m%d-%H%M%S-") + random_word(8)))) {
  std::error_code error;
  fs::create_directories(path_, error);
  check(error, "make the output folder", path_);
  lock_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Any other error is a file system without locks, which is no reason to stop.
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw UsageError("another muster is at work in " + path_.string() +
                     ". Give each its own --output, or use --output-root");
  }
}

void OutputFolder::clear_earlier_run() const {
  std::vector<fs::path> files;
  for (const char* name : {"result.json", "junit.xml", "summary.md", "report.html",
                           "measurements.csv", journal_name, launcher_log_name})
    files.push_back(path_ / name);
  std::error_code error;
  fs::create_directories(path_ / "ranks", error);
  check(error, "make", path_ / "ranks");
  for (const auto& entry : fs::directory_iterator(path_ / "ranks", error)) {
    if (is_rank_file(entry.path())) files.push_back(entry.path());
  }
  check(error, "read", path_ / "ranks");
  // The mark by which nodes knew the folder of a runner that was killed.
  for (const auto& entry : fs::directory_iterator(path_, error)) {
    const std::string name = entry.path().filename();
    const std::string_view prefix = ".muster-";
    if (name.starts_with(prefix) && name.size() == prefix.size() + 16)
      files.push_back(entry.path());
  }
  add_profile_files(path_, files);
  for (const fs::path& file : files) {
    fs::remove(file, error);
    check(error, "remove", file);
  }
}

}  // namespace muster
