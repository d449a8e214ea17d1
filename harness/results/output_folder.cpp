#include "harness/results/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <map>
#include <set>
#include <vector>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/journal.hpp"
#include "reporters/files.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

void check(const std::error_code& error, const std::string& doing, const fs::path& path) {
  if (error) throw MachineError("cannot " + doing + " " + path.string() + ": " + error.message());
}

/// The files ranks/rank-N.ENDING. A log's ending may have a number after it.
std::vector<fs::path> rank_files(const fs::path& folder, const std::set<std::string>& endings) {
  std::vector<fs::path> files;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder / "ranks", none)) {
    std::vector<std::string> parts = split(entry.path().filename().string(), '.');
    if (parts.size() == 3 && parts[1] == "log" && parse_number<int>(parts[2])) parts.pop_back();
    if (parts.size() > 1 && parts[0].starts_with("rank-") &&
        parse_number<int>(parts[0].substr(5)) &&
        endings.contains(join({parts.begin() + 1, parts.end()}, ".")))
      files.push_back(entry.path());
  }
  return files;
}

void remove_all_of(const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    std::error_code error;
    fs::remove(file, error);
    check(error, "remove", file);
  }
}

void add_profile_files(const fs::path& folder, std::vector<fs::path>& files) {
  // In a folder without profile.json, muster did not write trace.json or the captures.
  if (std::error_code ignored; !fs::exists(folder / profile_file, ignored)) return;
  for (const char* name :
       {"ranks", "kernels", "ranges", "details", "metrics", "findings", "problems"})
    files.push_back(folder / ("profile-" + std::string(name) + ".csv"));
  files.insert(files.end(), {folder / "trace.json", folder / profile_file});
  clear_captures(folder);
}

std::string excerpt(const fs::path& file, std::uintmax_t size, std::size_t limit) {
  const Descriptor log(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!log) return "[the file cannot be read]";
  if (size <= limit) return read_at(log.get(), 0, size);

  // The end gets more room, since that is where a rank says why it stopped.
  const std::size_t head_size = limit / 4;
  const std::size_t tail_size = limit - head_size;
  std::string head = read_at(log.get(), 0, head_size);
  std::string tail = read_at(log.get(), size - tail_size, tail_size);
  // Whole lines, unless that costs more than half.
  const std::size_t last = head.rfind('\n');
  if (last != std::string::npos && last > head.size() / 2) head.resize(last + 1);
  const std::size_t first = tail.find('\n');
  if (first < tail.size() / 2) tail.erase(0, first + 1);
  return head + "\n[... " + std::to_string(size - head.size() - tail.size()) +
         " bytes left out ...]\n\n" + tail;
}

}  // namespace

std::vector<html::LogExcerpt> log_excerpts(const fs::path& folder) {
  constexpr std::size_t max_bytes_of_one = 32 << 10;
  constexpr std::size_t max_bytes_of_all = 2 << 20;
  std::map<int, std::pair<fs::path, std::uintmax_t>> files;
  for (const fs::path& file : rank_files(folder, {"log"})) {
    const auto rank = parse_number<int>(file.stem().string().substr(5));
    // Only a plain file has a size, so a pipe is never opened.
    std::error_code no_size;
    const std::uintmax_t size = fs::file_size(file, no_size);
    if (rank && !no_size) files[*rank] = {file, size};
  }
  std::vector<html::LogExcerpt> logs;
  for (const auto& [rank, file] : files) {
    const auto& [path, size] = file;
    const std::size_t limit = std::min(max_bytes_of_one, max_bytes_of_all / files.size());
    logs.push_back({rank, size, printable(excerpt(path, size, limit), std::string::npos)});
  }
  return logs;
}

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
  remove_all_of(files);
}

fs::path withdrawn(const fs::path& file) { return file.string() + ".earlier"; }

void withdraw(const fs::path& file) {
  std::error_code error;
  const fs::path real = fs::canonical(file, error);
  if (error || !fs::is_regular_file(real, error) || fs::is_empty(real, error)) return;
  fs::rename(real, withdrawn(real), error);
  check(error, "set aside", file);
  if (fs::is_symlink(file, error)) write_file(real, "");
}

void drop_withdrawn(const fs::path& file) {
  std::error_code ignored;
  fs::remove(withdrawn(fs::weakly_canonical(file, ignored)), ignored);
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

void OutputFolder::withdraw_reports(const std::vector<std::string>& inputs) const {
  for (const ReportFile& report : report_files()) {
    const auto is_it = [&](const std::string& input) {
      std::error_code missing;
      return fs::equivalent(input, path_ / report.name, missing);
    };
    if (std::none_of(inputs.begin(), inputs.end(), is_it)) withdraw(path_ / report.name);
  }
}

void OutputFolder::withdraw_earlier_run() const {
  withdraw_reports({});
  withdraw(path_ / journal_name);
  for (const fs::path& file : rank_files(path_, {"xml", "junit"})) withdraw(file);
}

void OutputFolder::drop_withdrawn_reports() const {
  for (const ReportFile& report : report_files()) drop_withdrawn(path_ / report.name);
}

void OutputFolder::clear_earlier_run() const {
  drop_withdrawn_reports();
  drop_withdrawn(path_ / journal_name);
  std::vector<fs::path> files =
      rank_files(path_, {"xml", "junit", "log", "xml.earlier", "junit.earlier"});
  for (const ReportFile& report : report_files()) files.push_back(path_ / report.name);
  files.insert(files.end(), {path_ / journal_name, path_ / launcher_log_name});
  // A killed runner leaves the marker file that lets other nodes recognise a shared folder.
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(path_, ignored)) {
    const std::string name = entry.path().filename();
    const std::string_view prefix = ".muster-";
    if (name.starts_with(prefix) && name.size() == prefix.size() + 16)
      files.push_back(entry.path());
  }
  add_profile_files(path_, files);
  remove_all_of(files);
}

void OutputFolder::make_rank_folder() const {
  std::error_code error;
  fs::create_directories(path_ / "ranks", error);
  check(error, "make", path_ / "ranks");
}

void OutputFolder::copy_logs_from(const fs::path& run) const {
  make_rank_folder();
  for (const fs::path& log : rank_files(run, {"log"})) {
    std::error_code error;
    fs::copy_file(log, path_ / "ranks" / log.filename(), error);
    check(error, "copy", log);
  }
}

}  // namespace muster
