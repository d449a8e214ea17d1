#include "harness/results/journal.hpp"

#include <sstream>
#include <utility>

#include "core/model/error.hpp"
#include "harness/results/run_state.hpp"
#include "tests/fuzz/reports.hpp"
#include "tests/fuzz/targets.hpp"

namespace muster::fuzz {

bool journal(std::string_view bytes) {
  std::istringstream lines{std::string(bytes)};
  RunState state;
  bool closed = false;
  try {
    read_journal(lines, "journal", [&](Record record) {
      closed = closed || std::holds_alternative<record::Closed>(record);
      state.apply(std::move(record));
    });
  } catch (const UsageError& error) {
    require(std::string_view(error.what()).starts_with("journal"), "a refusal names the file");
    return false;
  }
  if (state.opened().manifest.ranks > most_ranks) return true;

  const std::vector<RankReport> ranks = state.rank_reports();
  const Report report = state.report(ranks);
  require(report.cases.size() >= state.size(), "every planned test is reported");
  require(closed || state.exit_code(report) != 0, "a run that was cut short is not green");
  require(state.exit_code(report) != 0 || report.verdict == Verdict::passed ||
              report.verdict == Verdict::empty,
          "only a pass or an empty shard exits 0");
  check_reports(report, state.opened().strict_junit);
  check_rank_files(ranks, state.opened().strict_junit);
  return true;
}

}  // namespace muster::fuzz
