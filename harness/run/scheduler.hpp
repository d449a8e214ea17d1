#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "harness/gate/paired_gate.hpp"
#include "harness/gate/turns.hpp"
#include "harness/plan/plan.hpp"
#include "harness/run/case_records.hpp"
#include "harness/run/group.hpp"
#include "harness/run/old_build.hpp"
#include "harness/run/queue.hpp"
#include "harness/run/rechecks.hpp"
#include "harness/run/repeats.hpp"
#include "harness/run/reported_cases.hpp"
#include "harness/run/retries.hpp"
#include "harness/run/shaken_cases.hpp"
#include "harness/sources/kinds.hpp"

namespace muster {

/// What is to be run, and on what.
struct Work {
  std::vector<Binary> binaries;
  Selection selection;
  Machine machine;
  Plan plan;
  bool writes_junit = false;             ///< it is a command, and has been given {junit}
  std::vector<OldProgram> old_programs;  ///< with --against: one for each binary
};

/// Turns one suite's plan into jobs, and their results into records and further jobs: repeats,
/// retries, rechecks, further measurements, shaken runs, and what a retired group left undone. It
/// starts no process.
class Scheduler {
 public:
  /// What the schedulers of one run share.
  struct Shared {
    JobQueue& queue;
    std::filesystem::path output;
    Results& results;
    Console& console;
  };

  /// `owner` marks its jobs in the queue.
  Scheduler(const Work& work, const Settings& settings, std::size_t owner, const Shared& shared);

  /// Once its jobs have all been taken, queues the next repeats or the rechecks.
  void queue_more(Seconds elapsed);

  Assignment assignment_for(const Job& job) const;
  const Placement& placement_of(const Job& job) const { return lead_of(job).placement; }
  /// The GPUs that no other runner may use while the job runs.
  std::vector<Gpu> gpus_to_lock(const Job& job) const;
  /// It also removes what an earlier attempt wrote to {junit}.
  GroupLaunch launch_for(const Job& job, const Assignment& assignment,
                         Build build = Build::new_one) const;

  /// Takes what a job's group reports.
  void take_report(const Job& job, Command command);
  /// Tells the console of the final results since the last call. It is apart from `take_report`, so
  /// that ranks need not wait for the console.
  void announce();
  void finish(const Job& job, const std::vector<AssignedCase>& unfinished);
  /// For a job that has been taken, and cannot start.
  void give_up(const Job& job, const std::string& why);

  // scheduler_against.cpp: for a GroupPair
  bool takes_turns(const Job& job) const {
    return !work_.old_programs.empty() && job.variations.empty();
  }
  bool needs_two_groups(const Job& job) const;
  bool is_later_pair(const Job& job) const;
  Assignment old_assignment_for(const Job& job) const;
  TurnSchedule::Rules turn_rules_for(const Job& job) const;
  /// For a result of the new build that has not gone wrong.
  void take_paired_result(const Job& job, command::Result result, PairEvidence evidence);
  /// For a test that only the old build runs.
  void take_old_test(const Attempt& attempt, const PairEvidence& evidence);
  void take_old_entry(const Job& job, const command::Entry& entry);

  /// --gtest_fail_fast has been set off.
  bool failed_fast() const { return failed_fast_; }
  /// Another suite has set it off.
  void fail_fast_if_asked() { failed_fast_ = settings_.fail_fast; }
  /// The job's group should start no further test.
  bool must_stop(const Job& job, Seconds elapsed) const;

  /// Gives a result to each case that --gtest_fail_fast left out.
  void excuse_the_rest();

 private:
  const PlannedCase& lead_of(const Job& job) const { return cases_.planned(job.attempts.front()); }
  const OldProgram& old_program_of(const Job& job) const {
    return work_.old_programs[lead_of(job).binary];
  }
  const Binary& binary_of(const Job& job, Build build = Build::new_one) const {
    return build == Build::old_one ? old_program_of(job).binary
                                   : work_.binaries[lead_of(job).binary];
  }
  /// An assignment without its cases.
  Assignment rules_for(const Job& job, Build build) const;
  AssignedCase assign(const Attempt& attempt, const PlannedCase& one) const;
  void queue_repeats(int first, int count);
  void queue_rechecks();
  Lease lease_for(const PlannedCase& lead) const;
  /// Whether one group of this case's kind can run many repeats.
  bool stays_warm(const PlannedCase& one) const;
  /// Under --stress, a quarantined test that keeps failing must not crowd out the others.
  bool is_worth_repeating(const PlannedCase& one) const;

  void take_result(const Job& job, command::Result result, const PairEvidence* evidence = nullptr);
  AttemptResult judge(std::vector<RankResult> ranks, SpeedFindings speed) const;
  void record_attempt(const Attempt& attempt, AttemptResult judged, const std::string& rerun);
  /// For a case's last attempt.
  void count_result(const Attempt& attempt, Retries::Next next, bool is_quarantined);
  /// Counts or drops a result of --stress that tells nothing new. Returns whether it has.
  bool needs_no_record(const Attempt& attempt, Outcome outcome);
  /// Marks the reported cases that are quarantined. Returns whether all that went wrong is.
  bool apply_quarantine(const PlannedCase& one, AttemptResult& judged) const;
  void take_entry(const Job& job, command::Entry entry);
  /// For a case that no group runs.
  void record_result(const Attempt& attempt, std::vector<RankResult> ranks);
  int rank_count(const PlannedCase& one) const;
  /// For tests of one job.
  std::string rerun_command(const std::vector<Attempt>& attempts,
                            const std::vector<std::string>& more_options = {}) const;
  std::vector<std::string> shuffle_flags(const Attempt& attempt) const;

  // scheduler_shake.cpp
  Assignment shaken_assignment_for(const Job& job) const;
  bool has_only_excused_failures(const PlannedCase& one, AttemptResult& judged) const;
  void take_shaken_report(const Job& job, Command command);
  /// Returns whether it has taken the result over.
  bool holds_for_shaking(const Job& job, const Attempt& attempt, AttemptResult& judged);
  void go_on_shaking(const Job& job);
  void conclude_shaken(ShakenCases::Held held);

  const Work& work_;
  const Settings& settings_;
  std::size_t owner_;
  JobQueue& queue_;
  std::filesystem::path output_;
  Results& results_;
  Console& console_;
  CaseRecords cases_{work_.plan, settings_.seed, results_};
  Repeats repeats_{settings_.repeat, settings_.stress, work_.plan.cases.size()};
  Rechecks rechecks_;
  Gate gate_{settings_.gate};
  PairedGate paired_gate_{settings_.gate};
  ShakenCases shaken_{settings_.shake};
  Retries retries_{settings_.retries, settings_.policy.fail_on_flaky};
  /// What each running job's tests must measure again. They share their next processes too.
  std::map<const Job*, std::vector<Attempt>> to_measure_again_;
  std::vector<std::unordered_set<std::string>> listed_;
  std::vector<int> largest_world_ = std::vector<int>(work_.binaries.size());
  std::set<CaseId> unlisted_;
  // What has been told of the old build, by binary and name.
  std::set<std::pair<std::string, std::string>> old_tests_at_fault_;
  std::set<std::pair<std::string, std::string>> old_steps_at_fault_;
  std::map<std::size_t, ReportedCases> reported_;  ///< by the command's case index
  std::vector<std::size_t> unannounced_;           ///< as the journal numbers them
  int stress_findings_ = 0;
  std::map<const PlannedCase*, int> quarantined_findings_;
  int failures_ = 0;
  bool red_ = false;  ///< the run has failed, so a recheck could change no verdict
  bool failed_fast_ = false;
};

}  // namespace muster
