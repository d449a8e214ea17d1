#include "harness/launch/logs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

constexpr std::size_t chunk_size = 1 << 16;

Descriptor nameless_file(const std::filesystem::path& folder) {
  std::string name = folder / ".spool-XXXXXX";
  Descriptor file(::mkostemp(name.data(), O_APPEND | O_CLOEXEC));
  if (file) ::unlink(name.c_str());
  return file;
}

void append_file(int into, int from) {
  for (std::uint64_t at = 0, end = size_of_file(from); at < end; at += chunk_size) {
    write_all(into, read_at(from, at, chunk_size));
  }
}

bool is_googletest_line(std::string_view line) {
  return line.size() >= 12 && line[0] == '[' && line[11] == ']' &&
         line.substr(1, 10).find_first_not_of(" -=ABCDEFGHIJKLMNOPQRSTUVWXYZ") ==
             std::string_view::npos;
}

/// What a terminal would be left with: a progress bar draws itself again after each \r.
std::string last_drawing(const std::string& line) {
  const std::size_t end = line.find_last_not_of('\r') + 1;
  const std::size_t start = end == 0 ? 0 : line.rfind('\r', end - 1) + 1;
  return line.substr(start, end - start);
}

}  // namespace

Descriptor LogFolder::open(int rank) const {
  const auto file = folder_ / ("rank-" + std::to_string(rank) + ".log");
  return Descriptor(::open(file.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

RankLog::RankLog(LogFolder& folder, int rank, const std::string& heading)
    : folder_(folder),
      rank_(rank),
      spooled_(folder.uses_[rank].busy),
      file_(spooled_ ? nameless_file(folder.folder_) : folder.open(rank)) {
  if (!file_ || !write_all(fd(), heading)) {
    throw MachineError("cannot write the log of rank " + std::to_string(rank) + " in " +
                       folder.folder_.string() + ": " + last_error());
  }
  folder.uses_[rank].busy = true;
  followed_ = step_began_ = group_began_ = size_of_file(fd());
}

RankLog::~RankLog() {
  LogFolder::Use& use = folder_.uses_[rank_];
  if (spooled_) {
    use.spools.push_back(std::move(file_));
  } else {
    use.busy = false;
  }
  if (use.busy || use.spools.empty()) return;
  const Descriptor log = folder_.open(rank_);
  for (const Descriptor& spool : use.spools) append_file(log.get(), spool.get());
  use.spools.clear();
}

std::string RankLog::last_lines(std::uint64_t start, bool of_latest_test) const {
  constexpr std::size_t most_bytes = 4096;
  constexpr std::size_t most_lines = 20;
  const std::uint64_t end = size_of_file(fd());
  if (start > end) start = 0;  // as in `follow`
  const std::uint64_t from = std::max(start, end - std::min<std::uint64_t>(end, chunk_size));
  std::vector<std::string> lines = split(read_at(fd(), from, chunk_size), '\n');
  std::transform(lines.begin(), lines.end(), lines.begin(), last_drawing);
  if (of_latest_test) {
    const auto running = [](const std::string& line) { return line.starts_with("[ RUN      ]"); };
    lines.erase(lines.begin(), std::find_if(lines.rbegin(), lines.rend(), running).base());
  }
  std::erase_if(lines, [](const std::string& line) {
    return trim(line).empty() || is_googletest_line(line);
  });
  if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
  const std::string text = join(lines, "\n");
  return text.substr(text.size() - std::min(text.size(), most_bytes));
}

void RankLog::follow(const std::function<void(std::string_view)>& show, bool to_end) {
  // A rank that writes faster than the terminal takes it must not keep the runner here.
  constexpr std::uint64_t most_at_once = 1 << 20;
  const std::uint64_t size = size_of_file(fd());
  if (followed_ > size) followed_ = 0;  // a rank has emptied it, as `> /dev/stderr` does
  const std::uint64_t end = to_end ? size : std::min(size, followed_ + most_at_once);
  while (followed_ < end) {
    const std::string bytes = read_at(fd(), followed_, chunk_size);
    std::size_t whole = bytes.rfind('\n') + 1;
    if (whole == 0 && (to_end || bytes.size() == chunk_size)) whole = bytes.size();
    if (whole == 0) return;
    const std::size_t shown = whole - (bytes[whole - 1] == '\n' ? 1 : 0);
    for (const std::string& line : split(std::string_view(bytes).substr(0, shown), '\n'))
      show(line);
    followed_ += whole;
  }
}

}  // namespace muster
