#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "harness/plan/plan.hpp"
#include "harness/results/results.hpp"

namespace muster {

/// A plan's cases in each repeat, and their records. A scheduler numbers its own cases, repeat
/// after repeat, and the journal numbers those of the whole run.
///
/// Under --stress a case of a later repeat is *spare*: it gets a record only if it has something to
/// tell. Its pass is counted on an earlier one.
class CaseRecords {
 public:
  CaseRecords(const Plan& plan, std::uint64_t seed, Results& results);

  Attempt first_attempt(int repeat, std::size_t position) const {
    return {repeat * plan_.cases.size() + position, 0};
  }
  const PlannedCase& planned(const Attempt& attempt) const {
    return plan_.cases[position_of(attempt)];
  }
  int repeat_of(const Attempt& attempt) const {
    return static_cast<int>(attempt.case_index / plan_.cases.size());
  }
  std::uint64_t seed_of(const Attempt& attempt) const;
  CaseInfo info_of(const Attempt& attempt) const;

  void record_repeat(int repeat);
  bool is_spare(const Attempt& attempt) const { return !indices_.contains(attempt.case_index); }

  /// The attempt as the journal numbers it. A spare case is recorded now.
  Attempt in_journal(const Attempt& attempt);

  /// Returns true if the pass has been counted, and needs no record.
  bool count_pass(const Attempt& attempt);
  /// Writes those counts to the journal.
  void record_counts();

  std::vector<Attempt> without_result() const;

 private:
  std::size_t position_of(const Attempt& attempt) const {
    return attempt.case_index % plan_.cases.size();
  }

  const Plan& plan_;
  std::uint64_t seed_;
  Results& results_;
  int repeats_in_plan_ = 1;  ///< more with --rerun-failed, whose cases keep their repeats
  std::map<std::size_t, std::size_t> indices_;      ///< in the journal, by the scheduler's
  std::map<std::size_t, record::Repeated> passes_;  ///< by position in the plan
};

}  // namespace muster
