#include "reporters/github/step_summary.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <string>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"

namespace muster {

bool append_to_summary(const std::filesystem::path& file, std::string_view text,
                       std::size_t limit) {
  const auto failure = [&] {
    const std::string reason = last_error();
    return MachineError("cannot write " + file.string() + ": " + reason);
  };
  const Descriptor summary(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!summary) throw failure();
  // Any other error is a file system without locks, which is no reason to stop.
  while (::flock(summary.get(), LOCK_EX) != 0 && errno == EINTR) {
  }
  // Whoever wrote before may have left a paragraph open.
  const std::size_t size = size_of_file(summary.get());
  const std::string addition = (size == 0 ? "" : "\n") + std::string(text);
  if (size + addition.size() > limit) return false;
  if (!write_all(summary.get(), addition)) throw failure();
  return true;
}

}  // namespace muster
