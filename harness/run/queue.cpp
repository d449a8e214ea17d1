#include "harness/run/queue.hpp"

#include <algorithm>

namespace muster {
namespace {

constexpr int host = -1;
constexpr int junit_files = -2;

std::vector<int> resources(const Lease& lease) {
  std::vector<int> wanted = lease.gpus.empty() ? std::vector{host} : lease.gpus;
  if (lease.junit_files) wanted.push_back(junit_files);
  return wanted;
}

}  // namespace

std::optional<Job> JobQueue::take() {
  if (exclusive_out_) return std::nullopt;
  std::set<int> spoken_for = leased_;
  for (auto job = waiting_.begin(); job != waiting_.end(); ++job) {
    Owner& owner = owners_[job->lease.owner];
    if (owner.out >= owner.most) continue;
    const std::vector<int> wanted = resources(job->lease);
    if (job->lease.exclusive && !spoken_for.empty()) return std::nullopt;
    if (std::any_of(wanted.begin(), wanted.end(),
                    [&](int gpu) { return spoken_for.contains(gpu); })) {
      spoken_for.insert(wanted.begin(), wanted.end());
      continue;
    }
    leased_.insert(wanted.begin(), wanted.end());
    exclusive_out_ = job->lease.exclusive;
    ++owner.out;
    Job taken = std::move(*job);
    taken.number = ++taken_;
    waiting_.erase(job);
    return taken;
  }
  return std::nullopt;
}

void JobQueue::give_back(const Lease& lease) {
  for (const int gpu : resources(lease)) leased_.erase(gpu);
  if (lease.exclusive) exclusive_out_ = false;
  --owners_[lease.owner].out;
}

bool JobQueue::has_jobs(std::size_t owner) const {
  return std::any_of(waiting_.begin(), waiting_.end(),
                     [&](const Job& job) { return job.lease.owner == owner; });
}

}  // namespace muster
