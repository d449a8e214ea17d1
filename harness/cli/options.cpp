// The one file that includes CLI11, which is slow to compile.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <iostream>
#include <map>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "harness/cli/option_table.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/launch/shell_words.hpp"

namespace muster {
namespace {

const char* heading_of(OptionSet set) {
  static const std::map<OptionSet, const char*> headings = {
      {machine_options, "Machine"},   {planning_options, "Plan"},     {running_options, "Running"},
      {verdict_options, "Verdict"},   {output_options, "Output"},     {json_option, "Output"},
      {baseline_options, "Speed"},    {tolerance_option, "Speed"},    {selecting_options, "Plan"},
      {output_file_option, "Output"}, {launcher_options, "Launcher"}, {recording_options, "Replay"},
      {profile_options, "Profiler"},  {align_options, "Alignment"},   {merge_options, "Verdict"},
      {suite_file_options, "Suites"}, {report_options, "Verdict"},    {reduce_options, "Search"},
      {doctor_options, "Machine"}};
  return headings.at(set);
}

void note_mistake(Options& options, const std::string& text) {
  if (!options.mistake) options.mistake = text;
}

void apply(const OptionSpec& spec, Options& options, const std::string& value) {
  try {
    apply_option(spec, options, value);
  } catch (const UsageError& error) {
    note_mistake(options, long_name_of(spec) + ": " + error.what());
  }
}

void declare(CLI::App& app, const OptionSpec& spec, Options& options) {
  const std::string help = spec.help == nullptr ? "" : spec.help;
  CLI::Option* option = nullptr;
  if (spec.value == nullptr) {
    const auto set = [&spec, &options](std::int64_t count) {
      apply(spec, options, count > 0 ? "1" : "0");
    };
    option = app.add_flag_function(spec.names, set, help);
  } else {
    const CLI::callback_t take = [&spec, &options](const CLI::results_t& values) {
      for (const std::string& value : values) apply(spec, options, value);
      return true;
    };
    option = app.add_option(spec.names, take, help)->type_name(spec.value)->take_all();
  }
  // Before a later word can end the parsing.
  if ((spec.set == output_options && spec.value != nullptr) || std::string(spec.names) == "--entry")
    option->trigger_on_parse();
  option->group(spec.help == nullptr ? "" : heading_of(spec.set));
}

/// Returns false if it has printed the help. Options outside the sets in `wanted` are only checked.
bool read_into(Options& options, const Subcommand& subcommand,
               const std::vector<std::string>& words, unsigned wanted) {
  Options unwanted;
  CLI::App app(subcommand.summary, std::string("muster ") + subcommand.name);
  app.footer(subcommand.examples);
  app.allow_extras();
  for (const OptionSpec& spec : option_table()) {
    if ((spec.set & subcommand.option_sets) != 0)
      declare(app, spec, (spec.set & wanted) != 0 ? options : unwanted);
  }
  const bool takes_tests = (subcommand.option_sets & selecting_options) != 0;
  const bool takes_command = !takes_tests && (subcommand.option_sets & running_options) != 0;
  const auto dashes = std::find(words.begin(), words.end(), "--");
  std::vector<std::string> own;
  for (auto word = words.begin(); word != dashes; ++word) {
    const bool is_for_console =
        word->starts_with("--gtest_brief") || word->starts_with("--gtest_color");
    if ((takes_tests && is_googletest_flag(*word)) || (takes_command && is_for_console)) {
      try {
        options.googletest.read(*word);
      } catch (const UsageError& error) {
        note_mistake(options, error.what());
      }
    } else if (word->starts_with("--") && word->find('=') == word->size() - 1) {
      note_mistake(options, *word + " lacks its value");  // CLI11 would take the next word for it
    } else {
      own.push_back(*word);
    }
  }
  std::reverse(own.begin(), own.end());
  try {
    app.parse(own);
  } catch (const CLI::CallForHelp&) {
    std::string help = app.help();
    const std::string mark = "[OPTIONS]";
    if (const auto at = help.find(mark);
        at != std::string::npos && subcommand.operands != nullptr) {
      help.insert(at + mark.size(), std::string(" ") + subcommand.operands);
    }
    std::cout << help;
    return false;
  } catch (const CLI::Error& error) {
    throw UsageError(error.what());
  }
  if (unwanted.mistake) note_mistake(options, *unwanted.mistake);
  for (const std::string& word : app.remaining()) {
    if (takes_command) {
      throw UsageError("'" + word + "' is no option of muster " + subcommand.name +
                       ". The command and its arguments go after --");
    }
    if (word.size() > 1 && word.front() == '-') {
      throw UsageError("unknown option " + word +
                       (takes_tests ? ". A test binary's own arguments go after --" : "") +
                       ". See muster " + subcommand.name + " --help");
    }
    if (subcommand.operands == nullptr) throw UsageError("unexpected word '" + word + "'");
    options.operands.push_back(word);
  }
  auto& rest = takes_tests ? options.arguments : options.operands;
  if (dashes != words.end()) rest.insert(rest.end(), dashes + 1, words.end());
  return true;
}

/// A ctest entry's own MUSTER_FLAGS must not turn off the gate's --against or --require-gpus.
std::string flags_in_variables(const Subcommand& subcommand,
                               const std::vector<std::string>& words) {
  const std::string own = variable("MUSTER_FLAGS").value_or("");
  const bool is_entry = &subcommand == &ctest_entries_subcommand ||
                        (!words.empty() && words.front().starts_with("--entry="));
  const std::string outer = is_entry ? variable("MUSTER_CTEST_FLAGS").value_or("") : "";
  return own.find(outer) == std::string::npos ? outer + " " + own : own;
}

}  // namespace

std::string long_name_of(const OptionSpec& spec) {
  const std::string names = spec.names;
  return names.substr(names.find("--"));
}

void apply_option(const OptionSpec& spec, Options& options, const std::string& value) {
  const std::string flag = long_name_of(spec);
  spec.apply(options, value);
  options.given.push_back(flag);
  if (!spec.in_rerun) return;
  auto& rerun = options.settings.rerun_options;
  if (spec.value != nullptr && value.starts_with('-')) {
    rerun.push_back(flag + "=" + value);
  } else if (spec.value != nullptr) {
    rerun.insert(rerun.end(), {flag, value});
  } else {
    std::erase(rerun, flag);
    if (value == "1") rerun.push_back(flag);
  }
}

void read_over(Options& options, const std::function<void()>& read) {
  const std::array lists = {&options.selection.labels, &options.selection.excluded_labels,
                            &options.settings.policy.allow_skip};
  std::array<std::vector<std::string>, lists.size()> before;
  for (std::size_t i = 0; i < lists.size(); ++i) before.at(i).swap(*lists.at(i));
  read();
  for (std::size_t i = 0; i < lists.size(); ++i) {
    if (lists.at(i)->empty()) before.at(i).swap(*lists.at(i));
  }
}

std::optional<Options> parse_options(const Subcommand& subcommand,
                                     const std::vector<std::string>& words, Options options) {
  bool goes_on = true;
  const auto read = [&](const std::string& source, const auto& step) {
    const bool was_sound = !options.mistake;
    try {
      read_over(options, step);
    } catch (const UsageError& error) {
      note_mistake(options, error.what());
    }
    if (was_sound && options.mistake) options.mistake->insert(0, source);
  };
  if ((subcommand.option_sets & planning_options) != 0)
    read("", [&] { options.googletest.read_environment(); });
  // One variable serves every subcommand, so it may hold options that this one has no use for.
  read("in MUSTER_FLAGS: ", [&] {
    const Subcommand any{"run", "", nullptr, "", all_run_options, nullptr};
    const auto flags = read_words(flags_in_variables(subcommand, words));
    goes_on = flags.empty() || read_into(options, any, flags, subcommand.option_sets);
  });
  read("",
       [&] { goes_on = goes_on && read_into(options, subcommand, words, subcommand.option_sets); });
  if (!goes_on) return std::nullopt;
  if ((subcommand.option_sets & planning_options) != 0) {
    read("", [&] {
      if (!options.operands.empty() || (subcommand.option_sets & suite_file_options) != 0)
        options.googletest.take_shard_flags(options.arguments);
      options.googletest.choose_shard();
    });
  }
  if (subcommand.operands != nullptr && *subcommand.operands != '[' && options.operands.empty() &&
      !options.pytest) {
    note_mistake(options, std::string("usage: muster ") + subcommand.name + " [OPTIONS] " +
                              subcommand.operands);
  }
  options.command = {"muster", subcommand.name};
  options.command.insert(options.command.end(), words.begin(), words.end());
  return options;
}

}  // namespace muster
