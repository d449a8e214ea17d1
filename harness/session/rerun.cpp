// --rerun-failed.

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "core/model/error.hpp"
#include "core/model/old_build_tally.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/open_failures.hpp"
#include "harness/session/shaking.hpp"
#include "harness/session/suites.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

/// As a journal spells it.
std::string as_stored(const std::string& name) { return printable(name, std::string::npos); }

std::set<std::string> names_of(const Suite& suite) {
  std::set<std::string> names;
  for (const std::string& name : program_names(suite.options)) names.insert(as_stored(name));
  return names;
}

/// A case without a binary is about the whole run.
bool concerns(const CaseInfo& info, const std::string& binary) {
  return info.id.binary.empty() || info.id.binary == binary;
}

bool has_failures_of(const EarlierRun& earlier, const std::string& binary) {
  return std::ranges::any_of(earlier.to_rerun,
                             [&](const CaseInfo& info) { return concerns(info, binary); });
}

/// The earlier cases of one binary that must run again.
class Reruns {
 public:
  Reruns(const EarlierRun& earlier, const Binary& binary)
      : is_one_test_(traits_of(binary.listing.kind).is_one_test) {
    const std::string name = as_stored(binary.name);
    std::set<CaseId> open;
    for (const OpenFailure& failure : earlier.open_failures) {
      if (failure.info.id.binary == name) open.insert(failure.info.id);
    }
    const bool has_tests = std::ranges::any_of(earlier.report.cases, [&](const CaseResult& one) {
      return one.info.id.binary == name && !one.info.outside_tests;
    });
    for (const CaseInfo& info : earlier.to_rerun) {
      if (!concerns(info, name)) continue;
      if (!info.outside_tests) {
        add(info);
      } else if (!open.contains(info.id)) {
        takes_all_ |= !has_tests;
        for (const CaseResult* one : suspects_of(info, name, earlier.report.cases)) add(one->info);
      }
    }
    for (const OpenFailure& failure : earlier.open_failures) {
      if (failure.info.id.binary != name) continue;
      for (const CaseInfo& suspect : failure.suspects) add(suspect);
    }
  }

  /// By world size and repeat. A command has one test, whatever its files held.
  using Cases = std::map<std::pair<int, int>, const CaseInfo*>;
  Cases take(const ListedTest& test) {
    auto found = by_test_.extract(is_one_test_ ? "" : as_stored(test.name()));
    Cases cases = found ? std::move(found.mapped()) : Cases();
    if (!test.suite.empty()) return cases;
    cases.merge(take_tests_within(as_stored(test.name())));
    // The file of Python that it is in could not be collected then.
    if (const auto file = by_test_.find(as_stored(test.section())); file != by_test_.end()) {
      collected_.insert(file->first);
      cases.insert(file->second.begin(), file->second.end());
    }
    return cases;
  }
  bool has_collected(const std::string& file) const { return collected_.contains(file); }
  bool is_within_one_taken(const std::string& test) const { return within_.contains(test); }
  const std::map<std::string, Cases>& left() const { return by_test_; }

  /// It failed before any of its tests was known.
  bool takes_all() const { return takes_all_; }

 private:
  void add(const CaseInfo& info) {
    const CaseId& id = info.id;
    by_test_[is_one_test_ ? "" : id.name].try_emplace({id.world_size, id.repeat}, &info);
  }

  /// pytest lists a file or a folder in place of its tests if it fails or skips as a whole.
  Cases take_tests_within(const std::string& entry) {
    Cases cases;
    for (const std::string& start : {entry + "::", entry + "/"}) {
      auto one = by_test_.lower_bound(start);
      for (; one != by_test_.end() && one->first.starts_with(start); one = by_test_.erase(one)) {
        within_.insert(one->first);
        cases.merge(one->second);
      }
    }
    return cases;
  }

  bool is_one_test_;
  std::map<std::string, Cases> by_test_;
  std::set<std::string> collected_;
  std::set<std::string> within_;
  bool takes_all_ = false;
};

void keep_failures_of(const EarlierRuns& earlier, Suite& suite, PlannedRun& planned) {
  const std::vector<Binary>& binaries = suite.found.binaries;
  std::vector<SelectedTest> kept;
  bool compared_nothing = false;  // so all its tests run again, and must do better
  for (std::size_t index = 0; index < binaries.size(); ++index) {
    const Binary& binary = binaries[index];
    const std::string name = as_stored(binary.name);
    if (!earlier.contains(name)) continue;
    const EarlierRun& run = *earlier.at(name);
    Reruns reruns(run, binary);
    std::set<std::string> taken;
    for (const SelectedTest& one : suite.found.selected.tests) {
      if (one.binary != index) continue;
      const Reruns::Cases cases = reruns.take(one.test);
      if (reruns.takes_all() && cases.empty()) kept.push_back(one);
      for (const auto& [size_and_repeat, info] : cases) kept.emplace_back(one).earlier = *info;
      taken.insert(as_stored(one.test.name()));
    }
    std::set<std::string> listed;
    for (const ListedTest& test : binary.listing.tests) listed.insert(as_stored(test.name()));
    const auto is_unselected = [&](const CaseInfo& info) {
      const std::string& test = info.id.name;
      if (traits_of(binary.listing.kind).is_one_test) return taken.empty();
      return !taken.contains(test) && !reruns.is_within_one_taken(test) &&
             (listed.contains(test) || binary.fault || !binary.listing.would_hold(test));
    };
    const auto is_left_out = [&](const CaseInfo& info) {
      if (!info.outside_tests) return is_unselected(info);
      const auto open = std::ranges::find(run.open_failures, info.id,
                                          [](const OpenFailure& one) { return one.info.id; });
      if (open == run.open_failures.end()) return taken.empty() || !reruns.left().empty();
      return std::ranges::any_of(open->suspects, is_unselected);
    };
    for (const CaseInfo& info : run.to_rerun) {
      compared_nothing |= info.outside_tests && info.id.name == OldBuildTally::entry_name;
      if (info.id.binary == name && !reruns.has_collected(info.id.name) && is_left_out(info))
        planned.failures_left_out.push_back(info);
    }
    std::erase_if(planned.open_failures, [&](const OpenFailure& failure) {
      return failure.info.id.binary == name && reruns.has_collected(failure.info.id.name);
    });
    for (const OpenFailure& failure : planned.open_failures) {
      if (failure.info.id.binary == name && !is_left_out(failure.info))
        suite.must_pass.push_back(failure);
    }
  }
  suite.found.selected.tests = std::move(kept);
  suite.found.selection.is_part |= !compared_nothing;
}

bool is_shard_of(const EarlierRun& run, const GoogleTestFlags& flags) {
  const std::optional<Shard>& shard = run.report.manifest.shard;
  return shard && shard->index == flags.shard_index && shard->count == flags.shard_count;
}

/// For each binary, the newest run that had it, in this shard or in none.
EarlierRuns newest_runs_of(const std::set<std::string>& names, const Options& options) {
  const GoogleTestFlags& flags = options.googletest;
  EarlierRuns found;
  const auto take = [&](const EarlierRun& run) {
    const bool is_other_shard =
        run.report.manifest.shard && flags.shard_count > 1 && !is_shard_of(run, flags);
    if (is_other_shard && !options.output) return false;
    const std::vector<CaseResult>& cases = run.report.cases;
    // A fault of the whole run says nothing of a binary that the run is known not to have had.
    const bool names_its_binaries =
        !options.output && std::ranges::any_of(cases, [](const CaseResult& result) {
          return !result.info.id.binary.empty();
        });
    std::shared_ptr<const EarlierRun> shared;
    for (const std::string& name : names) {
      const auto has_it = [&](const CaseResult& result) {
        return names_its_binaries ? result.info.id.binary == name : concerns(result.info, name);
      };
      if (found.contains(name) ||
          !(run.state.opened().empty_shard || std::any_of(cases.begin(), cases.end(), has_it)))
        continue;
      if (!shared) shared = std::make_shared<const EarlierRun>(run);
      found[name] = shared;
    }
    return found.size() == names.size();
  };
  if (options.output) {
    take(read_earlier_run(*options.output));
  } else {
    newest_run(options.output_root, take);
  }
  return found;
}

/// What failed when it was shaken, or was interrupted then, passes as it is.
void shake_again(const EarlierRuns& earlier, Suite& suite, shake::Settings& of_whole_run) {
  shake::Settings& own = suite.options.settings.shake;
  std::vector<shake::Settings> needed;
  std::optional<shake::Settings> of_any;
  bool has_failures = false;
  for (const std::string& name : names_of(suite)) {
    if (!earlier.contains(name)) continue;
    const bool has_failed = has_failures_of(*earlier.at(name), name);
    has_failures |= has_failed;
    for (const ShakenBinary& one : earlier.at(name)->state.opened().shaken) {
      if (one.binary != name) continue;
      of_any = one.settings;
      if (has_failed) needed.push_back(one.settings);
    }
  }
  // A shard with nothing to run again must still agree with the others.
  if (!has_failures && !own.is_on && of_any) needed = {*of_any};
  const shake::Settings given = std::exchange(own, shaking_again(own, needed));
  if (own != given) of_whole_run = own;
}

/// The next rerun starts from this run, even if it ends before its tests are known.
void hand_on(const EarlierRuns& earlier, PlannedRun& run) {
  for (const auto& [name, one] : earlier) {
    for (const OpenFailure& failure : one->open_failures) {
      if (failure.info.id.binary == name) run.open_failures.push_back(failure);
    }
    run.has_shaken_before |= one->state.opened().has_shaken_before || was_shaken(one->report);
  }
  if (!run.whole.output) return;
  // This run takes that one's place, so it must remember the failures of other binaries too.
  const EarlierRun& replaced = *earlier.begin()->second;
  const auto is_another = [&](const std::string& binary) {
    return !binary.empty() && !earlier.contains(as_stored(binary));
  };
  const auto copy_others = [&](const auto& from, auto& to, auto binary_of) {
    std::ranges::copy_if(from, std::back_inserter(to), is_another, binary_of);
  };
  copy_others(replaced.to_rerun, run.failures_left_out,
              [](const CaseInfo& info) { return info.id.binary; });
  copy_others(replaced.open_failures, run.open_failures,
              [](const OpenFailure& failure) { return failure.info.id.binary; });
  copy_others(replaced.state.opened().shaken, run.shaken, &ShakenBinary::binary);
  copy_others(replaced.report.manifest.gated, run.manifest.gated, std::identity());
}

/// It would clear one shard's failures, and pass for a rerun of all.
void require_shard(const EarlierRun& earlier, const Options& options) {
  const std::optional<Shard>& shard = earlier.report.manifest.shard;
  if (!shard || options.googletest.shard_count > 1 || options.output) return;
  throw UsageError("--rerun-failed: the newest run, " + earlier.folder.string() + ", is one of " +
                   std::to_string(shard->count) +
                   " shards. Rerun each with GTEST_TOTAL_SHARDS and GTEST_SHARD_INDEX, or name "
                   "one run with --output");
}

bool was_gated(const EarlierRun& earlier, const std::string& binary) {
  return std::ranges::count(earlier.report.manifest.gated, binary, as_stored) > 0;
}

/// What a speed gate failed would pass without one.
void require_gate(const EarlierRun& earlier, const std::string& binary) {
  if (!was_gated(earlier, binary) || !has_failures_of(earlier, binary)) return;
  throw UsageError("--rerun-failed: " + binary + " had --against or --baseline in " +
                   earlier.folder.string() + ". Give that again, or a slower test would pass");
}

}  // namespace

bool has_nothing_to_rerun(const Options& options) {
  if (!options.rerun_failed || !options.output) return false;
  return read_earlier_run(*options.output).to_rerun.empty();
}

EarlierRuns prepare_rerun(PlannedRun& run) {
  const Options& options = run.whole;
  if (!options.entry.empty()) throw UsageError("under ctest, use ctest --rerun-failed");
  std::set<std::string> names;
  for (const Suite& suite : run.suites) names.merge(names_of(suite));
  EarlierRuns earlier = newest_runs_of(names, options);
  if (earlier.empty()) {
    throw UsageError("--rerun-failed finds no run of " + join({names.begin(), names.end()}, ", ") +
                     " in " + options.output.value_or(options.output_root).string());
  }
  for (const auto& [name, one] : earlier) require_shard(*one, options);
  hand_on(earlier, run);
  for (Suite& suite : run.suites) {
    shake_again(earlier, suite, run.whole.settings.shake);
    Options& own = suite.options;
    for (const std::string& name : names_of(suite)) {
      if (!earlier.contains(name)) continue;
      const Report& report = earlier.at(name)->report;
      for (const CaseResult& result : report.cases) {
        const CaseInfo& info = result.info;
        if (info.id.binary == name && !info.outside_tests && result.outcome != Outcome::skipped)
          own.ranks = std::max(own.ranks.value_or(1), info.id.world_size);
      }
      for (const OpenFailure& failure : earlier.at(name)->open_failures) {
        if (failure.info.id.binary != name) continue;
        own.ranks = std::max(own.ranks.value_or(1), failure.info.id.world_size);
        for (const CaseInfo& suspect : failure.suspects)
          own.ranks = std::max(*own.ranks, suspect.id.world_size);
      }
      if (!own.against && !own.baseline) require_gate(*earlier.at(name), name);
      if (report.manifest.shared_gpus && !std::exchange(own.share_gpus, true))
        own.settings.rerun_options.emplace_back("--share-gpus");
    }
  }
  run.manifest.series = basic_manifest(run.whole).series;
  return earlier;
}

bool was_dealt_before(const EarlierRuns& earlier, const std::string& binary,
                      const GoogleTestFlags& flags) {
  const auto run = earlier.find(as_stored(binary));
  return run != earlier.end() && is_shard_of(*run->second, flags);
}

void keep_failures(const EarlierRuns& earlier, PlannedRun& run) {
  for (Suite& suite : run.suites) {
    if (!suite.options.only_old) keep_failures_of(earlier, suite, run);
  }
  std::set<std::string> folders;
  for (const auto& [name, one] : earlier) folders.insert(one->folder);
  run.manifest.rerun_of = join({folders.begin(), folders.end()}, ", ");
  run.any_in_other_shards = false;
  run.manifest.failures_left_out = static_cast<int>(run.failures_left_out.size());
}

}  // namespace muster
