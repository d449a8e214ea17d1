#include "harness/gate/save.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "reporters/files.hpp"

namespace muster {

namespace fs = std::filesystem;

Baseline baseline_to_extend(const std::string& path) {
  std::error_code error;
  const bool nothing =
      !fs::exists(path, error) || fs::is_other(path, error) || fs::file_size(path, error) == 0;
  return nothing ? Baseline() : read_baseline(path);
}

void save_baseline(const std::string& path, const Baseline& measured) {
  // The file is replaced by rename, so the lock is on a file that stays: its folder.
  const fs::path folder = fs::absolute(path).parent_path();
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  const Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Not for long: the lock may be this run's own, on its output folder.
  for (int tries = 0;
       tries < 200 && ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  try {
    Baseline baseline = baseline_to_extend(path);
    for (const auto& [where, timings] : measured) baseline[where] = timings;
    write_file(path, baseline_json(baseline));
  } catch (const UsageError& error) {
    throw MachineError(error.what());
  }
}

}  // namespace muster
