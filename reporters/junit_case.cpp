#include "reporters/junit_case.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "core/text/phrases.hpp"
#include "reporters/junit_properties.hpp"
#include "reporters/junit_values.hpp"

namespace muster {
namespace {

using tinyxml2::XMLElement;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Text and CDATA come in several pieces where a message holds "]]>".
std::string text_in(const XMLElement* element) {
  std::string text;
  if (element == nullptr) return text;
  for (const auto* node = element->FirstChild(); node != nullptr; node = node->NextSibling()) {
    if (node->ToText() != nullptr) text += node->Value();
  }
  return std::string(trim(text));
}

/// Tools put the story in the attribute, in the text, or a summary in one and details in the other.
std::string story_in(const XMLElement& element) {
  const std::string message(trim(attribute_of(element, "message")));
  std::string body = text_in(&element);
  if (body.empty()) body = text_in(element.FirstChildElement("stackTrace"));
  if (body.find(message) != std::string::npos) return body;
  return body.empty() ? message : message + "\n" + body;
}

/// Tells GoogleTest's "a.cc:7" from a sentence that ends in a colon and a number.
bool looks_like_a_file(const std::string& text) {
  const auto holds = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  return holds(".") && !holds(": ") && !holds(" at ");
}

void add_note(const XMLElement& element, std::string_view verb, RankResult& result) {
  constexpr std::string_view nowhere = "unknown file\n";
  std::string story = story_in(element);
  if (story.starts_with(nowhere)) story.erase(0, nowhere.size());
  const std::string_view file = attribute_of(element, "file");
  const std::optional<Note> located = located_note(story);
  if (!file.empty()) {
    const int line = whole_number(attribute_of(element, "line")).value_or(0);
    result.notes.push_back({std::string(file), line, std::move(story)});
  } else if (located && looks_like_a_file(located->file)) {
    result.notes.push_back(*located);
  } else if (!story.empty()) {
    result.notes.push_back({.text = std::string(verb) + ": " + story});
  }
}

/// CTest and Bazel say what went wrong only in the output.
void add_output(const XMLElement& holder, RankResult& result) {
  for (const char* stream : {"system-out", "system-err"}) {
    const std::string output = text_in(holder.FirstChildElement(stream));
    if (!output.empty()) result.notes.push_back({.text = "printed:\n" + output});
  }
}

/// GoogleTest calls a test completed even if a global environment kept it from starting. All that
/// shows it is a start time of zero, in local time.
bool never_started(const XMLElement& testcase) {
  const std::string_view day = attribute_of(testcase, "timestamp").substr(0, 10);
  return is_one_of(day, {"1970-01-01", "1969-12-31"}) &&
         attribute_of(testcase, "result") == "completed";
}

/// CTest fails on these, and yet writes them as skips.
bool could_not_start(const XMLElement& skipped) {
  return is_one_of(attribute_of(skipped, "message"),
                   {"Unable to find executable", "Required Files Missing",
                    "Fixture dependency failed", "Failed to change working directory"});
}

void read_outcome(const XMLElement& testcase, bool has_failure, RankResult& result) {
  const std::string_view status = attribute_of(testcase, "status");
  const std::string_view ending = attribute_of(testcase, "result");
  const XMLElement* skipped = testcase.FirstChildElement("skipped");
  if (has_failure || is_one_of(status, {"fail", "failed", "failure", "error", "errored"})) {
    result.outcome = Outcome::failed;
  } else if (status == "disabled" || ending == "suppressed" ||
             (status == "notrun" && skipped == nullptr && ending != "skipped")) {
    result.outcome = Outcome::skipped;
    result.excused = true;
    result.cause = "disabled";
  } else if (skipped != nullptr) {
    const bool not_run = status == "notrun" && could_not_start(*skipped);
    result.outcome = not_run ? Outcome::not_run : Outcome::skipped;
    add_note(*skipped, not_run ? "did not run it" : "skipped", result);
  } else if (ending == "skipped" || status == "skipped") {
    result.outcome = Outcome::skipped;
  } else if (never_started(testcase)) {
    result.outcome = Outcome::skipped;
    result.cause = "never started: a global environment skipped or failed";
  } else {
    result.outcome = result.earlier.empty() ? Outcome::passed : Outcome::flaky;
  }
}

/// Old versions of GoogleTest wrote RecordProperty values as attributes.
void add_other_attributes(const XMLElement& testcase, Properties& properties) {
  for (const auto* entry = testcase.FirstAttribute(); entry != nullptr; entry = entry->Next()) {
    if (!is_one_of(entry->Name(), {"name", "classname", "time", "file", "line", "status", "result",
                                   "timestamp", "duration", "assertions", "class"})) {
      properties.emplace_back(entry->Name(), entry->Value());
    }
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

std::string_view attribute_of(const XMLElement& element, const char* name) {
  const char* value = element.Attribute(name);
  return value == nullptr ? "" : value;
}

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

RankCase foreign_case(const XMLElement& testcase, std::string_view suite_name) {
  const std::string_view classname = attribute_of(testcase, "classname");
  const std::string_view name = attribute_of(testcase, "name");
  RankCase entry{name.empty() ? named_after(classname.empty() ? suite_name : classname)
                              : named(classname, name)};
  entry.info.file = attribute_of(testcase, "file");
  entry.info.line = whole_number(attribute_of(testcase, "line")).value_or(0);

  RankResult& result = entry.result;
  result.duration = seconds_in(attribute_of(testcase, "time"));
  result.properties = properties_in(testcase);
  add_other_attributes(testcase, result.properties);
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
  read_outcome(testcase, has_failure, result);

  if (result.outcome == Outcome::failed) {
    add_output(testcase, result);
    const bool is_alone = testcase.PreviousSiblingElement("testcase") == nullptr &&
                          testcase.NextSiblingElement("testcase") == nullptr;
    if (is_alone) add_output(*testcase.Parent()->ToElement(), result);
  }
  return entry;
}

RankCase suite_failure(const XMLElement& failure, std::string_view suite_name) {
  RankCase entry{named_after(suite_name), {.outcome = Outcome::failed}};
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
    break;
  }
  return entry;
}

}  // namespace muster
