#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "harness/results/records.hpp"

namespace muster {

/// Gives the verdict of a run that did not complete. If no case shows that, an entry is added, so
/// that the JUnit file is not green either.
void overrule(Report& report, Verdict verdict, const std::string& problem);

/// The state of a run, built up from its records: live, or from the journal afterwards.
class RunState {
 public:
  /// Throws std::out_of_range for a record that does not fit those before it.
  void apply(Record record);

  const record::Opened& opened() const { return opened_; }
  std::size_t record_count() const { return records_; }
  bool is_complete() const { return closed_ && closed_->signal == 0 && closed_->error.empty(); }
  std::size_t size() const { return cases_.size(); }
  const CaseInfo& info(std::size_t index) const { return cases_.at(index).info; }
  bool has_result(std::size_t index) const { return !cases_.at(index).attempts.empty(); }
  bool is_superseded(std::size_t index) const { return cases_.at(index).superseded; }

  const Policy& policy_for(const std::string& binary) const;

  /// Each attempt that has begun, in that order.
  const std::vector<record::Began>& beginnings() const { return beginnings_; }
  bool is_checked(int group) const { return checked_.contains(group); }

  /// As things stand. A case without a result has not run.
  CaseResult result(std::size_t index) const;

  std::vector<RankReport> rank_reports() const;
  /// For the ranks' files. If the run did not complete they say so, so that their merge fails too.
  std::vector<RankReport> final_rank_reports() const;
  /// Frees their memory. Only `report` and `exit_code` may be called afterwards.
  void forget_cases() { cases_ = std::vector<Case>(); }

  /// The merge of `reports`, which come from `rank_reports`, with what ended the run.
  Report report(std::vector<RankReport> reports) const;

  /// The merge of the cases as they stand, while the run goes on.
  Report so_far() const;

  int exit_code(const Report& report) const;

 private:
  struct Case {
    CaseInfo info;
    std::vector<std::vector<RankResult>> attempts;
    bool running = false;
    bool superseded = false;                     ///< in every attempt
    std::vector<std::pair<int, Note>> failures;  ///< of the attempt that is running
    std::vector<shake::Record> shaking;          ///< likewise
  };

  Case& case_of(const Attempt& attempt);
  std::size_t rank_count(const Case& one) const;
  std::vector<RankResult> results_of(const Case& one) const;
  std::string why_cut_short() const;

  record::Opened opened_;
  std::size_t records_ = 0;
  std::vector<Case> cases_;
  std::vector<record::Began> beginnings_;
  std::set<int> checked_;
  std::optional<record::Closed> closed_;
};

}  // namespace muster
