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

bool is_quarantined_failure(const CaseResult& result) {
  return !result.info.quarantined_until.empty() && is_bad(result.outcome) &&
         result.outcome != Outcome::not_run;
}

bool is_failure(const CaseResult& result) {
  return is_bad(result.outcome) && !(result.outcome == Outcome::not_run && result.excused) &&
         !is_quarantined_failure(result);
}

const Policy& policy_for(const std::string& binary, const Policy& general,
                         const std::vector<Policy>& of_binaries) {
  const auto own = std::find_if(of_binaries.begin(), of_binaries.end(),
                                [&](const Policy& one) { return one.binary == binary; });
  return own == of_binaries.end() ? general : *own;
}

void add_rules(const Policy& more, Policy& policy) {
  policy.fail_on_skip |= more.fail_on_skip;
  policy.allow_partial_skips |= more.allow_partial_skips;
  policy.fail_on_flaky |= more.fail_on_flaky;
  std::vector<std::string>& allowed = policy.allow_skip;
  for (const std::string& filter : more.allow_skip) {
    if (std::count(allowed.begin(), allowed.end(), filter) == 0) allowed.push_back(filter);
  }
}

bool is_forbidden(const CaseResult& result, const Policy& policy) {
  if (result.outcome == Outcome::flaky)
    return policy.fail_on_flaky && result.info.quarantined_until.empty();
  const auto allows = [&](const std::string& text) {
    return Filter(text).matches(result.info.id.name);
  };
  return result.outcome == Outcome::skipped && policy.fail_on_skip && !result.excused &&
         std::none_of(policy.allow_skip.begin(), policy.allow_skip.end(), allows);
}

void judge(Report& report, const Policy& general, const std::vector<Policy>& of_binaries) {
  std::vector<const CaseResult*> skips;
  std::vector<const CaseResult*> flakes;
  for (const CaseResult& result : report.cases) {
    if (is_forbidden(result, policy_for(result.info.id.binary, general, of_binaries)))
      (result.outcome == Outcome::skipped ? skips : flakes).push_back(&result);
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
  } else if (count_of(Outcome::skipped, cases) + count_of(Outcome::not_run, cases) ==
             cases.size()) {
    report.verdict = Verdict::skipped;
  } else {
    report.verdict = Verdict::passed;
  }
}

}  // namespace muster
