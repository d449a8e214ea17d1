#include "harness/run/lock_queue.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <ctime>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

constexpr int read_flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
constexpr const char* ticket_ending = ".ticket";

/// Not under TMPDIR, which differs between the jobs that must meet here.
std::filesystem::path lock_folder() {
  const std::string chosen = variable("MUSTER_LOCK_DIR").value_or("");
  return chosen.empty() ? "/tmp/muster-gpu-locks" : chosen;
}

[[noreturn]] void cannot_lock(const std::filesystem::path& file) {
  throw MachineError("cannot lock " + file.string() + ": " + last_error() +
                     ". Set MUSTER_LOCK_DIR to a folder that all runners here can write to");
}

/// Every user must be able to open what any of them has made.
Descriptor open_for_all(const std::filesystem::path& file) {
  const mode_t mask = ::umask(0);
  ::mkdir(file.parent_path().c_str(), 01777);
  Descriptor opened(::open(file.c_str(), O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0666));
  const int error = errno;
  ::umask(mask);
  // In a sticky folder, Linux refuses O_CREAT on another user's file.
  if (!opened && error == EEXIST) opened = Descriptor(::open(file.c_str(), read_flags));
  if (!opened) cannot_lock(file);
  return opened;
}

/// None if its runner has died, or is suspended, since that must not hold up the others.
std::vector<std::string> keys_in(const std::filesystem::path& ticket) {
  constexpr std::time_t seconds_until_stale = 10;
  constexpr std::size_t most_bytes = 1 << 20;
  const Descriptor file(::open(ticket.c_str(), read_flags));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return {};
  const bool is_dead = ::flock(file.get(), LOCK_SH | LOCK_NB) == 0;
  const bool is_stale = std::time(nullptr) - status.st_mtime > seconds_until_stale;
  // A new ticket is unlocked for a moment too.
  if (is_dead && is_stale) ::unlink(ticket.c_str());
  if (is_dead || is_stale) return {};
  return split(read_at(file.get(), 0, std::min<std::size_t>(status.st_size, most_bytes)), '\n');
}

std::string ticket_name() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return std::to_string(now.count()) + "-" + random_word(8) + ticket_ending;
}

}  // namespace

Descriptor try_lock(const std::string& key) {
  const std::filesystem::path file = lock_folder() / (key + ".lock");
  Descriptor lock = open_for_all(file);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) cannot_lock(file);
  return {};
}

Ticket::Ticket(std::vector<std::string> keys)
    : keys_(std::move(keys)), path_(lock_folder() / ticket_name()) {}

Ticket::~Ticket() {
  if (file_) ::unlink(path_.c_str());
}

const std::string* Ticket::wanted_earlier() const {
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(path_.parent_path(), no_folder)) {
    if (entry.path().extension() != ticket_ending || entry.path() >= path_) continue;
    const std::vector<std::string> theirs = keys_in(entry.path());
    const auto found = std::find_first_of(keys_.begin(), keys_.end(), theirs.begin(), theirs.end());
    if (found != keys_.end()) return &*found;
  }
  return nullptr;
}

void Ticket::show() {
  if (!file_) {
    file_ = open_for_all(path_);
    if (!write_all(file_.get(), join(keys_, "\n"))) cannot_lock(path_);
    lock_exclusively(file_.get());
  }
  ::futimens(file_.get(), nullptr);
}

}  // namespace muster
