#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "harness/run/queue.hpp"
#include "harness/shake/search.hpp"
#include "harness/supervise/attempt_result.hpp"
#include "harness/supervise/shaken_result.hpp"

namespace muster {

/// The cases that have passed as they are, and whose results wait until they have been shaken.
class ShakenCases {
 public:
  /// A repeat, and a suite or file.
  using Place = std::pair<int, std::string>;

  /// How a case's processes can run it again.
  enum class Rounds : std::uint8_t {
    none,
    equal,  ///< as often as the others: GoogleTest would make the fixture of one that a round skips
    any
  };

  struct Held {
    Attempt attempt;
    int repeat = 0;
    Rounds rounds{};
    AttemptResult as_is;
    shake::Trial first_run;
    /// The first `earlier_count` of these cases of its place had passed before it in its processes.
    std::shared_ptr<const std::vector<std::size_t>> earlier;
    std::size_t earlier_count = 0;
    bool had_other_tests = false;  ///< in those processes, besides these
    shake::Search alone;
    std::optional<shake::Search> after_earlier;  ///< if it fails without them
    std::vector<AttemptResult> failures;
    /// Of those, a fault outside the tests that the `suspects` in its processes may have caused.
    std::optional<std::size_t> shared_fault;
    std::set<std::size_t> suspects;
    std::map<std::size_t, FaultSigns> faults_outside;  ///< for those that were outside the tests
    /// Of faults that always come without the other tests, and so say nothing of a variation.
    FaultSigns usual_faults;
    int usual_fault_count = 0;
    bool has_told_of_finding = false;
    bool is_cleared_of_shared_fault = false;

    shake::Search& search() { return after_earlier ? *after_earlier : alone; }
    const shake::Search& search() const { return after_earlier ? *after_earlier : alone; }
    std::vector<Attempt> companions() const;
    shake::Conclusion conclusion() const;
  };

  explicit ShakenCases(const shake::Settings& settings) : settings_(settings) {}

  /// From any job. It belongs to the case's next result.
  void take_report(const command::Shaken& shaken);

  /// For a result of an ordinary job. Returns why it cannot be shaken, or else takes it over.
  std::string hold(const Job& job, const Attempt& attempt, const Place& place, Rounds rounds,
                   AttemptResult& result);
  /// For each result of an ordinary job that passed, after any `hold`.
  void passed(const Job& job, const Attempt& attempt, const Place& place);
  void forget_reports(const Attempt& attempt) { reports_.erase(attempt.case_index); }

  /// For a job that has variations.
  void take_result(const Job& job, const Attempt& attempt, AttemptResult result, bool is_excused);
  /// A fault outside the tests, which any of them may have caused. It goes to the last whose
  /// failure would count.
  void take_entry(const Job& job, const command::Entry& entry,
                  const std::function<bool(const Attempt&)>& is_quarantined);
  void reached_exit(const Job& job) { at_exit_.insert(&job); }

  struct Sequel {
    std::vector<Job> jobs;
    std::vector<Held> concluded;
    /// Failures that have just been confirmed. Narrowing takes long, and the run may not see its
    /// end.
    std::vector<command::Noted> findings;
  };
  /// For any job that has ended.
  Sequel finish(const Job& job);
  /// Returns the attempts that were held for the job.
  std::vector<Attempt> give_up(const Job& job);

  /// Whether a fault outside the tests is expected, which must not keep later steps from running.
  bool expects_a_fault(const Job& job) const;
  Seconds limit_for(const Job& job, const Attempt& attempt, Seconds usual) const;

 private:
  struct Ran {
    std::size_t case_index = 0;
    shake::Trial trial;
  };

  shake::Trial trial_of(const Attempt& attempt, const AttemptResult& result);
  std::shared_ptr<std::vector<std::size_t>> passed_at(const Job& job, const Place& place);
  void take_trials(const Job& job);
  void search_again_if_it_fails_alone(Held& held) const;
  std::vector<Held> take_concluded();
  std::vector<std::size_t> take_cases_of(const Job& job);
  Job job_for(const Lease& lease, const std::vector<std::size_t>& cases) const;

  const shake::Settings& settings_;
  std::map<std::size_t, Held> held_;                             ///< by case index
  std::map<std::size_t, std::map<int, shake::Report>> reports_;  ///< by case index and rank
  std::map<const Job*, std::vector<std::size_t>> newly_held_;
  std::map<const Job*, std::map<Place, std::shared_ptr<std::vector<std::size_t>>>> passed_;
  std::map<const Job*, std::vector<Ran>> ran_;
  std::set<const Job*> with_failed_companion_;
  std::set<const Job*> at_exit_;
  std::set<std::size_t> searched_;  ///< held cases whose search is done
  /// By case: of the faults outside the tests that have come when it had its processes to itself.
  std::map<std::size_t, FaultSigns> own_faults_;
};

}  // namespace muster
