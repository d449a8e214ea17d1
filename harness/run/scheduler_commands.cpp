// The commands that start a job's ranks, and those that repeat its tests.

#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"
#include "harness/run/scheduler.hpp"
#include "harness/sources/kinds.hpp"

namespace muster {
namespace {

/// GoogleTest's seeds run from 1 to 99999, and it takes the next for each repeat.
int shuffle_seed_of(int first, int repeat) { return (first - 1 + repeat % 99999) % 99999 + 1; }

std::string pattern_for_section_of(const CaseInfo& info) {
  return pattern_for_section({.suite = info.suite, .test = info.id.name});
}

std::string command_word(const Binary& binary) {
  return traits_of(binary.listing.kind).is_test_binary ? as_command(binary.path) : binary.path;
}

/// An override that none of the repeated tests has an axis for would be refused.
std::vector<std::string> without_other_axes(std::vector<std::string> options,
                                            const std::set<std::string>& axes) {
  for (auto word = options.begin(); word != options.end() && *word != "--";) {
    const bool is_other = *word == "--axis" && !axes.contains(parse_axis_override(word[1]).name);
    word = is_other ? options.erase(word, word + 2) : word + 1;
  }
  return options;
}

}  // namespace

std::vector<std::string> Scheduler::shuffle_flags(const Attempt& attempt) const {
  const Binary& binary = work_.binaries[cases_.planned(attempt).binary];
  if (!settings_.shuffle_seed || traits_of(binary.listing.kind).is_one_test) return {};
  const int seed = shuffle_seed_of(*settings_.shuffle_seed, cases_.info_of(attempt).id.repeat);
  return {"--gtest_shuffle", "--gtest_random_seed=" + std::to_string(seed)};
}

GroupLaunch Scheduler::launch_for(const Job& job, const Assignment& assignment, Build build) const {
  const Attempt& first = job.attempts.front();
  const PlannedCase& lead = lead_of(job);
  const bool is_old = build == Build::old_one;
  const Binary& binary = binary_of(job, build);
  GroupLaunch launch{.command = {command_word(binary)},
                     .program = program_for(binary.listing, assignment),
                     .variables = settings_.rank_variables()};
  launch.heading = "==== muster starts " + std::string(is_old ? "the old " : "") +
                   lead.info.id.binary + " on " + counted(lead.placement.world_size, "rank") +
                   (first.number > 0 ? ", attempt " + std::to_string(first.number + 1) : "");
  if (!job.variations.empty()) launch.heading += ", to shake its tests";
  if (settings_.shake.is_on) {
    const bool is_command = traits_of(binary.listing.kind).is_one_test;
    launch.variables[shake::variable] = is_command ? assignment.cases.front().shake : "";
  }
  const std::vector<std::string>& own_words = binary.own_words;
  launch.command.insert(launch.command.end(), own_words.begin(), own_words.end());
  const auto of_this_build = [&](const std::vector<std::string>& words) {
    return is_old ? old_program_of(job).arguments_for(words) : words;
  };
  launch.wrapper = of_this_build(settings_.wrapper);
  const std::vector<std::string> arguments = of_this_build(settings_.arguments);
  launch.command.insert(launch.command.end(), arguments.begin(), arguments.end());
  // A binary's own arguments come first, and pytest's come last.
  const std::vector<std::string> shuffle = shuffle_flags(first);
  const bool is_python = traits_of(binary.listing.kind).is_python;
  launch.command.insert(launch.command.end() - (is_python ? std::ssize(arguments) : 0),
                        shuffle.begin(), shuffle.end());
  launch.program.preload = settings_.preload;
  for (const auto& [name, value] : is_old ? old_program_of(job).variables : Environment())
    launch.variables[name] = value;
  const PlannedCase& own = cases_.planned(assignment.cases.front().attempt);
  for (const auto& [name, value] :
       (is_old ? *old_program_of(job).counterpart_of(own) : own).needs.env)
    launch.variables[name] = value;
  launch.world = {.world_size = lead.placement.world_size,
                  .gpus = gpus_of(lead, work_.machine),
                  .master_port = free_port(),
                  .seed = cases_.seed_of(first),
                  .output = output_};
  for (int rank = 0; work_.writes_junit && rank < lead.placement.world_size; ++rank)
    std::filesystem::remove(junit_of(output_, rank));
  return launch;
}

std::string Scheduler::rerun_command(const std::vector<Attempt>& attempts,
                                     const std::vector<std::string>& more_options) const {
  constexpr std::size_t most_named = 10;  // beyond that, whole suites
  std::vector<std::string> patterns;
  bool any_disabled = false;
  std::set<std::string> axes;
  for (const Attempt& attempt : attempts) {
    const CaseInfo& info = cases_.planned(attempt).info;
    const std::string pattern =
        attempts.size() <= most_named ? pattern_for(info.id.name) : pattern_for_section_of(info);
    if (patterns.empty() || patterns.back() != pattern) patterns.push_back(pattern);
    any_disabled = any_disabled || is_disabled(info.id.name);
    for (const Axis& axis : info.axes) axes.insert(axis.name);
  }
  const PlannedCase& one = cases_.planned(attempts.front());
  const Binary& binary = work_.binaries[one.binary];
  const KindTraits& traits = traits_of(binary.listing.kind);
  std::vector<std::string> words;
  if (traits.subcommand != nullptr) words = {"muster", traits.subcommand};
  if (settings_.profiled) words = {"muster", "profile"};
  if (settings_.profiled && traits.is_python) words.emplace_back("--pytest");
  if (traits.is_test_binary) words.push_back(command_word(binary));
  if (!settings_.rerun_start.empty()) words = settings_.rerun_start;
  words.insert(words.end(), {"--ranks", std::to_string(one.placement.world_size)});
  if (!traits.is_one_test) words.push_back("--gtest_filter=" + join(patterns, ":"));
  words.insert(words.end(), {"--seed", std::to_string(cases_.seed_of(attempts.front()))});
  for (const std::string& flag : shuffle_flags(attempts.front())) words.push_back(flag);
  if (traits.is_test_binary && any_disabled) words.emplace_back("--gtest_also_run_disabled_tests");
  words.insert(words.end(), more_options.begin(), more_options.end());
  for (std::string& word : without_other_axes(settings_.rerun_options, axes))
    words.push_back(std::move(word));
  return shell_join(words);
}

}  // namespace muster
