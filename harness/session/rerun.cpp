#include "harness/session/rerun.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/session/shaking.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

std::set<std::string> names_of(const Suite& suite) {
  std::set<std::string> names;
  for (const std::string& name : program_names(suite.options)) names.insert(as_stored(name));
  return names;
}

bool has_failures_of(const EarlierRun& earlier, const std::string& binary) {
  return std::ranges::any_of(earlier.to_rerun,
                             [&](const CaseInfo& info) { return concerns(info, binary); });
}

bool is_shard_of(const EarlierRun& run, const GoogleTestFlags& flags) {
  const std::optional<Shard>& shard = run.report.manifest.shard;
  return shard && shard->index == flags.shard_index && shard->count == flags.shard_count;
}

bool is_exec(const Options& options) {
  return options.kind && traits_of(*options.kind).is_one_test;
}

/// Many commands share their program, and with it their name.
bool had_same_arguments(const EarlierRun& run, const Options& options) {
  const std::vector<std::string>& words = run.report.manifest.command;
  const std::size_t count = options.arguments.size();
  if (words.size() <= count) return false;
  const auto first = words.end() - static_cast<std::ptrdiff_t>(count);
  return std::filesystem::path(*(first - 1)).filename() ==
             std::filesystem::path(as_stored(options.operands.front())).filename() &&
         std::ranges::equal(std::span(first, count), options.arguments, {}, {}, as_stored);
}

bool had_binary(const EarlierRun& run, const std::string& binary, const Options& options) {
  const record::Opened& opened = run.state.opened();
  if (opened.empty_shard || std::ranges::count(opened.rechecked, binary, &CaseId::binary) > 0)
    return true;
  const std::vector<CaseResult>& cases = run.report.cases;
  // A fault of the whole run says nothing of a binary that the run is known not to have had.
  const bool names_its_binaries =
      !options.output && std::ranges::any_of(cases, [](const CaseResult& result) {
        return !result.info.id.binary.empty();
      });
  return std::ranges::any_of(cases, [&](const CaseResult& result) {
    return names_its_binaries ? result.info.id.binary == binary : concerns(result.info, binary);
  });
}

/// For each binary, the newest run that had it, in this shard or in none.
EarlierRuns newest_runs_of(const std::set<std::string>& names, const Options& options) {
  const GoogleTestFlags& flags = options.googletest;
  EarlierRuns found;
  const auto take = [&](const EarlierRun& run) {
    const bool is_other_shard =
        run.report.manifest.shard && flags.shard_count > 1 && !is_shard_of(run, flags);
    if (is_other_shard && !options.output) return false;
    if (is_exec(options) && !had_same_arguments(run, options)) return false;
    std::shared_ptr<const EarlierRun> shared;
    for (const std::string& name : names) {
      if (found.contains(name) || !had_binary(run, name, options)) continue;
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
    for (const CaseInfo& test : one->unchecked) {
      if (test.id.binary == name) run.unchecked.push_back(test);
    }
    run.has_shaken_before |= one->state.opened().has_shaken_before || was_shaken(one->report);
  }
  if (!run.whole.output) return;
  // This run takes that one's place, so it must remember the failures of other binaries too.
  const EarlierRun& replaced = *earlier.begin()->second;
  const auto is_another = [&](const std::string& binary) {
    return !binary.empty() && !earlier.contains(as_stored(binary));
  };
  const auto copy_others = [&](const auto& from, auto& to, auto owner) {
    std::ranges::copy_if(from, std::back_inserter(to), is_another, owner);
  };
  const auto binary_of = [](const CaseInfo& info) { return info.id.binary; };
  copy_others(replaced.to_rerun, run.failures_left_out, binary_of);
  copy_others(replaced.unchecked, run.unchecked, binary_of);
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

/// Of the binary's cases that ran there or are still to run again; 0 if it has none.
int largest_world_of(const EarlierRun& earlier, const std::string& binary) {
  int largest = 0;
  const auto take = [&](const CaseInfo& info) {
    if (info.id.binary == binary) largest = std::max(largest, info.id.world_size);
  };
  for (const CaseResult& result : earlier.report.cases) {
    if (!result.info.outside_tests && result.outcome != Outcome::skipped) take(result.info);
  }
  for (const OpenFailure& failure : earlier.open_failures) {
    take(failure.info);
    std::ranges::for_each(failure.suspects, take);
  }
  std::ranges::for_each(earlier.unchecked, take);
  return largest;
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

std::string as_stored(const std::string& name) { return printable(name, std::string::npos); }

Narrowing narrowing_of(const Options& options) {
  Narrowing words;
  const auto add = [&](const char* name, const std::vector<std::string>& values) {
    if (!values.empty()) words.insert(as_stored(name + shell_join(values)));
  };
  const std::string filter = options.googletest.filter.value_or("*");
  if (filter != "*") add("--gtest_filter ", {filter});
  add("--label ", options.selection.labels);
  add("--exclude-label ", options.selection.excluded_labels);
  add("-- ", options.arguments);
  return words;
}

bool concerns(const CaseInfo& info, const std::string& binary) {
  return info.id.binary.empty() || info.id.binary == binary;
}

bool has_nothing_to_rerun(const Options& options) {
  if (!options.rerun_failed || !options.output) return false;
  const EarlierRun earlier = read_earlier_run(*options.output);
  return earlier.to_rerun.empty() && earlier.unchecked.empty();
}

EarlierRuns prepare_rerun(PlannedRun& run) {
  const Options& options = run.whole;
  if (!options.entry.empty()) throw UsageError("under ctest, use ctest --rerun-failed");
  std::set<std::string> names;
  for (const Suite& suite : run.suites) names.merge(names_of(suite));
  EarlierRuns earlier = newest_runs_of(names, options);
  if (earlier.empty()) {
    throw UsageError("--rerun-failed finds no run of " + join({names.begin(), names.end()}, ", ") +
                     (is_exec(options) ? " with these arguments in " : " in ") +
                     options.output.value_or(options.output_root).string());
  }
  for (const auto& [name, one] : earlier) require_shard(*one, options);
  hand_on(earlier, run);
  for (Suite& suite : run.suites) {
    shake_again(earlier, suite, run.whole.settings.shake);
    Options& own = suite.options;
    for (const std::string& name : names_of(suite)) {
      if (!earlier.contains(name)) continue;
      const EarlierRun& before = *earlier.at(name);
      if (const int size = largest_world_of(before, name); size > 0)
        own.ranks = std::max(own.ranks.value_or(1), size);
      if (!own.against && !own.baseline) require_gate(before, name);
      if (before.report.manifest.shared_gpus && !std::exchange(own.share_gpus, true))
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

}  // namespace muster
