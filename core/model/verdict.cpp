#include "core/model/verdict.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

/// One problem, however many cases have it.
std::string forbidden(std::string_view flag, std::string_view noun,
                      const std::vector<const CaseResult*>& cases) {
  constexpr std::size_t max_names = 5;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(cases.size(), max_names); ++i) {
    names.push_back(cases[i]->info.id.name);
  }
  std::string text = std::string(flag) + " forbids " + counted(std::ssize(cases), noun) + ": ";
  text += join(names, ", ");
  if (cases.size() > max_names)
    text += " and " + std::to_string(cases.size() - max_names) + " more";
  return text;
}

}  // namespace

std::size_t count_of(Outcome outcome, const std::vector<CaseResult>& cases) {
  return std::count_if(cases.begin(), cases.end(),
                       [&](const CaseResult& result) { return result.outcome == outcome; });
}

bool is_failure(const CaseResult& result) {
  return is_bad(result.outcome) && !(result.outcome == Outcome::not_run && result.excused);
}

void judge(Report& report, const Policy& policy) {
  const std::vector<Filter> allowed(policy.allow_skip.begin(), policy.allow_skip.end());
  const auto may_skip = [&](const CaseResult& result) {
    return !policy.fail_on_skip || result.excused ||
           std::any_of(allowed.begin(), allowed.end(),
                       [&](const Filter& filter) { return filter.matches(result.info.id.name); });
  };

  std::vector<const CaseResult*> skips;
  std::vector<const CaseResult*> flakes;
  for (const CaseResult& result : report.cases) {
    if (result.outcome == Outcome::skipped && !may_skip(result)) skips.push_back(&result);
    if (result.outcome == Outcome::flaky && policy.fail_on_flaky) flakes.push_back(&result);
  }
  if (!skips.empty()) report.problems.push_back(forbidden("--fail-on-skip", "skipped test", skips));
  if (!flakes.empty()) {
    report.problems.push_back(forbidden("--fail-on-flaky", "flaky test", flakes));
  }

  const std::vector<CaseResult>& cases = report.cases;
  if (!skips.empty() || !flakes.empty() || std::any_of(cases.begin(), cases.end(), is_failure)) {
    report.verdict = Verdict::failed;
  } else if (cases.empty()) {
    report.verdict = Verdict::empty;
  } else if (count_of(Outcome::passed, cases) + count_of(Outcome::flaky, cases) == 0) {
    report.verdict = Verdict::skipped;
  } else {
    report.verdict = Verdict::passed;
  }
}

}  // namespace muster
