// --rerun-failed.

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "core/model/error.hpp"
#include "core/model/old_build_tally.hpp"
#include "core/text/phrases.hpp"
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
bool concerns(const CaseResult& result, const std::string& binary) {
  return result.info.id.binary.empty() || result.info.id.binary == binary;
}

/// The earlier cases of one binary that must run again.
class Reruns {
 public:
  Reruns(const EarlierRun& earlier, const Binary& binary)
      : name_(as_stored(binary.name)), is_one_test_(traits_of(binary.listing.kind).is_one_test) {
    for (const CaseResult& result : earlier.report.cases) {
      if (result.info.id.binary == name_ && !result.info.outside_tests) tests_.push_back(&result);
    }
    for (const CaseResult& result : earlier.report.cases) {
      if (!concerns(result, name_) || !earlier.did_not_pass(result)) continue;
      if (result.info.outside_tests) {
        add_suspects_of(result.info);
      } else {
        add(result);
      }
    }
  }

  /// By world size and repeat. A command has one test, whatever its files held.
  using Cases = std::map<std::pair<int, int>, const CaseResult*>;
  Cases take(const ListedTest& test) {
    auto found = by_test_.extract(is_one_test_ ? "" : as_stored(test.name()));
    if (found) return std::move(found.mapped());
    // The file of Python that it is in could not be collected then.
    const auto file = by_test_.find(as_stored(test.section()));
    if (!test.suite.empty() || file == by_test_.end()) return {};
    collected_.insert(file->first);
    return file->second;
  }
  bool has_collected(const std::string& file) const { return collected_.contains(file); }
  const std::map<std::string, Cases>& left() const { return by_test_; }

  /// It failed before any of its tests was known.
  bool takes_all() const { return takes_all_; }

 private:
  void add(const CaseResult& result) {
    const CaseId& id = result.info.id;
    by_test_[is_one_test_ ? "" : id.name].try_emplace({id.world_size, id.repeat}, &result);
  }

  void add_suspects_of(const CaseInfo& entry) {
    const auto in_its_suite = [&](const CaseResult* one) {
      return !entry.suite.empty() && one->info.suite == entry.suite;
    };
    const bool has_suite = std::any_of(tests_.begin(), tests_.end(), in_its_suite);
    takes_all_ = takes_all_ || tests_.empty();
    bool any = false;
    for (const bool same_repeat : {true, false}) {
      for (const CaseResult* one : any ? decltype(tests_)() : tests_) {
        if (one->outcome == Outcome::skipped || (has_suite && !in_its_suite(one))) continue;
        if (one->info.id.repeat != (same_repeat ? entry.id.repeat : 0)) continue;
        add(*one);
        any = true;
      }
    }
  }

  std::string name_;
  bool is_one_test_;
  std::vector<const CaseResult*> tests_;
  std::map<std::string, Cases> by_test_;
  std::set<std::string> collected_;
  bool takes_all_ = false;
};

void keep_failures_of(const EarlierRuns& earlier, Suite& suite, std::vector<CaseInfo>& left_out) {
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
      if (reruns.takes_all()) kept.push_back(one);
      for (const auto& [size_and_repeat, result] : reruns.take(one.test))
        kept.emplace_back(one).earlier = result->info;
      taken.insert(as_stored(one.test.name()));
    }
    std::set<std::string> listed;
    for (const ListedTest& test : binary.listing.tests) listed.insert(as_stored(test.name()));
    const auto is_left_out = [&](const CaseInfo& info) {
      const std::string& test = info.id.name;
      if (info.outside_tests) return taken.empty() || !reruns.left().empty();
      if (traits_of(binary.listing.kind).is_one_test) return taken.empty();
      return !taken.contains(test) &&
             (listed.contains(test) || binary.fault || !binary.listing.would_hold(test));
    };
    for (const CaseResult& result : run.report.cases) {
      const CaseInfo& info = result.info;
      compared_nothing |= info.outside_tests && info.id.name == OldBuildTally::entry_name;
      if (info.id.binary != name || !run.did_not_pass(result) || reruns.has_collected(info.id.name))
        continue;
      if (is_left_out(info)) {
        left_out.push_back(info);
      } else if (!info.outside_tests && !info.rerun.empty()) {
        suite.must_pass.insert(info.id);
      }
    }
  }
  suite.found.selected.tests = std::move(kept);
  suite.found.selection.is_part |= !compared_nothing;
}

/// For each binary, the newest run that had it, in this shard or in none.
EarlierRuns newest_runs_of(const std::set<std::string>& names, const Options& options) {
  const GoogleTestFlags& flags = options.googletest;
  EarlierRuns found;
  const auto take = [&](const EarlierRun& run) {
    const std::optional<Shard>& shard = run.report.manifest.shard;
    const bool is_other_shard =
        shard && flags.shard_count > 1 &&
        (shard->index != flags.shard_index || shard->count != flags.shard_count);
    if (is_other_shard && !options.output) return false;
    const std::vector<CaseResult>& cases = run.report.cases;
    std::shared_ptr<const EarlierRun> shared;
    for (const std::string& name : names) {
      const auto has_it = [&](const CaseResult& result) { return concerns(result, name); };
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
void shake_again(const EarlierRun& earlier, shake::Settings& settings) {
  const std::vector<std::string>& command = earlier.report.manifest.command;
  const auto asks_for_it = [](const std::string& word) { return word.starts_with("--shake"); };
  settings.is_on |= std::any_of(command.begin(), std::ranges::find(command, "--"), asks_for_it);
  for (const CaseResult& result : earlier.report.cases) {
    const shake::Record* record = result.shaking();
    if (record == nullptr) continue;
    settings.is_on = true;
    if (!earlier.did_not_pass(result)) continue;
    const auto failing = shake::variation_of(record->replay);
    settings.kinds.merge(failing ? std::set{failing->kind} : shake::Settings{}.kinds);
    settings.spends_budget = true;
    settings.budget =
        std::max(settings.budget, static_cast<int>(record->tried.size() + record->left_out.size()));
  }
}

/// A search may never make the variation that failed a replay, and a replay makes no other.
void replay_again(const EarlierRuns& earlier, PlannedRun& run) {
  std::set<std::string> tokens;
  bool needs_token = false;  // unless all have failed as they are
  for (const auto& [name, one] : earlier) {
    const std::string& own = one->report.manifest.shake_replay;
    for (const CaseResult& result : one->report.cases) {
      if (!concerns(result, name) || !one->did_not_pass(result)) continue;
      tokens.insert(own);
      const bool is_open = result.outcome == Outcome::not_run && !result.info.outside_tests;
      needs_token |= !own.empty() && (is_open || result.shaking() != nullptr);
    }
  }
  std::string& token = run.manifest.shake_replay;
  if (!token.empty() && tokens.size() > tokens.count(token)) {
    throw UsageError("--shake-replay " + token +
                     " cannot go with --rerun-failed: what other variations fail would pass");
  }
  if (!token.empty() || !needs_token) return;
  if (tokens.size() > 1) {
    throw UsageError(
        "--rerun-failed: the earlier runs differ in --shake-replay. Rerun each binary by itself");
  }
  token = *tokens.begin();
  if (run.whole.settings.shake.is_on) {
    throw UsageError(
        "--rerun-failed: the earlier run was a replay, whose failure a search may "
        "miss. Give --shake-replay " +
        token + ", or search without --rerun-failed");
  }
  const auto replay = shake::variation_of(token);
  if (!replay) throw UsageError("--rerun-failed: the earlier run has a bad token, " + token);
  const auto turn_on = [&](Options& options) {
    options.settings.shake.is_on = true;
    options.settings.shake.replay = replay;
  };
  turn_on(run.whole);
  for (Suite& suite : run.suites) turn_on(suite.options);
}

bool was_gated(const EarlierRun& earlier, const std::string& binary) {
  return std::ranges::count(earlier.report.manifest.gated, binary, as_stored) > 0;
}

/// What a speed gate failed would pass without one.
void require_gate(const EarlierRun& earlier, const std::string& binary) {
  const auto is_its_failure = [&](const CaseResult& result) {
    return concerns(result, binary) && earlier.did_not_pass(result);
  };
  if (!was_gated(earlier, binary) || std::ranges::none_of(earlier.report.cases, is_its_failure))
    return;
  throw UsageError("--rerun-failed: " + binary + " had --against or --baseline in " +
                   earlier.folder.string() + ". Give that again, or a slower test would pass");
}

}  // namespace

bool has_nothing_to_rerun(const Options& options) {
  if (!options.rerun_failed || !options.output) return false;
  const EarlierRun run = read_earlier_run(*options.output);
  return std::none_of(run.report.cases.begin(), run.report.cases.end(),
                      [&](const CaseResult& result) { return run.did_not_pass(result); });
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
  replay_again(earlier, run);
  for (Suite& suite : run.suites) {
    Options& own = suite.options;
    for (const std::string& name : names_of(suite)) {
      if (!earlier.contains(name)) continue;
      const Report& report = earlier.at(name)->report;
      for (const CaseResult& result : report.cases) {
        const CaseInfo& info = result.info;
        if (info.id.binary == name && !info.outside_tests && result.outcome != Outcome::skipped)
          own.ranks = std::max(own.ranks.value_or(1), info.id.world_size);
      }
      if (!own.against && !own.baseline) require_gate(*earlier.at(name), name);
      shake_again(*earlier.at(name), own.settings.shake);
      run.whole.settings.shake.is_on |= own.settings.shake.is_on;
      if (report.manifest.shared_gpus && !std::exchange(own.share_gpus, true))
        own.settings.rerun_options.emplace_back("--share-gpus");
    }
  }
  run.manifest.series = basic_manifest(run.whole).series;
  return earlier;
}

void keep_failures(const EarlierRuns& earlier, PlannedRun& run) {
  for (Suite& suite : run.suites) {
    if (!suite.options.only_old) keep_failures_of(earlier, suite, run.failures_left_out);
  }
  std::set<std::string> folders;
  for (const auto& [name, one] : earlier) folders.insert(one->folder);
  run.manifest.rerun_of = join({folders.begin(), folders.end()}, ", ");
  run.any_in_other_shards = false;
  // This run takes that one's place, so it must remember the failures of other binaries too.
  const EarlierRun& replaced = *earlier.begin()->second;
  for (const CaseResult& result : replaced.report.cases) {
    const std::string& binary = result.info.id.binary;
    if (run.whole.output && !binary.empty() && !earlier.contains(binary) &&
        replaced.did_not_pass(result))
      run.failures_left_out.push_back(result.info);
  }
  for (const std::string& binary : replaced.report.manifest.gated) {
    if (run.whole.output && !earlier.contains(as_stored(binary)))
      run.manifest.gated.push_back(binary);
  }
  run.manifest.failures_left_out = static_cast<int>(run.failures_left_out.size());
}

}  // namespace muster
