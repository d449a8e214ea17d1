#include "harness/run/journal.hpp"

#include <sstream>
#include <utility>

#include "core/model/error.hpp"
#include "harness/run/ledger.hpp"
#include "tests/fuzz/reports.hpp"
#include "tests/fuzz/targets.hpp"

namespace muster::fuzz {

bool journal(std::string_view bytes) {
  std::istringstream lines{std::string(bytes)};
  Ledger ledger;
  bool closed = false;
  try {
    read_journal(lines, "journal", [&](Record record) {
      closed = closed || std::holds_alternative<record::Closed>(record);
      ledger.apply(std::move(record));
    });
  } catch (const UsageError& error) {
    require(std::string_view(error.what()).starts_with("journal"), "a refusal names the file");
    return false;
  }
  if (ledger.opened().manifest.ranks > most_ranks) return true;

  const std::vector<RankReport> ranks = ledger.rank_reports();
  const Report report = ledger.report(ranks);
  require(report.cases.size() >= ledger.size(), "every planned test is reported");
  require(closed || ledger.exit_code(report) != 0, "a run that was cut short is not green");
  require(ledger.exit_code(report) != 0 || report.verdict == Verdict::passed ||
              report.verdict == Verdict::empty,
          "only a pass or an empty shard exits 0");
  check_reports(report, ledger.opened().strict_junit);
  check_rank_files(ranks, ledger.opened().strict_junit);
  return true;
}

}  // namespace muster::fuzz
