#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "harness/run/queue.hpp"
#include "harness/shake/search.hpp"
#include "harness/supervise/attempt_result.hpp"

namespace muster {

/// The cases that have passed as they are, and whose results wait until they have been shaken.
class ShakenCases {
 public:
  struct Held {
    Attempt attempt;
    int repeat = 0;
    AttemptResult as_is;
    shake::Search search;
    std::vector<AttemptResult> failures;
    /// Of those, a fault outside the tests that another in its processes may have caused.
    std::optional<std::size_t> shared_fault;
  };

  explicit ShakenCases(const shake::Settings& settings) : settings_(settings) {}

  /// From any job. It belongs to the case's next result.
  void take_report(const command::Shaken& shaken);

  /// For a result of an ordinary job. Returns why it cannot be shaken, or else takes it over.
  std::string hold(const Job& job, const Attempt& attempt, int repeat, bool stays_warm,
                   AttemptResult& result);
  void forget_reports(const Attempt& attempt) { reports_.erase(attempt.case_index); }

  /// For a job that has variations.
  void take_result(const Job& job, const Attempt& attempt, AttemptResult result, bool is_excused);
  /// A fault outside the tests, which any of them may have caused.
  void take_entry(const Job& job, const command::Entry& entry);

  struct Sequel {
    std::vector<Job> jobs;
    std::vector<Held> concluded;
  };
  /// For any job that has ended.
  Sequel finish(const Job& job);
  /// Returns the attempts that were held for the job.
  std::vector<Attempt> give_up(const Job& job);

  Seconds limit_for(const Attempt& attempt, const shake::Variation& variation, Seconds usual) const;

 private:
  struct Ran {
    std::size_t case_index = 0;
    shake::Trial trial;
  };

  shake::Trial trial_of(const Attempt& attempt, const AttemptResult& result);
  std::vector<std::size_t> take_cases_of(const Job& job);
  Job job_for(const Lease& lease, const std::vector<std::size_t>& cases) const;

  const shake::Settings& settings_;
  std::map<std::size_t, Held> held_;                             ///< by case index
  std::map<std::size_t, std::map<int, shake::Report>> reports_;  ///< by case index and rank
  std::map<const Job*, std::vector<std::size_t>> newly_held_;
  std::map<const Job*, std::vector<Ran>> ran_;
};

}  // namespace muster
