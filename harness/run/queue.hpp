#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "harness/supervise/assignment.hpp"

namespace muster {

/// What a group must have to itself while it runs.
struct Lease {
  std::vector<int> gpus;  ///< positions in the machine. Groups without any take turns on the host
  bool exclusive = false;
  bool junit_files = false;  ///< the paths that {junit} stands for
  std::size_t owner = 0;     ///< which of the run's schedulers it is for
};

/// Attempts that one group of processes is to make.
struct Job {
  Lease lease;
  std::vector<Attempt> attempts;
  int number = 0;  ///< among the jobs that have been taken, from 1
  /// If it shakes its tests, how. Each attempt's number is then its place in this list.
  std::vector<shake::Variation> variations;
  std::size_t companions = 0;  ///< the first attempts, which run only since the last needs them
};

/// Jobs that wait for their leases, and the leases that are out.
class JobQueue {
 public:
  void push_back(Job job) { waiting_.push_back(std::move(job)); }
  void push_front(Job job) { waiting_.push_front(std::move(job)); }

  /// The first job whose lease is free, which is then out until it is given back. No job overtakes
  /// an earlier one that wants any of the same GPUs.
  std::optional<Job> take();
  void give_back(const Lease& lease);

  /// At most this many of the owner's leases are out at once.
  void limit(std::size_t owner, int most) { owners_[owner].most = most; }
  int leases_out(std::size_t owner) { return owners_[owner].out; }
  bool has_jobs(std::size_t owner) const;
  void drop_if(const std::function<bool(const Job&)>& is_needless) {
    std::erase_if(waiting_, is_needless);
  }

 private:
  struct Owner {
    int out = 0;
    int most = std::numeric_limits<int>::max();
  };

  std::deque<Job> waiting_;
  std::map<std::size_t, Owner> owners_;
  int taken_ = 0;
  std::set<int> leased_;
  bool exclusive_out_ = false;
};

}  // namespace muster
