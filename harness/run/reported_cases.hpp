#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "harness/results/results.hpp"
#include "harness/supervise/attempt_result.hpp"

namespace muster {

/// The cases that one command has reported through {junit}, over all its attempts.
class ReportedCases {
 public:
  /// Records one attempt's cases. A retry runs them all again, but counts only for those that have
  /// gone wrong.
  void record(const CaseInfo& command, int attempt, std::vector<ReportedCase> cases,
              const std::string& rerun, Results& results);

  void announce(Results& results) const;

 private:
  struct Known {
    std::size_t index = 0;
    bool went_wrong = false;
  };

  std::map<CaseId, std::vector<Known>> known_;  ///< names may repeat
  std::vector<std::size_t> indices_;
};

}  // namespace muster
