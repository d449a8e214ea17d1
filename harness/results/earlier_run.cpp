#include "harness/results/earlier_run.hpp"

#include <set>
#include <utility>

#include "core/model/verdict.hpp"
#include "harness/results/journal.hpp"
#include "harness/results/open_failures.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/results/run_folders.hpp"
#include "harness/results/unchecked_tests.hpp"

namespace muster {

namespace fs = std::filesystem;

EarlierRun read_earlier_run(const fs::path& folder) {
  const fs::path journal = folder / journal_name;
  std::error_code ignored;
  const bool is_aside = !fs::exists(journal, ignored) && fs::exists(withdrawn(journal), ignored);
  EarlierRun run{folder, replay_journal(is_aside ? withdrawn(journal) : journal)};
  run.report = run.state.report(run.state.rank_reports());
  std::vector<const CaseResult*> not_passed;
  std::set<CaseId> known;
  for (const CaseResult& result : run.report.cases) {
    const Policy& policy = run.state.policy_for(result.info.id.binary);
    if (!is_bad(result.outcome) && !is_forbidden(result, policy)) continue;
    if (failure_behind(result.info, run.state) != nullptr) continue;
    not_passed.push_back(&result);
    known.insert(result.info.id);
    run.to_rerun.push_back(result.info);
  }
  run.open_failures = open_failures_after(run.state, run.report, not_passed);
  for (const OpenFailure& failure : run.open_failures) {
    if (!known.contains(failure.info.id)) run.to_rerun.push_back(failure.info);
  }
  run.unchecked = unchecked_after(run.state, run.report);
  return run;
}

std::optional<EarlierRun> newest_run(const fs::path& root,
                                     const std::function<bool(const EarlierRun&)>& fits) {
  std::set<std::pair<fs::file_time_type, fs::path>, std::greater<>> runs;
  std::error_code no_root;
  for (const auto& entry : fs::directory_iterator(root, no_root)) {
    std::error_code no_journal;
    const fs::file_time_type time = fs::last_write_time(entry.path() / journal_name, no_journal);
    if (!no_journal) runs.emplace(time, entry.path());
  }
  for (const auto& [time, folder] : runs) {
    if (EarlierRun run = read_earlier_run(folder); fits(run)) return run;
  }
  return std::nullopt;
}

}  // namespace muster
