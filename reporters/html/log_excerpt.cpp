#include "reporters/html/log_excerpt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <system_error>

#include "core/os/descriptor.hpp"
#include "reporters/text/printable.hpp"

namespace muster::html {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_bytes_of_one = 32 << 10;
constexpr std::size_t max_bytes_of_all = 2 << 20;

std::optional<int> rank_of(const std::string& name) {
  constexpr std::string_view prefix = "rank-";
  if (!name.starts_with(prefix)) return {};
  int rank = -1;
  std::from_chars(name.data() + prefix.size(), name.data() + name.size(), rank);
  if (rank < 0 || name != "rank-" + std::to_string(rank) + ".log") return {};
  return rank;
}

std::string bytes_at(int fd, std::uintmax_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::max<ssize_t>(pread(fd, bytes.data(), count, static_cast<off_t>(offset)), 0));
  return bytes;
}

std::string excerpt(const fs::path& file, std::uintmax_t size, std::size_t limit) {
  const Descriptor log(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (log.get() < 0) return "[the file cannot be read]";
  if (size <= limit) return bytes_at(log.get(), 0, size);

  // The end gets more room, since that is where a rank says why it stopped.
  const std::size_t head_size = limit / 4;
  const std::size_t tail_size = limit - head_size;
  std::string head = bytes_at(log.get(), 0, head_size);
  std::string tail = bytes_at(log.get(), size - tail_size, tail_size);
  // Whole lines, unless that costs more than half.
  const std::size_t last = head.rfind('\n');
  if (last != std::string::npos && last > head.size() / 2) head.resize(last + 1);
  const std::size_t first = tail.find('\n');
  if (first < tail.size() / 2) tail.erase(0, first + 1);
  return head + "\n[... " + std::to_string(size - head.size() - tail.size()) +
         " bytes left out ...]\n\n" + tail;
}

}  // namespace

std::vector<LogExcerpt> log_excerpts(const fs::path& folder) {
  std::map<int, std::pair<fs::path, std::uintmax_t>> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder / "ranks", error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    const std::optional<int> rank = rank_of(entry->path().filename());
    if (!rank) continue;
    // Only a plain file has a size, so a pipe is never opened.
    std::error_code no_size;
    const std::uintmax_t size = entry->file_size(no_size);
    if (!no_size) files[*rank] = {entry->path(), size};
  }
  std::vector<LogExcerpt> logs;
  for (const auto& [rank, file] : files) {
    const auto& [path, size] = file;
    const std::size_t limit = std::min(max_bytes_of_one, max_bytes_of_all / files.size());
    logs.push_back({rank, size, printable(excerpt(path, size, limit), std::string::npos)});
  }
  return logs;
}

}  // namespace muster::html
