#include "reporters/markdown/summary.hpp"

#include <algorithm>
#include <cstddef>
#include <unordered_map>
#include <vector>

#include "core/model/verdict.hpp"
#include "core/text/phrases.hpp"
#include "reporters/markdown/measurements.hpp"
#include "reporters/markdown/text.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/overview.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using markdown::add_entries;
using markdown::literal;
using markdown::max_entries;

std::string name_in(const CaseResult& result) {
  const std::string name = printable_line(result.info.id.name, 300);
  return name.empty() || name.find('`') != std::string::npos ? literal(name) : "`" + name + "`";
}

/// Indented rather than fenced, so that no text can end it.
std::string block(const std::string& text) {
  return "    " + hanging(std::string(trim(text)), "    ") + "\n\n";
}

std::string names_in(const Cases& cases, std::size_t first, std::size_t most) {
  std::vector<std::string> names;
  for (std::size_t i = first; i < cases.size() && names.size() < most; ++i) {
    names.push_back(name_in(*cases[i]));
  }
  const std::size_t rest = cases.size() - first - names.size();
  return join(names, ", ") + (rest > 0 ? " and " + std::to_string(rest) + " more" : "");
}

void add_one_by_one(const std::string& title, const Cases& cases, const CaseSections& sections,
                    std::string& page) {
  if (cases.empty()) return;
  page += "## " + title + "\n\n";
  const std::size_t shown = add_entries(cases, page, [&](const CaseResult* result) {
    return "### " + name_in(*result) + " (" + sections.about(*result) +
           "): " + in_words(result->outcome) + "\n\n" + block(printable(case_message(*result)));
  });
  if (shown < cases.size()) {
    page += "See result.json for " + names_in(cases, shown, max_entries) + ".\n\n";
  }
}

void add_by_reason(const std::string& title, const Cases& cases, std::string& page) {
  if (cases.empty()) return;
  struct Group {
    std::string reason;
    Cases cases;
  };
  std::vector<Group> groups;
  std::unordered_map<std::string, std::size_t> places;
  for (const CaseResult* result : cases) {
    const auto [place, is_new] = places.try_emplace(reason_of(*result), groups.size());
    if (is_new) groups.push_back({place->first});
    groups[place->second].cases.push_back(result);
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Group& a, const Group& b) { return a.cases.size() > b.cases.size(); });

  page += "## " + title + "\n\n";
  const std::size_t shown = add_entries(groups, page, [](const Group& group) {
    return counted(std::ssize(group.cases), "test") + ": " + names_in(group.cases, 0, 10) + "\n\n" +
           block(printable(group.reason, max_line_bytes));
  });
  if (shown < groups.size()) {
    page += "See result.json for " + counted(std::ssize(groups) - shown, "more reason") + ".\n\n";
  }
}

void add_totals(const Report& report, std::string& page) {
  page += "## Totals\n\n| Outcome | Tests |\n|---|--:|\n";
  for (const Outcome outcome : all_outcomes) {
    const std::size_t count = count_of(outcome, report.cases);
    if (count > 0) page += "| " + in_words(outcome) + " | " + std::to_string(count) + " |\n";
  }
  page += "| all | " + std::to_string(report.cases.size()) + " |\n";
}

}  // namespace

std::string summary_markdown(const Report& report, const std::vector<Table>& tables) {
  std::string page = "# muster: " + std::string(name_of(report.verdict)) + "\n\n";
  page += totals_of(report) + ", in " + in_seconds(report.duration) + ".\n\n";
  const std::string setting = setting_of(report.manifest);
  if (!setting.empty()) page += "Run with " + literal(setting) + ".\n\n";
  if (!report.problems.empty()) {
    page += "## Problems\n\n" + block(printable(join(report.problems, "\n")));
  }

  const CaseSections sections(report);
  add_one_by_one("Failures", sections.failed, sections, page);
  add_by_reason("Not run", sections.not_run, page);
  add_one_by_one("Flaky", sections.flaky, sections, page);
  add_one_by_one("Quarantined", sections.quarantined, sections, page);
  page += measurements_markdown(report);
  add_by_reason("Skipped", sections.skipped, page);
  add_totals(report, page);
  for (const Table& table : tables) page += table_markdown(table);
  return page;
}

std::string headline_markdown(const Report& report) {
  constexpr std::size_t max_suites = 3;
  std::vector<std::string> suites;
  for (const CaseResult& result : report.cases) {
    const CaseInfo& info = result.info;
    std::string suite =
        literal(printable_line(info.suite.empty() ? info.id.name : info.suite, 100));
    if (std::count(suites.begin(), suites.end(), suite) > 0) continue;
    suites.push_back(suites.size() < max_suites ? std::move(suite) : "...");
    if (suites.size() > max_suites) break;
  }
  return "**muster: " + std::string(name_of(report.verdict)) + "** " +
         (suites.empty() ? "" : "(" + join(suites, ", ") + ") ") + totals_of(report) + ", in " +
         in_seconds(report.duration) + ".\n";
}

}  // namespace muster
