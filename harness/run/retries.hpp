#pragma once

#include <cstddef>
#include <map>

#include "core/model/outcome.hpp"

namespace muster {

/// Counts each case's retries, and decides what follows from an attempt.
class Retries {
 public:
  enum class Next {
    retry,
    done,       ///< the case does not fail the run
    fails_run,  ///< but no test went wrong in the end: it did not run, or flakiness is forbidden
    failed,     ///< which also sets off --gtest_fail_fast
  };

  Retries(int allowed, bool fail_on_flaky) : allowed_(allowed), fail_on_flaky_(fail_on_flaky) {}

  static bool went_wrong(Outcome outcome) { return is_bad(outcome) && outcome != Outcome::not_run; }

  int used(std::size_t case_index) const {
    return used_.contains(case_index) ? used_.at(case_index) : 0;
  }
  bool any_left(std::size_t case_index) const { return used(case_index) < allowed_; }

  Next conclude(std::size_t case_index, Outcome outcome) {
    if (went_wrong(outcome) && any_left(case_index)) {
      ++used_[case_index];
      return Next::retry;
    }
    const bool is_retry = used(case_index) > 0;
    // Only a pass clears an earlier failure.
    if (went_wrong(outcome) || (is_retry && outcome != Outcome::passed)) return Next::failed;
    return is_bad(outcome) || (is_retry && fail_on_flaky_) ? Next::fails_run : Next::done;
  }

 private:
  int allowed_;
  bool fail_on_flaky_;
  std::map<std::size_t, int> used_;  ///< by case index
};

}  // namespace muster
