#include "harness/launch/logs.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>

#include "core/model/error.hpp"

namespace muster {
namespace {

constexpr std::size_t chunk_size = 1 << 16;

Descriptor open_to_append(const std::filesystem::path& file) {
  return Descriptor(::open(file.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

/// Quick tests print little else, and the journal holds what these lines say.
bool is_progress(std::string_view bytes) {
  return (bytes.starts_with("[ RUN      ] ") || bytes.starts_with("[       OK ] ")) &&
         bytes.find('\n') == bytes.size() - 1;
}

}  // namespace

RankLog::RankLog(LogFolder& folder, int rank, std::string heading, Show show)
    : use_(folder.uses_[rank]),
      heading_(std::move(heading)),
      show_(std::move(show)),
      log_(folder.folder_ / ("rank-" + std::to_string(rank) + ".log")),
      spool_(use_.busy ? log_.string() + "." + std::to_string(++folder.spools_) : ""),
      file_(open_to_append(use_.busy ? spool_ : log_)) {
  if (!file_ || !write_all(file_.get(), heading_ + "\n")) {
    throw MachineError("cannot write the log of rank " + std::to_string(rank) + " in " +
                       folder.folder_.string() + ": " + last_error());
  }
  if (spool_.empty()) use_ = {.busy = true};
}

RankLog::~RankLog() {
  flush();
  if (spool_.empty()) {
    use_.busy = false;
    return;
  }
  const Descriptor log = open_to_append(log_);
  for (std::uint64_t at = 0, end = size_of_file(file_.get()); at < end; at += chunk_size) {
    if (!write_all(log.get(), read_at(file_.get(), at, chunk_size))) return;
  }
  ::unlink(spool_.c_str());
  use_.interrupted = true;
}

void RankLog::flush() {
  if (unwritten_.empty()) return;
  if (spool_.empty() && std::exchange(use_.interrupted, false))
    write_all(file_.get(), heading_ + ", continued\n");
  write_all(file_.get(), std::exchange(unwritten_, {}));
}

void RankLog::append(std::string_view bytes) {
  unwritten_ += bytes;
  if (!is_progress(bytes) || unwritten_.size() >= chunk_size) flush();
  for (std::size_t end = 0; show_ && end != std::string_view::npos; bytes.remove_prefix(end + 1)) {
    end = bytes.find('\n');
    unshown_ += bytes.substr(0, end);
    if (end != std::string_view::npos || unshown_.size() >= chunk_size) show_unfinished_line();
  }
}

void RankLog::show_unfinished_line() {
  if (!unshown_.empty()) show_(std::exchange(unshown_, {}));
}

}  // namespace muster
