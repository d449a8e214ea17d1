#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "harness/run/queue.hpp"

namespace muster {

/// A group that a failure ends has no tear-down or exit, where leaks, mocks and wrappers are
/// checked. If retries or a rerun clear that failure, the tests that had passed in the group must
/// run again.
class Rechecks {
 public:
  /// Call it for a skipped test too, since its set-up may have run.
  void passed(const Job& job, const Attempt& attempt) {
    unchecked_[&job].push_back({attempt.case_index, attempt.number + 1});
  }
  void failed(const Job& job) { failed_.insert(&job); }
  void reached_exit(const Job& job) {
    unchecked_.erase(&job);
    at_exit_.insert(&job);
  }
  bool has_reached_exit(const Job& job) const { return at_exit_.contains(&job); }
  void add(Job of_earlier_run) { due_.push_back(std::move(of_earlier_run)); }
  void ended(const Job& job) {
    at_exit_.erase(&job);
    auto left = unchecked_.extract(&job);
    // Each failure uses up a retry, so rechecks come to an end.
    if (failed_.erase(&job) > 0 && left) due_.push_back({job.lease, std::move(left.mapped())});
  }

  std::vector<Job> take_due() {
    for (const Job& job : due_) {
      for (const Attempt& attempt : job.attempts) running_.insert(attempt.case_index);
    }
    return std::exchange(due_, {});
  }

  /// Call it for each result. Returns whether the attempt was a recheck.
  bool conclude(const Attempt& attempt) { return running_.erase(attempt.case_index) > 0; }

 private:
  std::map<const Job*, std::vector<Attempt>> unchecked_;
  std::set<const Job*> failed_;
  std::set<const Job*> at_exit_;
  std::vector<Job> due_;
  std::set<std::size_t> running_;
};

}  // namespace muster
