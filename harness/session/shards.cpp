#include "harness/plan/shards.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/run_folders.hpp"
#include "harness/session/rerun.hpp"
#include "harness/session/suites.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

/// By binary and name: the time of all its world sizes together.
using Durations = std::map<std::pair<std::string, std::string>, std::chrono::microseconds>;

/// Shards that read different timings would each leave some tests to the other.
void refuse_changing_timings(const Options& options) {
  const fs::path timings = fs::weakly_canonical(fs::absolute(*options.timings / fs::path()));
  const fs::path output =
      fs::weakly_canonical(fs::absolute(options.output.value_or(options.output_root)));
  const fs::path way = output.lexically_relative(timings);
  if (!way.empty() && *way.begin() != "..") {
    throw UsageError("--timings " + *options.timings +
                     " would take in this run's own results, so its shards would not agree on who "
                     "runs what. Give it a copy, or write the results elsewhere");
  }
}

Durations read_timings(const std::string& folder) {
  std::map<CaseId, std::vector<double>> samples;
  for (const std::string& run : find_runs({folder}, std::nullopt)) {
    const RunState state = replay(run);
    for (std::size_t index = 0; index < state.size(); ++index) {
      const CaseResult result = state.result(index);
      if (result.outcome == Outcome::not_run) continue;
      CaseId id = result.info.id;
      id.repeat = 0;
      samples[id].push_back(std::clamp(result.duration.count(), 0.0, 1e6));
    }
  }
  Durations timings;
  for (auto& [id, seconds] : samples) {
    std::sort(seconds.begin(), seconds.end());
    timings[{id.binary, id.name}] +=
        std::chrono::microseconds(std::llround(seconds[seconds.size() / 2] * 1e6));
  }
  return timings;
}

Durations timings_of(const Options& options) {
  if (!options.timings) return {};
  refuse_changing_timings(options);
  try {
    return read_timings(*options.timings);
  } catch (const UsageError& error) {
    throw UsageError(std::string("--timings: ") + error.what());
  }
}

/// A plugin of pytest may collect in another order in each shard.
std::vector<const SelectedTest*> in_dealing_order(const Suite& suite) {
  std::vector<const SelectedTest*> tests;
  tests.reserve(suite.found.selected.tests.size());
  for (const SelectedTest& one : suite.found.selected.tests) tests.push_back(&one);
  if (!suite.options.pytest) return tests;
  std::sort(tests.begin(), tests.end(),
            [](const auto* a, const auto* b) { return a->test.test < b->test.test; });
  return tests;
}

/// Shards add up only if they divide the same tests, and run them in the same way.
void add_setting(const Options& options, std::vector<std::string>& parts) {
  parts.insert(parts.end(), {options.entry, std::to_string(options.ranks.value_or(0))});
  if (options.kind) parts.push_back(fs::path(options.operands[0]).filename());
  parts.insert(parts.end(), options.arguments.begin(), options.arguments.end());
  for (const Need& need : options.selection.needs) parts.push_back(need.name + "=" + need.value);
  Environment variables = options.settings.variables;
  const GoogleTestFlags& flags = options.googletest;
  for (const auto& [name, value] : selection_variables(flags.shard_index, flags.shard_count))
    variables.erase(name);
  for (const auto& [name, value] : variables) parts.push_back((name + "=").append(value));
  // Where a baseline or an old build lies may differ between jobs.
  const Settings& settings = options.settings;
  for (const auto& [name, is_on] : {std::pair{"against", options.against.has_value()},
                                    {"baseline", options.baseline.has_value()},
                                    {"fail-on-skip", settings.policy.fail_on_skip},
                                    {"fail-on-flaky", settings.policy.fail_on_flaky}}) {
    if (is_on) parts.emplace_back(name);
  }
  if (options.against || options.baseline) parts.push_back(std::to_string(settings.gate.tolerance));
  if (!settings.shake.is_on) return;
  for (const shake::Kind kind : settings.shake.kinds) parts.push_back(shake::token_of({kind}));
}

}  // namespace

void keep_shard(PlannedRun& run, const EarlierRuns& earlier) {
  const GoogleTestFlags& flags = run.whole.googletest;
  const Durations timings = timings_of(run.whole);
  // The command of `muster exec` gets the shard's variables, and selects its own tests.
  const bool deals = !run.whole.kind || !traits_of(*run.whole.kind).is_one_test;
  std::vector<DealtTest> tests;
  std::vector<const SelectedTest*> dealt;
  std::vector<std::string> parts;
  for (const Suite& suite : run.suites) {
    const std::vector<const SelectedTest*> own =
        deals ? in_dealing_order(suite) : decltype(dealt)();
    for (const SelectedTest* one : own) {
      const std::string& binary = suite.found.binaries[one->binary].name;
      const auto timing = timings.find({binary, one->test.name()});
      dealt.push_back(one);
      tests.push_back({one->disabled});
      if (timing != timings.end()) tests.back().duration = timing->second;
      parts.push_back(binary + ":" + one->test.name());
    }
  }
  const std::vector<int> shards = deal_to_shards(tests, flags.shard_count);
  if (run.whole.timings) parts.push_back(number_list(shards));
  std::set<const SelectedTest*> elsewhere;
  for (std::size_t i = 0; i < dealt.size(); ++i) {
    if (shards[i] != flags.shard_index) elsewhere.insert(dealt[i]);
  }
  run.any_in_other_shards = !elsewhere.empty();
  for (Suite& suite : run.suites) {
    add_setting(suite.options, parts);
    suite.found.selection.is_part = true;
    std::vector<SelectedTest> kept;
    for (SelectedTest& one : suite.found.selected.tests) {
      if (!elsewhere.contains(&one) ||
          was_dealt_before(earlier, suite.found.binaries[one.binary].name, flags))
        kept.push_back(std::move(one));
    }
    suite.found.selected.tests = std::move(kept);
  }
  run.manifest.shard = {flags.shard_index, flags.shard_count, digest(shell_join(parts))};
}

}  // namespace muster
