#include "harness/results/present_state.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/model/merge.hpp"
#include "core/model/verdict.hpp"
#include "harness/results/open_failures.hpp"
#include "harness/results/unchecked_tests.hpp"
#include "harness/supervise/case_results.hpp"
#include "reporters/text/across_ranks.hpp"

namespace muster {
namespace {

/// A command's files may hold a name several times.
using Key = std::pair<CaseId, int>;

std::set<std::string> gpu_models(const Machine& machine) {
  std::set<std::string> models;
  for (const Gpu& gpu : machine.gpus) models.insert(gpu.name);
  return models;
}

std::vector<RankResult> ranks_of(const CaseResult& result) {
  std::vector<RankResult> ranks;
  ranks.reserve(result.ranks.size());
  for (const auto& share : result.ranks) ranks.push_back(share.value_or(RankResult{}));
  // The entry for a run that was cut short has no ranks of its own.
  return ranks.empty() ? not_run(std::max(result.info.id.world_size, 1), result.cause) : ranks;
}

class CaseHistory {
 public:
  void add(const RunState& run, const Report& report) {
    std::map<CaseId, int> namesakes;
    std::set<std::size_t> mentioned;
    std::set<std::size_t> ran;
    const Clearance clearance(report.cases);
    for (const CaseResult& result : report.cases) {
      if (is_known_failure(failure_behind(result.info, run))) continue;
      const Key key{result.info.id, namesakes[result.info.id]++};
      const std::size_t place = places_.try_emplace(key, cases_.size()).first->second;
      if (place == cases_.size()) cases_.emplace_back();
      mentioned.insert(place);
      if (result.outcome != Outcome::skipped && result.outcome != Outcome::not_run)
        ran.insert(place);
      Case& one = cases_[place];
      if (is_bad(result.outcome)) {
        add_failure(result, report.cases, run, one.open);
        if (result.info.outside_tests && !result.excused) one.add_company(result, report);
      } else if (clearance.lack_for(one.open)) {
        continue;
      }
      one.add(result, run.policy_for(result.info.id.binary));
    }
    if (!run.is_complete()) return;
    for (std::size_t place = 0; place < cases_.size(); ++place) {
      Case& entry = cases_[place];
      if (ran.contains(place) || !is_bad(entry.now.outcome)) continue;
      const bool is_gone =
          clearance.has_imported(entry.now.info.id) ||
          (!mentioned.contains(place) && is_outside_tests(entry.now, run) &&
           all_ran_again(entry, ran, clearance) && has_hidden_tests_of(entry.open, run));
      if (!is_gone || clearance.lack_for(entry.open)) continue;
      CaseResult cleared{entry.now.info, Outcome::passed};
      cleared.ranks.assign(ranks_of(entry.now).size(), RankResult{Outcome::passed});
      entry.add(cleared, {});
    }
  }

  std::vector<CaseResult> cases() && {
    std::vector<CaseResult> all;
    all.reserve(cases_.size());
    for (Case& one : cases_) all.push_back(std::move(one.now));
    return all;
  }

 private:
  struct Case {
    std::vector<std::vector<RankResult>> attempts;  ///< since its first failure
    CaseResult now;
    OpenFailure open;          ///< what a pass must have had
    std::set<CaseId> company;  ///< of a fault outside the tests: the tests of the runs that had it

    void add_company(const CaseResult& fault, const Report& report) {
      const std::string& binary = fault.info.id.binary;
      for (const CaseResult& one : report.cases) {
        if (!one.info.outside_tests && (binary.empty() || one.info.id.binary == binary))
          company.insert(one.info.id);
      }
    }

    void add(const CaseResult& result, const Policy& policy) {
      if (!is_bad(result.outcome) && result.outcome != Outcome::skipped) {
        open = {};
        company.clear();
      }
      const std::vector<RankResult> ranks = ranks_of(result);
      if (!attempts.empty() && attempts.back().size() != ranks.size()) attempts.clear();
      if (attempts.empty() && result.outcome == Outcome::flaky) {
        for (const CaseResult& attempt : earlier_attempts(result))
          attempts.push_back(ranks_of(attempt));
      }
      const bool went_wrong = is_bad(result.outcome) &&
                              (result.outcome != Outcome::not_run || result.info.outside_tests);
      if (went_wrong || !attempts.empty()) attempts.push_back(ranks);
      if (attempts.size() < 2) {
        // A test that a later run did not reach keeps what is known of it.
        if (!(result.outcome == Outcome::not_run && result.excused && !now.ranks.empty()))
          now = result;
        return;
      }
      CaseInfo info = result.info;
      if (info.rerun.empty()) info.rerun = now.info.rerun;
      const std::vector<RankResult> last = final_results(attempts, policy.allow_partial_skips);
      now = merge_case(std::move(info), {last.begin(), last.end()}, policy);
    }
  };

  /// A rerun's entry for a failure that it has not checked then adds nothing.
  bool is_known_failure(const OpenFailure* failure) const {
    const auto place = failure == nullptr ? places_.end() : places_.find({failure->info.id, 0});
    return place != places_.end() && is_bad(cases_[place->second].now.outcome);
  }

  /// A command's own entry is there only while its files do not account for its ending.
  static bool is_outside_tests(const CaseResult& result, const RunState& later) {
    if (result.info.outside_tests) return true;
    for (std::size_t index = 0; index < later.size(); ++index) {
      if (later.is_superseded(index) && later.info(index).id == result.info.id) return true;
    }
    return false;
  }

  /// Whether the run has all the tests that a failed listing had kept unknown, if any.
  static bool has_hidden_tests_of(const OpenFailure& fault, const RunState& later) {
    if (!fault.selection) return true;
    const record::Opened& opened = later.opened();
    const auto takes_all = [&](const OpenFailure& one) {
      return one.selection && one.info.id.binary == fault.info.id.binary;
    };
    return covers(opened.selection, *fault.selection) &&
           (opened.manifest.rerun_of.empty() ||
            std::ranges::any_of(opened.open_failures, takes_all));
  }

  bool all_ran_again(const Case& fault, const std::set<std::size_t>& ran,
                     const Clearance& clearance) const {
    const CaseInfo& entry = fault.now.info;
    std::vector<std::size_t> suspects;
    std::vector<std::size_t> of_its_suite;
    for (std::size_t place = 0; place < cases_.size(); ++place) {
      const CaseInfo& info = cases_[place].now.info;
      if (info.outside_tests || info.id == entry.id ||
          cases_[place].now.outcome == Outcome::skipped ||
          !(fault.company.empty() || fault.company.contains(info.id)))
        continue;
      if (!entry.id.binary.empty() &&
          (info.id.binary != entry.id.binary || info.id.repeat != entry.id.repeat))
        continue;
      suspects.push_back(place);
      if (!entry.suite.empty() && info.suite == entry.suite) of_its_suite.push_back(place);
    }
    if (!of_its_suite.empty()) suspects = of_its_suite;
    return !suspects.empty() && std::ranges::all_of(suspects, [&](std::size_t place) {
      return ran.contains(place) || clearance.has_imported(cases_[place].now.info.id);
    });
  }

  std::map<Key, std::size_t> places_;
  std::vector<Case> cases_;
};

}  // namespace

bool continues(const Manifest& later, const Manifest& earlier) {
  return !later.series.empty() && later.series == earlier.series &&
         (!later.machine || !earlier.machine ||
          gpu_models(*later.machine) == gpu_models(*earlier.machine));
}

Report present_state(const std::vector<RunState>& runs) {
  if (runs.size() == 1) return runs.front().report(runs.front().rank_reports());
  CaseHistory history;
  UncheckedTests unchecked;
  Report present;
  Policy general;  // a rerun line has none of these options, and must not lift them
  std::vector<Policy> of_binaries;
  for (const RunState& run : runs) {
    const Report report = run.report(run.rank_reports());
    history.add(run, report);
    unchecked.add(run, report);
    present.duration += report.duration;
    add_rules(run.opened().policy, general);
    of_binaries.insert(of_binaries.begin(), run.opened().binary_policies.begin(),
                       run.opened().binary_policies.end());
    if (present.manifest.ranks == 0) present.manifest = report.manifest;
  }
  present.cases = std::move(history).cases();
  if (std::ranges::none_of(present.cases, is_failure)) {
    for (const Gap& gap : unchecked.gaps())
      present.cases.push_back(entry_for(gap, present.manifest.ranks));
  }
  judge(present, general, of_binaries);
  if (!runs.back().is_complete())
    overrule(present, Verdict::failed, "the last run did not complete");
  return present;
}

}  // namespace muster
