#include "harness/run/gpu_locks.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

std::string key_of(const Gpu& gpu) {
  std::string key = gpu.uuid.empty() ? "index-" + std::to_string(gpu.index) : gpu.uuid;
  std::replace(key.begin(), key.end(), '/', '_');  // as in old MIG names
  return key;
}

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
Descriptor open_lock(const std::filesystem::path& file) {
  constexpr int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const mode_t mask = ::umask(0);
  ::mkdir(file.parent_path().c_str(), 01777);
  Descriptor lock(::open(file.c_str(), flags | O_CREAT | O_EXCL, 0666));
  const int error = errno;
  ::umask(mask);
  // In a sticky folder, Linux refuses O_CREAT on another user's file.
  if (!lock && error == EEXIST) lock = Descriptor(::open(file.c_str(), flags));
  if (!lock) cannot_lock(file);
  return lock;
}

}  // namespace

GpuLocks::GpuLocks(const std::vector<Gpu>& gpus) {
  for (std::string& key : split(variable(held_gpus_variable).value_or(""), ','))
    held_above_.insert(std::move(key));
  std::copy_if(gpus.begin(), gpus.end(), std::back_inserter(gpus_),
               [this](const Gpu& gpu) { return !held_above_.contains(key_of(gpu)); });
  std::sort(gpus_.begin(), gpus_.end(),
            [](const Gpu& a, const Gpu& b) { return key_of(a) < key_of(b); });
}

const Gpu* GpuLocks::advance() {
  while (locks_.size() < gpus_.size()) {
    const Gpu& gpu = gpus_[locks_.size()];
    const std::filesystem::path file = lock_folder() / (key_of(gpu) + ".lock");
    Descriptor lock = open_lock(file);
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return &gpu;
      cannot_lock(file);
    }
    locks_.push_back(std::move(lock));
  }
  return nullptr;
}

std::string GpuLocks::held() const {
  std::vector<std::string> keys(held_above_.begin(), held_above_.end());
  for (const Gpu& gpu : gpus_) keys.push_back(key_of(gpu));
  return join(keys, ",");
}

}  // namespace muster
