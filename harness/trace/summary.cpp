#include "harness/trace/summary.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/stats/summary.hpp"

namespace muster::tracing {
namespace {

using Unit = Table::Unit;
using Durations = std::vector<double>;

double in_seconds(double nanoseconds) { return nanoseconds / 1e9; }

double sum(const Durations& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// What one rank did in all instances of a range, or overall. Times are in nanoseconds.
struct Tally {
  void add(const Operations& operations) {
    const Activity activity = activity_of(operations);
    ++instances;
    span += static_cast<double>(activity.end - activity.start);
    overlap += activity.overlap();
    idle += static_cast<double>(activity.idle());
    for (const Operation* one : operations) {
      const auto time = static_cast<double>(one->end - one->start);
      if (one->is_kernel()) kernels[one->name].push_back(time);
      (one->is_kernel() ? kernel_count : copies) += 1;
      (one->is_kernel() ? kernel_time : copy_time) += time;
      if (!one->is_kernel()) copied += static_cast<double>(one->bytes);
    }
  }

  std::vector<Table::Cell> after(std::vector<Table::Cell> cells) const {
    cells.insert(cells.end(), {kernel_count, in_seconds(kernel_time), copies, in_seconds(copy_time),
                               copied, in_seconds(span), in_seconds(overlap), in_seconds(idle)});
    return cells;
  }

  static std::vector<Table::Column> columns_after(std::vector<Table::Column> columns) {
    columns.insert(columns.end(), {{"kernels", Unit::number},
                                   {"kernel_time", Unit::seconds},
                                   {"copies", Unit::number},
                                   {"copy_time", Unit::seconds},
                                   {"copied", Unit::bytes},
                                   {"span", Unit::seconds},
                                   {"overlap", Unit::seconds},
                                   {"idle", Unit::seconds}});
    return columns;
  }

  std::map<Name, Durations> kernels;
  double instances = 0, kernel_count = 0, kernel_time = 0, copies = 0, copy_time = 0, copied = 0;
  double span = 0, overlap = 0, idle = 0;
};

/// By range, then rank. The range without a name is all that a rank did.
using Tallies = std::map<std::string, std::map<int, Tally>>;

/// A rank's processes add up while they live. One is taken to end with its last record.
double peak_memory(const Timelines& timelines, int rank) {
  std::vector<std::pair<Nanoseconds, double>> changes;
  for (const Timeline& timeline : timelines) {
    if (timeline.rank != rank || timeline.memory.empty()) continue;
    Nanoseconds end = timeline.memory.back().time;
    for (const Operation& one : timeline.operations) end = std::max(end, one.end);
    double held = 0;
    for (const MemoryChange& change : timeline.memory)
      held += changes.emplace_back(change.time, change.bytes).second;
    changes.emplace_back(end, -held);
  }
  std::stable_sort(changes.begin(), changes.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  double in_use = 0;
  double peak = NAN;
  for (const auto& [time, bytes] : changes) peak = std::fmax(peak, in_use += bytes);
  return peak;
}

/// The work of each set of a rank's processes that ran side by side. The time between one group
/// and the next is not idle time.
std::vector<Operations> stretches_of(const Timelines& timelines, int rank) {
  std::vector<std::pair<Activity, Operations>> processes;
  for (const Timeline& timeline : timelines) {
    if (timeline.rank != rank) continue;
    Operations all;
    for (const Operation& one : timeline.operations) all.push_back(&one);
    processes.emplace_back(activity_of(all), all);
  }
  std::sort(processes.begin(), processes.end(),
            [](const auto& a, const auto& b) { return a.first.start < b.first.start; });
  std::vector<Operations> stretches;
  Nanoseconds end = INT64_MIN;
  for (const auto& [activity, operations] : processes) {
    if (activity.start >= end) stretches.emplace_back();
    stretches.back().insert(stretches.back().end(), operations.begin(), operations.end());
    end = std::max(end, activity.end);
  }
  return stretches;
}

Table ranks_table(const std::map<int, Tally>& ranks, const Timelines& timelines) {
  Table table{"ranks", "GPU work by rank",
              "The span runs from the first operation's start to the last one's end. Overlap is "
              "the time saved by running side by side, and in idle time nothing ran. Memsets count "
              "as copies.",
              Tally::columns_after({{"rank", Unit::number}})};
  table.columns.push_back({"peak_memory", Unit::bytes});
  for (const auto& [rank, tally] : ranks)
    table.rows.emplace_back(tally.after({number_cell(rank)}))
        .emplace_back(peak_memory(timelines, rank));
  return table;
}

Table kernels_table(const std::map<int, Tally>& ranks) {
  Table table{"kernels",
              "Kernels across ranks",
              "The least and the most are of one rank's total.",
              {{"kernel"},
               {"calls", Unit::number},
               {"total", Unit::seconds},
               {"share", Unit::percent},
               {"median", Unit::seconds},
               {"least", Unit::seconds},
               {"most", Unit::seconds},
               {"slowest_rank", Unit::number}}};
  std::map<std::string, Durations> all;
  double whole = 0;
  for (const auto& [rank, tally] : ranks) {
    whole += tally.kernel_time;
    for (const auto& [name, times] : tally.kernels) {
      Durations& everyones = all[name.text()];
      everyones.insert(everyones.end(), times.begin(), times.end());
    }
  }
  for (const auto& [name, times] : all) {
    std::vector<std::pair<double, int>> totals;
    for (const auto& [rank, tally] : ranks) {
      const auto own = tally.kernels.find(Name(name));
      totals.emplace_back(own == tally.kernels.end() ? 0 : sum(own->second), rank);
    }
    const auto [least, most] = std::minmax_element(totals.begin(), totals.end());
    table.rows.push_back({name, number_cell(times.size()), in_seconds(sum(times)),
                          100 * sum(times) / whole, in_seconds(stats::summarise(times).median),
                          in_seconds(least->first), in_seconds(most->first),
                          number_cell(most->second)});
  }
  std::stable_sort(table.rows.begin(), table.rows.end(),
                   [](const auto& a, const auto& b) { return b[2] < a[2]; });
  return table;
}

Table ranges_table(const Tallies& tallies) {
  Table table{
      "ranges", "NVTX ranges",
      "Each has the work that was queued inside it, summed over its instances. "
      "profile-details.csv has each one's kernels.",
      Tally::columns_after({{"range"}, {"rank", Unit::number}, {"instances", Unit::number}})};
  for (const auto& [path, ranks] : tallies) {
    for (const auto& [rank, tally] : ranks) {
      if (!path.empty())
        table.rows.push_back(tally.after({path, number_cell(rank), tally.instances}));
    }
  }
  if (table.rows.empty()) table.note = "No GPU work was queued inside a range.";
  return table;
}

Table details_table(const Tallies& tallies) {
  Table table{.name = "details",
              .columns = {{"range"},
                          {"rank", Unit::number},
                          {"kernel"},
                          {"calls", Unit::number},
                          {"total", Unit::seconds},
                          {"median", Unit::seconds},
                          {"shortest", Unit::seconds},
                          {"longest", Unit::seconds}}};
  for (const auto& [path, ranks] : tallies) {
    for (const auto& [rank, tally] : ranks) {
      const auto first = std::ssize(table.rows);
      for (const auto& [name, times] : tally.kernels) {
        const auto [shortest, longest] = std::minmax_element(times.begin(), times.end());
        table.rows.push_back({path, number_cell(rank), name.text(), number_cell(times.size()),
                              in_seconds(sum(times)), in_seconds(stats::summarise(times).median),
                              in_seconds(*shortest), in_seconds(*longest)});
      }
      std::sort(table.rows.begin() + first, table.rows.end(),
                [](const auto& a, const auto& b) { return a[2] < b[2]; });
    }
  }
  return table;
}

}  // namespace

Activity activity_of(Operations operations) {
  if (operations.empty()) return {};
  std::sort(operations.begin(), operations.end(),
            [](const Operation* a, const Operation* b) { return a->start < b->start; });
  Activity all{operations.front()->start, operations.front()->start};
  for (const Operation* one : operations) {
    all.total += static_cast<double>(one->end - one->start);
    all.busy += std::max<Nanoseconds>(one->end - std::max(one->start, all.end), 0);
    all.end = std::max(all.end, one->end);
  }
  return all;
}

std::vector<Operations> operations_by_range(const Timeline& timeline) {
  std::vector<Operations> members(timeline.ranges.size());
  for (const Operation& one : timeline.operations) {
    for (int at = one.range; at != no_range; at = timeline.ranges[at].parent)
      members[at].push_back(&one);
  }
  return members;
}

std::string plain_name(const Range& range) {
  const std::string& name = range.name.text();
  if (name.empty()) return "(no name)";
  return name.substr(0, std::min(name.find(", seq = "), name.find(", op_id = ")));
}

std::vector<Name> range_paths(const Timeline& timeline) {
  constexpr std::size_t longest = 2000;
  std::vector<Name> paths;
  paths.reserve(timeline.ranges.size());
  for (const Range& range : timeline.ranges) {
    const std::string above = range.parent == no_range ? "" : paths[range.parent].text() + " / ";
    paths.emplace_back((above.size() > longest ? "... / " : above) + plain_name(range));
  }
  return paths;
}

std::vector<Table> summary_tables(const Timelines& timelines) {
  Tallies tallies;
  for (const Timeline& timeline : timelines) {
    if (const auto [whole, is_new] = tallies[""].try_emplace(timeline.rank); is_new) {
      for (const Operations& stretch : stretches_of(timelines, timeline.rank))
        whole->second.add(stretch);
    }
    const auto paths = range_paths(timeline);
    const auto members = operations_by_range(timeline);
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (!members[i].empty()) tallies[paths[i].text()][timeline.rank].add(members[i]);
    }
  }
  return {ranks_table(tallies[""], timelines), kernels_table(tallies[""]), ranges_table(tallies),
          details_table(tallies)};
}

}  // namespace muster::tracing
