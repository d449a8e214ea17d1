#include "harness/results/unchecked_tests.hpp"

#include <set>
#include <string>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

/// Such a run has made up by itself for any group that was ended.
bool is_green(const RunState& run, const Report& report) {
  return run.is_complete() && report.verdict != Verdict::failed;
}

}  // namespace

void UncheckedTests::drop_checked(const RunState& run, const Report& report) {
  const record::Opened& opened = run.opened();
  std::set<std::string> binaries;
  for (const CaseResult& result : report.cases) {
    binaries.insert(result.info.id.binary);
    if (result.outcome != Outcome::not_run) tests_.erase(result.info.id);
  }
  if (!is_green(run, report)) return;
  for (const CaseId& id : opened.rechecked) tests_.erase(id);
  if (!opened.manifest.rerun_of.empty()) return;
  // Those that it would have run are gone.
  std::erase_if(tests_, [&](const auto& one) {
    return binaries.contains(one.first.binary) && covers(opened.selection, one.second.selection);
  });
}

void UncheckedTests::add(const RunState& run, const Report& report) {
  for (const CaseInfo& info : run.opened().unchecked) tests_.try_emplace(info.id, Test{info});
  drop_checked(run, report);
  if (is_green(run, report)) return;
  std::map<std::size_t, int> last_groups;
  for (const record::Began& began : run.beginnings())
    last_groups[began.attempt.case_index] = began.group;
  for (const auto& [index, group] : last_groups) {
    // Format 1 does not number groups.
    if (group == 0 || run.is_checked(group)) continue;
    const CaseResult result = run.result(index);
    // A skipped test has run in part, or whole if it failed as expected.
    if (!is_bad(result.outcome)) tests_[result.info.id] = {result.info, run.opened().selection};
  }
}

std::vector<CaseInfo> UncheckedTests::tests() const {
  std::vector<CaseInfo> infos;
  infos.reserve(tests_.size());
  for (const auto& [id, test] : tests_) infos.push_back(test.info);
  return infos;
}

std::vector<Gap> UncheckedTests::gaps() const {
  std::map<std::string, std::vector<std::string>> names;
  for (const auto& [id, test] : tests_) names[id.binary].push_back(id.name);
  std::vector<Gap> gaps;
  gaps.reserve(names.size());
  for (const auto& [binary, own] : names) {
    gaps.push_back({"(tear-down after " + own.front() + ")",
                    counted(std::ssize(own), "test") +
                        " ran in processes that were ended before their tear-down and exit, "
                        "and no later run has checked those. Run the tests again",
                    binary});
  }
  return gaps;
}

std::vector<CaseInfo> unchecked_after(const RunState& run, const Report& report) {
  UncheckedTests unchecked;
  unchecked.add(run, report);
  return unchecked.tests();
}

}  // namespace muster
