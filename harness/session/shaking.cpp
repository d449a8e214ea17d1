#include "harness/session/shaking.hpp"

#include <algorithm>

#include "core/model/error.hpp"

namespace muster {

void check_shaking(const Options& options) {
  const Settings& settings = options.settings;
  if (!settings.shake.is_on) {
    if (options.was_given("--shake-budget") && !options.was_given("--shake"))
      throw UsageError("--shake-budget needs --shake");
    return;
  }
  const auto refuse = [](bool is_given, const std::string& option, const std::string& why) {
    if (is_given) throw UsageError("--shake cannot go with " + option + ": " + why);
  };
  refuse(!settings.preload, "--no-preload", "the preloaded library does the shaking");
  refuse(settings.stress.has_value(), "--stress", "give --gtest_repeat for more seeds");
  refuse(settings.recording.collect.has_value(), "--collect", "shaken runs would be recorded");
  refuse(!options.profile.tool.empty(), "a profiler", "that would see the shaker's own work");
  refuse(settings.debugged_rank && !settings.shake.replay, "--debug",
         "it starts many processes. Give --shake-replay");
}

shake::Settings shaking_again(shake::Settings given, const std::vector<shake::Settings>& earlier) {
  if (earlier.empty()) return given;
  // A search may never make the variation that failed a replay, and a replay makes no other.
  const std::optional<shake::Variation>& replay = earlier.front().replay;
  if (std::ranges::any_of(earlier, [&](const auto& one) { return one.replay != replay; })) {
    throw UsageError(
        "--rerun-failed: the earlier runs differ in --shake-replay. Rerun each binary by itself");
  }
  if (given.replay && given.replay != replay) {
    throw UsageError("--shake-replay " + shake::token_of(*given.replay) +
                     " cannot go with --rerun-failed: what other variations fail would pass");
  }
  if (given.is_on && !given.replay && replay) {
    throw UsageError(
        "--rerun-failed: the earlier run was a replay, whose failure a search may "
        "miss. Give --shake-replay " +
        shake::token_of(*replay) + ", or search without --rerun-failed");
  }
  // Defaults were not asked for.
  if (!given.is_on) given.kinds.clear();
  if (!given.spends_budget) given.budget = 0;
  given.is_on = true;
  given.replay = replay;
  for (const shake::Settings& before : earlier) {
    given.kinds.insert(before.kinds.begin(), before.kinds.end());
    given.budget = std::max(given.budget, before.budget);
    given.spends_budget |= before.spends_budget;
  }
  return given;
}

bool was_shaken(const Report& report) {
  return std::ranges::any_of(report.cases, [](const CaseResult& result) {
    return result.shaking() != nullptr && !result.shaking()->tried.empty();
  });
}

std::vector<Gap> idle_replay(const Options& options, const Report& report) {
  const std::optional<shake::Variation>& replay = options.settings.shake.replay;
  if (!replay || report.verdict != Verdict::passed || was_shaken(report)) return {};
  const std::string why =
      " changed nothing in any test, or was left out. If they have changed since it was found, "
      "run --shake again";
  return {{"(replay)", shake::token_of(*replay) + why}};
}

}  // namespace muster
