#include "reporters/junit/properties.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "reporters/junit/values.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

constexpr std::string_view held_up = ", held up";
constexpr std::string_view excused = ", excused";
constexpr std::string_view case_prefix = "muster.case.";
constexpr std::string_view shaking_prefix = "shaking.";
constexpr std::string_view user_prefix = "property.";
constexpr int any_int = std::numeric_limits<int>::max();

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

[[noreturn]] void refuse(std::string_view name, std::string_view value) {
  throw BadJunit("the property " + std::string(name) + " cannot be \"" + std::string(value) + "\"");
}

int number(std::string_view name, std::string_view value, int most) {
  const std::optional<int> parsed = whole_number(value);
  if (!parsed || *parsed > most) refuse(name, value);
  return *parsed;
}

void state_once(std::optional<int>& stated, std::string_view name, int value) {
  if (stated.value_or(value) != value) throw BadJunit("its suites differ in " + std::string(name));
  stated = value;
}

void add_messages(const std::string& prefix, const RankResult& result, Properties& properties) {
  if (!result.host.empty()) properties.emplace_back(prefix + "host", result.host);
  if (!result.cause.empty()) properties.emplace_back(prefix + "cause", result.cause);
  for (const Note& note : result.notes) {
    properties.emplace_back(prefix + "note",
                            note.file + ":" + std::to_string(note.line) + "\n" + note.text);
  }
}

void read_shaking(std::string_view field, const std::string& value, RankResult& result) {
  result.shaking.resize(1);
  shake::Record& record = result.shaking.front();
  if (field == "tried") {
    record.tried.push_back(value);
  } else if (field == "left_out") {
    record.left_out.push_back(value);
  } else if (field == "unfenced") {
    record.unfenced = number(field, value, any_int);
  } else if (field == "replay") {
    record.replay = value;
  }
}

void read_case_property(std::string_view field, const std::string& value, RankCase& entry) {
  CaseInfo& info = entry.info;
  RankResult& last = entry.result;
  // Each `attempt` opens an earlier attempt, to which the causes and notes after it belong.
  RankResult& attempt = last.earlier.empty() ? last : last.earlier.back();
  if (field == "sized") {
    std::string_view name = info.id.name;
    if (!strip_suffix(name, "@" + std::to_string(info.id.world_size))) refuse(field, value);
    info.id.name.resize(name.size());
    info.sized = true;
  } else if (field == "file") {
    info.file = value;
  } else if (field == "line") {
    info.line = number(field, value, any_int);
  } else if (field == "rerun") {
    info.rerun = value;
  } else if (field == "quarantined_until") {
    info.quarantined_until = value;
  } else if (field == "passed_repeats") {
    info.passed_repeats = number(field, value, any_int);
  } else if (field == "outcome") {
    // A <failure>, <error> or <skipped> in the case takes precedence over this property.
    if (last.outcome == Outcome::passed && !read_type(value, last)) refuse(field, value);
  } else if (field == "attempt") {
    if (!read_type(value, last.earlier.emplace_back())) refuse(field, value);
  } else if (field == "time") {
    attempt.duration = seconds_in(value);
  } else if (field == "host") {
    attempt.host = value;
  } else if (field == "cause") {
    attempt.cause = value;
  } else if (field == "note") {
    attempt.notes.push_back(located_note(value).value_or(Note{.text = value}));
  } else if (field.starts_with(shaking_prefix)) {
    read_shaking(field.substr(shaking_prefix.size()), value, last);
  } else if (field.starts_with(user_prefix)) {
    last.properties.emplace_back(field.substr(user_prefix.size()), value);
  }
}

}  // namespace

std::string type_of(const RankResult& result) {
  std::string type(name_of(result.outcome));
  if (result.held_up) type += held_up;
  if (result.excused) type += excused;
  return type;
}

bool read_type(std::string_view type, RankResult& result) {
  const bool is_excused = strip_suffix(type, excused);
  const bool is_held_up = strip_suffix(type, held_up);
  const std::optional<Outcome> outcome = outcome_named(type);
  if (!outcome) return false;
  result.outcome = *outcome;
  result.held_up = is_held_up;
  result.excused = is_excused;
  return true;
}

void add_rank_properties(const RankReport& report, Properties& properties) {
  const auto add = [&](const char* name, const std::string& value) {
    properties.emplace_back(name, printable(value, std::string::npos));
  };
  add("muster.format", std::to_string(junit_format));
  if (report.rank) add("muster.rank", std::to_string(*report.rank));
  if (report.rank_count) add("muster.rank_count", std::to_string(*report.rank_count));
  const auto add_policy = [&](const Policy& policy) {
    if (policy.fail_on_skip) add("muster.fail_on_skip", "true");
    if (policy.allow_partial_skips) add("muster.allow_partial_skips", "true");
    if (policy.fail_on_flaky) add("muster.fail_on_flaky", "true");
    for (const std::string& filter : policy.allow_skip) add("muster.allow_skip", filter);
  };
  add_policy(report.policy);
  for (const Policy& policy : report.binary_policies) {
    add("muster.policy_of", printable_line(policy.binary));
    add_policy(policy);
  }
  if (!report.unreadable.empty()) add("muster.unreadable", printable(report.unreadable));
}

void add_suite_properties(const CaseId& id, Properties& properties) {
  if (!id.binary.empty()) properties.emplace_back("muster.binary", id.binary);
  if (id.world_size > 0)
    properties.emplace_back("muster.world_size", std::to_string(id.world_size));
  if (id.repeat > 0) properties.emplace_back("muster.repeat", std::to_string(id.repeat));
}

void add_case_properties(std::size_t nth, const RankCase& entry, Properties& properties) {
  const auto& [info, result] = entry;
  const std::string prefix = std::string(case_prefix) + std::to_string(nth) + ".";
  const auto add = [&](std::string_view field, const std::string& value) {
    if (!value.empty()) properties.emplace_back(prefix + std::string(field), value);
  };
  if (info.sized) add("sized", "true");
  add("file", info.file);
  if (info.line > 0) add("line", std::to_string(info.line));
  add("rerun", info.rerun);
  add("quarantined_until", info.quarantined_until);
  if (info.passed_repeats > 0) add("passed_repeats", std::to_string(info.passed_repeats));
  if (const std::string type = type_of(result); type != "passed") add("outcome", type);
  for (const auto& [name, value] : result.properties) {
    properties.emplace_back(std::string(prefix).append(user_prefix).append(name), value);
  }
  for (const shake::Record& record : result.shaking) {
    for (const std::string& one : record.tried) add("shaking.tried", one);
    for (const std::string& one : record.left_out) add("shaking.left_out", one);
    if (record.unfenced > 0) add("shaking.unfenced", std::to_string(record.unfenced));
    add("shaking.replay", record.replay);
  }
  add_messages(prefix, result, properties);
  for (const RankResult& attempt : result.earlier) {
    add("attempt", type_of(attempt));
    add("time", junit_time(attempt.duration));
    add_messages(prefix, attempt, properties);
  }
}

bool read_properties(const Properties& properties, RankReport& report, CaseId& id) {
  // The format is checked first, since a newer one may redefine the other properties.
  const auto format = std::find_if(properties.begin(), properties.end(), [](const auto& entry) {
    return entry.first == "muster.format";
  });
  if (format != properties.end() && format->second != std::to_string(junit_format)) {
    throw BadJunit("it is in muster's format " + format->second +
                   ", and this muster reads format " + std::to_string(junit_format) +
                   "; merge it with the muster that wrote it");
  }
  Policy* policy = &report.policy;
  for (const auto& [key, value] : properties) {
    const std::string_view name = key;
    if (name == "muster.rank") {
      state_once(report.rank, name, number(name, value, max_stated_ranks - 1));
    } else if (name == "muster.rank_count") {
      state_once(report.rank_count, name, number(name, value, max_stated_ranks));
    } else if (name == "muster.binary") {
      id.binary = value;
    } else if (name == "muster.world_size") {
      id.world_size = number(name, value, any_int);
    } else if (name == "muster.repeat") {
      id.repeat = number(name, value, any_int);
    } else if (name == "muster.policy_of") {
      policy = &report.binary_policies.emplace_back(Policy{.binary = value});
    } else if (name == "muster.fail_on_skip") {
      policy->fail_on_skip = value == "true";
    } else if (name == "muster.allow_partial_skips") {
      policy->allow_partial_skips = value == "true";
    } else if (name == "muster.fail_on_flaky") {
      policy->fail_on_flaky = value == "true";
    } else if (name == "muster.allow_skip") {
      policy->allow_skip.push_back(value);
    } else if (name == "muster.unreadable") {
      report.unreadable = value;
    }
  }
  return format != properties.end();
}

void read_case_properties(const Properties& properties, std::vector<RankCase>& cases) {
  for (const auto& [name, value] : properties) {
    if (!name.starts_with(case_prefix)) continue;
    const std::string_view rest = std::string_view(name).substr(case_prefix.size());
    const std::size_t dot = rest.find('.');
    const std::optional<int> nth = whole_number(rest.substr(0, dot));
    if (dot == std::string_view::npos || !nth || *nth >= std::ssize(cases)) {
      throw BadJunit("the property " + name + " belongs to no test case");
    }
    read_case_property(rest.substr(dot + 1), value, cases[*nth]);
  }
}

}  // namespace muster
