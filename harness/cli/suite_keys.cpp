#include "harness/cli/suite_keys.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/cli/option_table.hpp"

namespace muster {
namespace {

using Shape = SuiteKey::Shape;
using Names = std::set<std::string>;

/// The keys that are no options.
Names own_keys_of(TableKind kind) {
  if (kind == TableKind::suite) return {"run", "exec", "pytest", "args"};
  return kind == TableKind::preset ? Names{"suites"} : Names{};
}

bool is_for_whole_run(const std::string& key) {
  static const Names keys = {"output",           "output-root",       "junit-strict",
                             "timings",          "rerun-failed",      "brief",
                             "gtest_brief",      "gtest_color",       "gtest_output",
                             "gtest_list_tests", "gtest_shard_index", "gtest_total_shards"};
  return keys.contains(key);
}

const std::map<std::string, const OptionSpec*>& options_by_key() {
  static const auto options = [] {
    std::map<std::string, const OptionSpec*> all;
    for (const OptionSpec& spec : option_table()) {
      if ((spec.set & all_run_options) != 0 && spec.help != nullptr)
        all[long_name_of(spec).substr(2)] = &spec;
    }
    all.erase("in-process");
    all.erase("pytest");
    return all;
  }();
  return options;
}

std::string advice_for(const std::string& key, TableKind kind) {
  if (own_keys_of(TableKind::suite).contains(key)) return ". It belongs in a suite";
  const Names own = own_keys_of(kind);
  std::vector<std::string> choices(own.begin(), own.end());
  for (const auto& [name, spec] : options_by_key()) choices.push_back(name);
  for (const char* flag : {"filter", "repeat", "shuffle", "random_seed", "fail_fast", "brief",
                           "color", "output", "also_run_disabled_tests"}) {
    if (key == flag) return ". Did you mean gtest_" + key + "?";
    choices.push_back(std::string("gtest_") + flag);
  }
  return suggestion(key, choices);
}

std::vector<std::string> values_for(const SuiteKey& key, const OptionSpec& spec) {
  static const Names repeatable = {"needs",      "env",          "label", "exclude-label",
                                   "allow-skip", "launcher-arg", "axis"};
  if (spec.value == nullptr && key.shape != Shape::boolean)
    throw UsageError("expected true or false");
  if (spec.value != nullptr && key.shape == Shape::boolean)
    throw UsageError(std::string("expected ") + spec.value + ", not true or false");
  if (key.shape == Shape::table && key.name != "env")
    throw UsageError("expected a value, not a table");
  if (key.shape != Shape::list || repeatable.contains(key.name)) return key.values;
  if (std::string_view(spec.value) == "COMMAND") return {shell_join(key.values)};
  if (std::string_view(spec.value) == "RANKS") return {join(key.values, ",")};
  throw UsageError(
      "expected one value, not a list" +
      std::string(key.name == "ranks" ? ". For several sizes, write needs = \"ranks=2,4\"" : ""));
}

void apply_key(const SuiteKey& key, TableKind kind, Options& options) {
  if (kind == TableKind::suite && is_for_whole_run(key.name))
    throw UsageError("this is for the whole run. Put it in [defaults] or a preset");
  if (is_googletest_flag("--" + key.name)) {
    if (key.shape == Shape::table || (key.shape == Shape::list && key.name != "gtest_filter"))
      throw UsageError("expected one value");
    try {
      return options.googletest.read("--" + key.name + "=" + join(key.values, ":"));
    } catch (const UsageError& error) {
      const std::string advice = advice_for(key.name, kind);
      throw UsageError(error.what() + (advice.ends_with(key.name + "?") ? "" : advice));
    }
  }
  const auto option = options_by_key().find(key.name);
  if (option == options_by_key().end())
    throw UsageError("unknown key" + advice_for(key.name, kind));
  for (const std::string& value : values_for(key, *option->second))
    apply_option(*option->second, options, value);
}

std::vector<std::string> words_of(const SuiteKey& key) {
  const bool is_one_path = key.shape == Shape::text && key.name == "run";
  if (key.shape != Shape::list && !is_one_path)
    throw UsageError(key.place + R"(: expected a list of words, as ["a", "b"])");
  if ((key.name == "run" || key.name == "exec") &&
      (key.values.empty() || key.values.front().empty()))
    throw UsageError(key.place + ": expected a program");
  return key.values;
}

}  // namespace

const SuiteKey* key_named(const SuiteTable& table, const std::string& name) {
  const auto key = std::find_if(table.keys.begin(), table.keys.end(),
                                [&](const SuiteKey& one) { return one.name == name; });
  return key == table.keys.end() ? nullptr : &*key;
}

void apply_keys(const SuiteTable& table, TableKind kind, Options& options) {
  read_over(options, [&] {
    for (const SuiteKey& key : table.keys) {
      try {
        if (!own_keys_of(kind).contains(key.name)) apply_key(key, kind, options);
      } catch (const UsageError& error) {
        throw UsageError(key.place + ": " + error.what());
      }
    }
  });
}

SuiteProgram program_of(const SuiteTable& suite) {
  const SuiteKey* chosen = nullptr;
  for (const SuiteKey& key : suite.keys) {
    if (key.name != "run" && key.name != "exec" && key.name != "pytest") continue;
    if (chosen != nullptr)
      throw UsageError(key.place + ": the suite has " + chosen->name + " already");
    chosen = &key;
  }
  if (chosen == nullptr) throw UsageError(suite.place + ": expected one of run, exec and pytest");
  SuiteProgram program{.operands = words_of(*chosen)};
  if (chosen->name != "run")
    program.kind = chosen->name == "exec" ? ProgramKind::command : ProgramKind::pytest;
  if (const SuiteKey* arguments = key_named(suite, "args"))
    program.arguments = words_of(*arguments);
  const auto is_flag = [](const std::string& word) { return word.starts_with('-'); };
  if (!program.kind && std::any_of(program.operands.begin(), program.operands.end(), is_flag))
    throw UsageError(chosen->place +
                     ": expected only binaries. Their arguments go in args, and options are keys");
  return program;
}

}  // namespace muster
