#include "harness/gate/save.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "harness/gate/baseline_file.hpp"
#include "reporters/files.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

/// Waits for other savers. Each replaces the file by rename, so the one that has been locked may no
/// longer be the one at the path.
Descriptor lock_file(const std::string& path) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) return {};
  fs::create_directories(fs::absolute(path).parent_path(), ignored);
  for (;;) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!file) throw MachineError("cannot write " + path + ": " + last_error());
    lock_exclusively(file.get());
    struct stat locked {};
    struct stat current {};
    if (::fstat(file.get(), &locked) != 0 ||
        (::stat(path.c_str(), &current) == 0 && locked.st_ino == current.st_ino))
      return file;
  }
}

}  // namespace

Baseline baseline_to_extend(const std::string& path) {
  std::error_code error;
  const bool nothing =
      !fs::exists(path, error) || fs::is_other(path, error) || fs::file_size(path, error) == 0;
  return nothing ? Baseline() : read_baseline(path);
}

void save_baseline(const std::string& path, const Baseline& measured,
                   const std::vector<BaselineKey>& stale, const AxesOfTests& axes,
                   const Baseline& skipped) {
  const Descriptor lock = lock_file(path);
  try {
    Baseline baseline = baseline_to_extend(path);
    for (const BaselineKey& key : stale) baseline.erase(key);
    for (const auto& [key, timings] : measured) {
      for (const auto* entry : entries_of_test(baseline, key)) {
        // An entry of GPU times fits every processor, but must not displace their host times.
        const bool is_replaced = entry->first.processor.empty() || !key.processor.empty();
        if (!is_replaced || !entry->first.fits(key)) continue;
        std::erase_if(baseline.at(entry->first),
                      [&](const auto& one) { return !is_left_out(axes, entry->first, one); });
      }
    }
    for (const Baseline* news : {&skipped, &measured}) {
      for (const auto& [key, timings] : *news) {
        for (const auto& [name, timing] : timings) baseline[key][name] = timing;
      }
    }
    write_file(path, baseline_json(baseline));
  } catch (const UsageError& error) {
    throw MachineError(error.what());
  }
}

}  // namespace muster
