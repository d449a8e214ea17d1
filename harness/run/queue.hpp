#pragma once

#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "harness/supervise/assignment.hpp"

namespace muster {

/// What a group must have to itself while it runs.
struct Lease {
  std::vector<int> gpus;  ///< positions in the machine. Groups without any take turns on the host
  bool exclusive = false;
};

/// Attempts that one group of processes is to make.
struct Job {
  Lease lease;
  std::vector<Attempt> attempts;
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

  bool empty() const { return waiting_.empty(); }

 private:
  std::deque<Job> waiting_;
  std::set<int> leased_;
  bool exclusive_out_ = false;
};

}  // namespace muster
