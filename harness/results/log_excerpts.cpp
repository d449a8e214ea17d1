#include "harness/results/log_excerpts.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "core/os/descriptor.hpp"
#include "core/text/numbers.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_bytes_of_one = 32 << 10;
constexpr std::size_t max_bytes_of_all = 2 << 20;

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
  std::map<int, std::pair<fs::path, std::uintmax_t>> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder / "ranks", error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    const std::string stem = entry->path().stem();
    const auto rank = parse_number<int>(stem.substr(stem.rfind('-') + 1));
    if (!rank || entry->path().filename() != "rank-" + std::to_string(*rank) + ".log") continue;
    // Only a plain file has a size, so a pipe is never opened.
    std::error_code no_size;
    const std::uintmax_t size = entry->file_size(no_size);
    if (!no_size) files[*rank] = {entry->path(), size};
  }
  std::vector<html::LogExcerpt> logs;
  for (const auto& [rank, file] : files) {
    const auto& [path, size] = file;
    const std::size_t limit = std::min(max_bytes_of_one, max_bytes_of_all / files.size());
    logs.push_back({rank, size, printable(excerpt(path, size, limit), std::string::npos)});
  }
  return logs;
}

}  // namespace muster
