#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "harness/plan/plan.hpp"
#include "harness/run/group.hpp"
#include "harness/run/queue.hpp"
#include "harness/run/rechecks.hpp"
#include "harness/run/reported_cases.hpp"
#include "harness/run/retries.hpp"
#include "harness/sources/kinds.hpp"

namespace muster {

/// What is to be run, and on what.
struct Work {
  std::vector<Binary> binaries;
  Selection selection;
  Machine machine;
  Plan plan;
  bool writes_junit = false;  ///< it is a command, and has been given {junit}
};

/// Turns the plan into jobs, and their results into records and further jobs: repeats, retries,
/// rechecks, further measurements, and what a retired group left undone. It starts no process.
class Scheduler {
 public:
  Scheduler(const Work& work, const Settings& settings, const std::filesystem::path& output,
            Results& results, Console& console);

  /// Whether anything is left to run. When `idle` it plans the rechecks, or the next repeat of a
  /// run without end.
  bool has_work(bool idle);

  /// The next job whose lease is free.
  std::optional<Job> take() { return queue_.take(); }
  Assignment assignment_for(const Job& job) const;
  const Binary& binary_of(const Job& job) const {
    return work_.binaries[planned(job.attempts.front()).binary];
  }
  const Placement& placement_of(const Job& job) const {
    return planned(job.attempts.front()).placement;
  }
  /// The GPUs that no other runner may use while the job runs.
  std::vector<Gpu> gpus_to_lock(const Job& job) const;
  /// It also removes what an earlier attempt wrote to {junit}.
  GroupLaunch launch_for(const Job& job, const Assignment& assignment) const;

  /// Takes what a job's group reports.
  void take_report(const Job& job, Command command);
  /// Tells the console of the final results since the last call. It is apart from `take_report`, so
  /// that ranks need not wait for the console.
  void announce();
  void finish(const Job& job, const std::vector<AssignedCase>& unfinished);
  /// For a job that has been taken, and cannot start.
  void give_up(const Job& job, const std::string& why);

  /// --gtest_fail_fast has been set off.
  bool failed_fast() const { return failed_fast_; }

  /// Gives a result to each case that --gtest_fail_fast left out.
  void excuse_the_rest();

 private:
  const PlannedCase& planned(const Attempt& attempt) const {
    return *planned_.at(attempt.case_index);
  }
  void plan_repeats(int count);
  void take_result(const Job& job, command::Result result);
  void take_entry(const Job& job, command::Entry entry);
  /// For a case that no group runs.
  void record_result(std::size_t index, std::vector<RankResult> ranks);
  int rank_count(std::size_t index) const;
  /// For tests of one job.
  std::string rerun_command(const std::vector<Attempt>& attempts) const;
  int repeat_of(const Attempt& attempt) const {
    return results_.state().info(attempt.case_index).id.repeat;
  }

  const Work& work_;
  const Settings& settings_;
  std::filesystem::path output_;
  Results& results_;
  Console& console_;
  JobQueue queue_;
  Rechecks rechecks_;
  Gate gate_{settings_.gate};
  Retries retries_{settings_.retries, settings_.policy.fail_on_flaky};
  /// What each running job's tests must measure again. They share their next processes too.
  std::map<const Job*, std::vector<Attempt>> to_measure_again_;
  std::vector<const PlannedCase*> planned_;  ///< by case index; null for an entry of its own
  std::vector<std::unordered_set<std::string>> listed_;
  std::vector<int> largest_world_ = std::vector<int>(work_.binaries.size());
  std::set<CaseId> unlisted_;
  std::map<std::size_t, ReportedCases> reported_;  ///< by the command's case index
  std::vector<std::size_t> unannounced_;
  int repeats_planned_ = 0;
  bool red_ = false;  ///< the run has failed, so a recheck could change no verdict
  bool failed_fast_ = false;
  bool cut_short_ = false;  ///< a job could not start, so endless repeats end
};

}  // namespace muster
