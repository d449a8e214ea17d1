#include "reporters/junit/case.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>
#include <utility>

#include "reporters/junit/notes.hpp"
#include "reporters/junit/properties.hpp"
#include "reporters/junit/values.hpp"

namespace muster {
namespace {

using tinyxml2::XMLElement;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// `words` are in lower case, and `word` may be in any.
bool means(std::string_view word, std::initializer_list<std::string_view> words) {
  if (word.empty()) return false;
  const auto alike = [](unsigned char any, char lower) { return std::tolower(any) == lower; };
  return std::any_of(words.begin(), words.end(), [&](std::string_view known) {
    return std::equal(word.begin(), word.end(), known.begin(), known.end(), alike);
  });
}

struct Attributes {
  std::string_view name, classname, time, file, line, status, result, timestamp;
  bool has_name = false;
};

/// Old versions of GoogleTest wrote RecordProperty values as attributes, so unknown ones are kept.
Attributes attributes_of(const XMLElement& testcase, Properties& unknown) {
  Attributes found;
  for (const auto* entry = testcase.FirstAttribute(); entry != nullptr; entry = entry->Next()) {
    const std::string_view name = entry->Name();
    std::string_view* const field = name == "name"        ? &found.name
                                    : name == "classname" ? &found.classname
                                    : name == "time"      ? &found.time
                                    : name == "file"      ? &found.file
                                    : name == "line"      ? &found.line
                                    : name == "status"    ? &found.status
                                    : name == "result"    ? &found.result
                                    : name == "timestamp" ? &found.timestamp
                                                          : nullptr;
    if (field != nullptr) {
      *field = entry->Value();
    } else if (!is_one_of(name, {"duration", "assertions", "class"})) {
      unknown.emplace_back(name, entry->Value());
    }
    found.has_name = found.has_name || field == &found.name;
  }
  return found;
}

/// GoogleTest calls a test completed even if a global environment kept it from starting. All that
/// shows it is a start time of zero, in local time.
bool never_started(const Attributes& given) {
  return is_one_of(given.timestamp.substr(0, 10), {"1970-01-01", "1969-12-31"});
}

/// Up to 1.12, whose times have no final dot, only a failure makes GoogleTest skip a test without
/// starting it. A failed SetUpTestSuite leaves no other trace. Later versions do the same for a
/// skip.
bool was_passed_over(const Attributes& given) {
  return never_started(given) && given.result == "skipped" && given.time == "0";
}

/// CTest fails a test that it could not start, but writes it as a skip. In CTest's files the class
/// name equals the test's, and a true skip's message is the SKIP_* property that asked for it.
bool could_not_start(const Attributes& given, const XMLElement& skipped) {
  const std::string_view reason = attribute_of(skipped, "message");
  return given.status == "notrun" && given.result.empty() && given.classname == given.name &&
         !reason.empty() && !reason.starts_with("SKIP_");
}

/// --gtest_list_tests writes a report too, in which nothing has a time or a result.
bool is_only_listed(const Attributes& given, const XMLElement& testcase) {
  if (!given.time.empty() || !given.status.empty() || !given.classname.empty()) return false;
  const XMLElement& root = *testcase.GetDocument()->RootElement();
  return attribute_of(root, "name") == "AllTests" && root.Attribute("failures") == nullptr;
}

void read_outcome(const XMLElement& testcase, const Attributes& given, bool has_failure,
                  RankResult& result) {
  const auto says = [&](std::initializer_list<std::string_view> words) {
    return means(given.status, words) || means(given.result, words);
  };
  const auto did_not_run = [&](const char* why) {
    result.outcome = Outcome::not_run;
    result.notes.push_back({.text = why});
  };
  const XMLElement* skipped = testcase.FirstChildElement("skipped");
  if (has_failure || says({"fail", "failed", "failure", "error", "errored", "aborted", "crashed",
                           "timeout", "timedout"})) {
    result.outcome = Outcome::failed;
  } else if (says({"interrupted", "cancelled", "canceled"})) {
    did_not_run("was stopped before it finished this test");
  } else if (says({"disabled", "suppressed"}) ||
             (says({"notrun"}) && skipped == nullptr && !says({"skipped"}))) {
    result.outcome = Outcome::skipped;
    result.excused = true;
    result.cause = "disabled";
  } else if (skipped != nullptr && could_not_start(given, *skipped)) {
    result.outcome = Outcome::not_run;
    add_note(*skipped, "did not run it", result);
    add_output(testcase, result);
  } else if (was_passed_over(given)) {
    did_not_run(
        "passed over it, as GoogleTest does once SetUpTestSuite or an earlier test has failed");
  } else if (skipped != nullptr) {
    result.outcome = Outcome::skipped;
    add_note(*skipped, "skipped", result);
  } else if (says({"skip", "skipped", "ignored", "pending"})) {
    result.outcome = Outcome::skipped;
  } else if (never_started(given) && given.result == "completed") {
    result.outcome = Outcome::skipped;
    result.cause = "never started: a global environment skipped or failed";
  } else if (!given.has_name && given.classname.empty()) {
    did_not_run("left a test without a name or a result, as pytest does when it is interrupted");
  } else if (is_only_listed(given, testcase)) {
    did_not_run("only listed it, as --gtest_list_tests does");
  } else {
    result.outcome = result.earlier.empty() ? Outcome::passed : Outcome::flaky;
  }
}

CaseInfo named(std::string_view classname, std::string_view name) {
  CaseInfo info{.suite = std::string(classname)};
  info.id.name.reserve(classname.size() + 1 + name.size());
  if (!classname.empty()) info.id.name.append(classname).append(".");
  info.id.name.append(name);
  return info;
}

CaseInfo named_after(std::string_view suite) {
  return named("", suite.empty() ? "(unnamed)" : suite);
}

}  // namespace

Properties properties_in(const XMLElement& element) {
  Properties properties;
  for (const XMLElement* list = element.FirstChildElement("properties"); list != nullptr;
       list = list->NextSiblingElement("properties")) {
    for (const XMLElement* entry = list->FirstChildElement("property"); entry != nullptr;
         entry = entry->NextSiblingElement("property")) {
      const char* value = entry->Attribute("value");
      properties.emplace_back(attribute_of(*entry, "name"),
                              value != nullptr ? value : text_in(entry));
    }
  }
  return properties;
}

std::string repeat_suffix(int repeat) {
  return repeat == 0 ? "" : " (repeat " + std::to_string(repeat) + ")";
}

RankCase foreign_case(const XMLElement& testcase, std::string_view suite_name, int repeat) {
  Properties properties = properties_in(testcase);
  Attributes given = attributes_of(testcase, properties);
  if (const std::string suffix = repeat_suffix(repeat); given.name.ends_with(suffix))
    given.name.remove_suffix(suffix.size());
  RankCase entry{given.name.empty()
                     ? named_after(given.classname.empty() ? suite_name : given.classname)
                     : named(given.classname, given.name),
                 {.duration = seconds_in(given.time), .properties = std::move(properties)}};
  RankResult& result = entry.result;
  entry.info.file = given.file;
  entry.info.line = whole_number(given.line).value_or(0);

  bool has_failure = false;
  for (const XMLElement* child = testcase.FirstChildElement(); child != nullptr;
       child = child->NextSiblingElement()) {
    if (is_one_of(child->Name(), {"failure", "error"})) {
      has_failure = true;
      add_note(*child, "failed", result);
    } else if (is_one_of(child->Name(),
                         {"flakyFailure", "flakyError", "rerunFailure", "rerunError"})) {
      result.earlier.push_back({.outcome = Outcome::failed});
      add_note(*child, "failed", result.earlier.back());
    }
  }
  read_outcome(testcase, given, has_failure, result);

  if (result.outcome == Outcome::failed) {
    add_output(testcase, result);
    const bool is_alone = testcase.PreviousSiblingElement("testcase") == nullptr &&
                          testcase.NextSiblingElement("testcase") == nullptr;
    if (is_alone) add_output(*testcase.Parent()->ToElement(), result);
  }
  return entry;
}

RankCase failed_suite(std::string_view suite_name) {
  return {named_after(suite_name), {.outcome = Outcome::failed}};
}

RankCase suite_failure(const XMLElement& failure, std::string_view suite_name) {
  RankCase entry = failed_suite(suite_name);
  add_note(failure, "failed", entry.result);
  return entry;
}

RankCase own_case(const XMLElement& testcase) {
  RankCase entry{
      named(attribute_of(testcase, "classname"), attribute_of(testcase, "name")),
      {.outcome = Outcome::passed, .duration = seconds_in(attribute_of(testcase, "time"))}};
  RankResult& result = entry.result;
  for (const std::string_view kind : {"error", "failure", "skipped"}) {
    const XMLElement* element = testcase.FirstChildElement(kind.data());
    if (element == nullptr) continue;
    read_type(attribute_of(*element, "type"), result);
    // `type` can refine what the element says, but never turn it into a pass.
    const Outcome plain = kind == "skipped" ? Outcome::skipped : Outcome::failed;
    if (!is_bad(result.outcome)) result.outcome = plain;
    result.excused = result.excused && kind == "skipped";
    break;
  }
  return entry;
}

}  // namespace muster
