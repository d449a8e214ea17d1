#include "reporters/junit/reader.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <iterator>
#include <new>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/os/descriptor.hpp"
#include "core/text/phrases.hpp"
#include "reporters/junit/case.hpp"
#include "reporters/junit/properties.hpp"
#include "reporters/junit/values.hpp"
#include "reporters/junit/xml_reader.hpp"

namespace muster {
namespace {

using tinyxml2::XMLElement;

void keep_foreign(const Properties& properties, std::string_view suite, RankReport& report) {
  for (const auto& property : properties) {
    if (property.first.starts_with("muster.")) continue;
    report.suite_properties[std::string(suite)].push_back(property);
  }
}

/// What an element inherits from the suites around it.
struct Scope {
  int depth = 1;
  std::string_view suite_name;
  CaseId id;
  bool is_pytests = false;
};

/// Adds a failed entry if a suite's totals count failures that none of its cases shows. Surefire
/// counts the failed attempts of a flaky test there too.
void check_declared_failures(const XMLElement& suite, std::size_t first_case,
                             std::vector<RankCase>& cases) {
  long long unexplained = 0;
  for (const char* total : {"failures", "errors"})
    unexplained += whole_number(trim(attribute_of(suite, total))).value_or(0);
  if (unexplained == 0) return;
  for (const RankCase& one : std::span(cases).subspan(first_case)) {
    if (is_bad(one.result.outcome)) return;
    unexplained -= std::ssize(one.result.earlier);
  }
  if (unexplained <= 0) return;
  cases.push_back(failed_suite(attribute_of(suite, "name")));
  cases.back().result.notes = {{.text = "has a suite that declares " +
                                        counted(unexplained, "failure") +
                                        ", which none of its cases shows"}};
}

/// pytest writes a test twice in a row if it fails and then errs in its tear-down. It also writes
/// each attempt that a plugin has run again, as a pass.
void fold_pytests_namesakes(std::size_t first_case, std::vector<RankCase>& cases) {
  std::size_t kept = first_case;
  for (RankCase& one : std::span(cases).subspan(first_case)) {
    if (kept == first_case || cases[kept - 1].info.id != one.info.id) {
      if (&one != &cases[kept]) cases[kept] = std::move(one);
      ++kept;
      continue;
    }
    RankResult& first = cases[kept - 1].result;
    if (is_bad(first.outcome) || first.outcome == Outcome::skipped) {
      if (!is_bad(first.outcome)) first.outcome = one.result.outcome;
      first.notes.insert(first.notes.end(), one.result.notes.begin(), one.result.notes.end());
      continue;
    }
    one.result.earlier = std::move(first.earlier);
    one.result.earlier.push_back({.outcome = Outcome::failed, .notes = {{.text = "ran it again"}}});
    if (one.result.outcome == Outcome::passed) one.result.outcome = Outcome::flaky;
    first = std::move(one.result);
  }
  cases.resize(kept);
}

/// Looks everywhere, since a case in an unexpected place may be the one that failed.
void read_children(const XMLElement& parent, Scope scope, RankReport& report) {
  if (++scope.depth > max_junit_depth) refuse_depth();
  const std::string_view parent_name = parent.Name();
  Properties properties;
  const bool is_suite = parent_name == "testsuite" || parent_name == "testsuites";
  const std::size_t first_case = report.cases.size();
  if (is_suite) {
    scope.suite_name = attribute_of(parent, "name");
    scope.is_pytests =
        scope.is_pytests || scope.suite_name == "pytest" || scope.suite_name == "pytest tests";
    properties = properties_in(parent);
  }
  const bool is_own = read_properties(properties, report, scope.id);
  keep_foreign(properties, scope.suite_name, report);

  std::vector<RankCase> own_cases;
  const auto add = [&](std::vector<RankCase>& cases, RankCase&& entry) {
    entry.info.id.binary = scope.id.binary;
    entry.info.id.world_size = scope.id.world_size;
    entry.info.id.repeat = scope.id.repeat;
    cases.push_back(std::move(entry));
  };
  for (const XMLElement* child = parent.FirstChildElement(); child != nullptr;
       child = child->NextSiblingElement()) {
    const std::string_view name = child->Name();
    if (name == "testcase" && is_own) {
      add(own_cases, own_case(*child));
    } else if (name == "testcase") {
      add(report.cases, foreign_case(*child, scope.suite_name, scope.id.repeat));
    } else if ((name == "failure" || name == "error") && parent_name != "testcase") {
      add(report.cases, suite_failure(*child, scope.suite_name));
    }
    if (child->FirstChildElement() != nullptr || name.starts_with("testsuite"))
      read_children(*child, scope, report);
  }
  if (is_own) read_case_properties(properties, own_cases);
  std::move(own_cases.begin(), own_cases.end(), std::back_inserter(report.cases));
  if (is_suite && !is_own && scope.is_pytests) fold_pytests_namesakes(first_case, report.cases);
  if (is_suite) check_declared_failures(parent, first_case, report.cases);
}

/// An estimate to reserve room by, so that the cases of a large file are not moved repeatedly.
std::size_t likely_cases(std::string_view bytes) {
  constexpr std::string_view tag = "<testcase ";
  std::size_t count = 0;
  for (auto at = bytes.find(tag); at != std::string_view::npos; at = bytes.find(tag, at + 1)) {
    ++count;
  }
  return count;
}

void read_document(std::string bytes, RankReport& report) {
  if (bytes.size() > max_junit_bytes) {
    throw BadJunit("it is larger than the limit of " + std::to_string(max_junit_bytes >> 20) +
                   " MiB");
  }
  const std::size_t expected = likely_cases(bytes);
  tinyxml2::XMLDocument document;
  const XMLElement& root = parse_xml(std::move(bytes), document);
  const std::string name = root.Name();
  if (name != "testsuites" && name != "testsuite") {
    throw BadJunit("it is not JUnit: its root is <" + name + ">, not <testsuites> or <testsuite>");
  }
  report.cases.reserve(expected);
  read_children(root, {}, report);
}

template <typename Source>
RankReport read_from(Source source) {
  RankReport report;
  try {
    read_document(source(), report);
  } catch (const std::runtime_error& error) {  // BadJunit, BadEncoding or a failed read
    report.unreadable = error.what();
  } catch (const std::bad_alloc&) {
    report.unreadable = "there is not enough memory for it";
  }
  if (!report.unreadable.empty()) report.cases.clear();
  return report;
}

}  // namespace

RankReport read_junit(const std::filesystem::path& file) {
  RankReport report = read_from([&] { return read_file(file, max_junit_bytes); });
  report.origin = file.string();
  return report;
}

RankReport parse_junit(std::string bytes) {
  return read_from([&] { return std::move(bytes); });
}

}  // namespace muster
