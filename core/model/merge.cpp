#include "core/model/merge.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/model/checklist.hpp"
#include "core/model/error.hpp"
#include "core/model/verdict.hpp"

namespace muster {
namespace {

/// Each rank gets a result for every case, file or no file, so a few small files that state a large
/// world could take all memory.
void check_absent_ranks(const RankReport& report, std::size_t cases, std::size_t absent,
                        int count) {
  constexpr std::size_t most_results = 2'000'000;
  if (absent * cases <= most_results) return;
  throw UsageError(report.origin + " is from a run of " + std::to_string(count) + " ranks, and " +
                   std::to_string(absent) + " of their files are missing; give one file per rank");
}

int count_ranks(const std::vector<RankReport>& reports, int expected_ranks) {
  int count = std::max(static_cast<int>(reports.size()), expected_ranks);
  for (const RankReport& report : reports) {
    if (report.rank.value_or(0) < 0) throw UsageError(report.origin + " states a negative rank");
    count = std::max({count, report.rank.value_or(report.named_rank.value_or(0)) + 1,
                      report.rank_count.value_or(0)});
  }
  return count;
}

/// Where each rank's report is in the list, if it has one.
std::vector<std::optional<int>> places_by_rank(const std::vector<RankReport>& reports, int count) {
  std::vector<std::optional<int>> places(count);
  std::vector<int> unseated;
  for (int place = 0; place < std::ssize(reports); ++place) {
    const RankReport& report = reports[place];
    if (!report.rank && !report.named_rank && !report.unreadable.empty()) {
      unseated.push_back(place);
      continue;
    }
    const int rank = report.rank.value_or(report.named_rank.value_or(place));
    if (const auto other = std::exchange(places[rank], place)) {
      throw UsageError(reports[*other].origin + " and " + report.origin +
                       " are both the report of rank " + std::to_string(rank) +
                       "; give one file per rank, all from one run");
    }
  }
  // A broken file cannot state its rank, so it takes what the others have left.
  for (const int place : unseated)
    (places[place] ? *std::find(places.begin(), places.end(), std::nullopt) : places[place]) =
        place;
  return places;
}

std::vector<Policy> binary_policies(const Policy& general, const std::vector<RankReport>& reports) {
  std::map<std::string, Policy> by_binary;
  for (const RankReport& report : reports) {
    for (const Policy& own : report.binary_policies)
      add_rules(own, by_binary.try_emplace(own.binary, general).first->second);
  }
  std::vector<Policy> policies;
  policies.reserve(by_binary.size());
  for (const auto& [binary, policy] : by_binary) policies.emplace_back(policy).binary = binary;
  return policies;
}

/// The ranks' cases side by side, in order of first appearance.
class Table {
 public:
  struct Row {
    CaseInfo info;
    std::vector<std::optional<RankResult>> ranks;
  };

  explicit Table(int rank_count) : rank_count_(rank_count) {}

  /// Ranks must come in ascending order.
  void add(int rank, const CaseInfo& info, RankResult&& result) {
    const CaseId& id = info.id;
    Namesakes& namesakes = namesakes_of(id);
    if (std::exchange(namesakes.last_rank, rank) != rank) namesakes.used = 0;
    if (namesakes.used == namesakes.rows.size()) {
      namesakes.rows.push_back(rows_.size());
      const int expected = std::min(id.world_size, rank_count_);
      rows_.push_back({info, std::vector<std::optional<RankResult>>(expected)});
      namesakes_by_row_.push_back(&namesakes);
    }
    const std::size_t place = namesakes.rows[namesakes.used++];
    next_row_ = place + 1;
    Row& row = rows_[place];
    if (row.info.rerun.empty()) row.info.rerun = info.rerun;
    // A result from outside the case's world is a mistake, but it may be a failure, so it counts.
    if (rank >= std::ssize(row.ranks)) row.ranks.resize(rank + 1);
    row.ranks[rank] = std::move(result);
  }

  std::vector<Row>& rows() { return rows_; }

 private:
  struct Namesakes {
    std::vector<std::size_t> rows;
    int last_rank = -1;
    std::size_t used = 0;  ///< by the last rank
  };

  struct Hash {
    std::size_t operator()(const CaseId& id) const {
      const std::hash<std::string> hash;
      return ((hash(id.name) * 31 + hash(id.binary)) * 31 + id.world_size) * 1021 + id.repeat;
    }
  };

  /// Ranks mostly list their cases in one order, and a look-up in a large index misses the cache.
  Namesakes& namesakes_of(const CaseId& id) {
    const bool is_next = next_row_ < rows_.size() && rows_[next_row_].info.id == id;
    return is_next ? *namesakes_by_row_[next_row_] : index_[id];
  }

  int rank_count_;
  std::unordered_map<CaseId, Namesakes, Hash> index_;
  std::vector<Row> rows_;
  std::vector<Namesakes*> namesakes_by_row_;
  std::size_t next_row_ = 0;
};

RankResult without_report() { return {.notes = {{.text = "left no readable report"}}}; }

/// A rank's number means little where it was only taken from a file's name or place.
void name_files_of_blamed_ranks(CaseResult& result, const std::vector<RankReport>& reports) {
  for (const int rank : result.blamed_ranks) {
    const RankReport& report = reports[rank];
    if (report.rank || report.origin.empty()) continue;
    if (result.ranks[rank]) {
      result.ranks[rank]->notes.push_back({.text = "reported it in " + report.origin});
    } else {
      result.cause += "\nit is not in " + report.origin;
    }
  }
}

}  // namespace

Report merge(std::vector<RankReport> reports, const Policy& policy, int expected_ranks) {
  Merger merger;
  for (RankReport& report : reports) merger.add(std::move(report));
  return std::move(merger).merge(policy, expected_ranks);
}

void Merger::add(RankReport report) {
  const auto before = entries_.empty() ? std::span<Entry>() : entries_.back();
  std::vector<Entry> entries;
  entries.reserve(report.cases.size());
  for (RankCase& one : std::exchange(report.cases, {})) {
    const std::size_t at = entries.size();
    const bool is_known = at < before.size() && infos_[before[at].info] == one.info;
    entries.push_back({is_known ? before[at].info : infos_.size(), std::move(one.result)});
    if (!is_known) infos_.push_back(std::move(one.info));
  }
  entries_.push_back(std::move(entries));
  reports_.push_back(std::move(report));
}

Report Merger::merge(const Policy& policy, int expected_ranks) && {
  const int rank_count = count_ranks(reports_, expected_ranks);
  for (std::size_t at = 0; at < reports_.size(); ++at)
    check_absent_ranks(reports_[at], entries_[at].size(), rank_count - reports_.size(), rank_count);
  std::vector<RankReport> reports;
  std::vector<std::vector<Entry>> entries;
  for (const auto place : places_by_rank(reports_, rank_count)) {
    reports.push_back(place ? std::move(reports_[*place])
                            : RankReport{.unreadable = "no file was given for it"});
    entries.push_back(place ? std::move(entries_[*place]) : std::vector<Entry>());
  }
  for (CaseInfo& info : infos_) {
    if (info.id.world_size <= 0) info.id.world_size = rank_count;
  }
  Policy rules = policy;
  for (const RankReport& one : reports) add_rules(one.policy, rules);
  const std::vector<Policy> own_rules = binary_policies(rules, reports);

  Report report;
  Table table(rank_count);
  std::vector<int> unreadable;
  Checklist expected;
  for (int rank = 0; rank < rank_count; ++rank) {
    const std::string subject = "report of rank " + std::to_string(rank);
    if (const RankReport& one = reports[rank]; !one.unreadable.empty()) {
      expected.expect(subject, "cannot read the " + subject + ": " +
                                   (one.origin.empty() ? "" : one.origin + ": ") + one.unreadable);
      unreadable.push_back(rank);
      continue;
    }
    expected.found(subject);
    // Moved out, so that one rank's memory is freed before the next is added.
    for (Entry& entry : std::exchange(entries[rank], {}))
      table.add(rank, infos_[entry.info], std::move(entry.result));
    for (auto& [suite, properties] : reports[rank].suite_properties) {
      std::vector<Properties>& ranks = report.suite_properties[suite];
      ranks.resize(rank_count);
      ranks[rank] = std::move(properties);
    }
  }
  infos_ = std::vector<CaseInfo>();

  report.cases.reserve(table.rows().size() + unreadable.size());
  for (Table::Row& row : table.rows()) {
    for (const int rank : unreadable) {
      if (rank < std::ssize(row.ranks)) row.ranks[rank] = without_report();
    }
    const Policy& own = policy_for(row.info.id.binary, rules, own_rules);
    report.cases.push_back(merge_case(std::move(row.info), std::move(row.ranks), own));
    name_files_of_blamed_ranks(report.cases.back(), reports);
    report.duration += report.cases.back().duration;
  }
  auto rank = unreadable.begin();
  for (const Gap& gap : expected.gaps())
    report.cases.emplace_back(entry_for(gap, rank_count)).blamed_ranks = {*rank++};
  report.expected = expected.subjects();
  judge(report, rules, own_rules);
  return report;
}

}  // namespace muster
