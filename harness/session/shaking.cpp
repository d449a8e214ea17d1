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

std::vector<Gap> idle_replay(const Options& options, const Report& report) {
  const auto was_shaken = [](const CaseResult& result) {
    return result.shaking() != nullptr && !result.shaking()->tried.empty();
  };
  const std::optional<shake::Variation>& replay = options.settings.shake.replay;
  if (!replay || report.verdict != Verdict::passed || std::ranges::any_of(report.cases, was_shaken))
    return {};
  const std::string why =
      " changed nothing in any test, or was left out. If they have changed since it was found, "
      "run --shake again";
  return {{"(replay)", shake::token_of(*replay) + why}};
}

}  // namespace muster
