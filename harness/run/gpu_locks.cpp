#include "harness/run/gpu_locks.hpp"

#include <algorithm>
#include <iterator>

#include "core/os/process.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

std::string key_of(const Gpu& gpu) {
  std::string key = gpu.uuid.empty() ? "index-" + std::to_string(gpu.index) : gpu.uuid;
  std::replace(key.begin(), key.end(), '/', '_');  // as in old MIG names
  return key;
}

std::vector<std::string> keys_of(const std::vector<Gpu>& gpus) {
  std::vector<std::string> keys;
  std::transform(gpus.begin(), gpus.end(), std::back_inserter(keys), key_of);
  return keys;
}

}  // namespace

GpuLocks::GpuLocks(const std::vector<Gpu>& gpus) {
  for (std::string& key : split(variable(held_gpus_variable).value_or(""), ','))
    held_above_.insert(std::move(key));
  std::copy_if(gpus.begin(), gpus.end(), std::back_inserter(gpus_),
               [this](const Gpu& gpu) { return !held_above_.contains(key_of(gpu)); });
}

const Gpu* GpuLocks::advance() {
  if (locks_.size() == gpus_.size()) return nullptr;
  if (!ticket_) ticket_.emplace(keys_of(gpus_));
  const std::string* wanted = ticket_->wanted_earlier();
  // All or none, since an earlier ticket may want one that this would keep while it waits.
  std::vector<Descriptor> locks;
  for (const Gpu& gpu : gpus_) {
    const bool is_busy =
        wanted != nullptr ? key_of(gpu) == *wanted : !locks.emplace_back(try_lock(key_of(gpu)));
    if (!is_busy) continue;
    ticket_->show();
    return &gpu;
  }
  locks_ = std::move(locks);
  ticket_.reset();
  return nullptr;
}

std::string GpuLocks::held() const {
  std::vector<std::string> keys(held_above_.begin(), held_above_.end());
  for (const Gpu& gpu : gpus_) keys.push_back(key_of(gpu));
  return join(keys, ",");
}

}  // namespace muster
