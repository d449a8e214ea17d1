#include "harness/trace/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/stats/summary.hpp"
#include "core/text/phrases.hpp"

namespace muster::tracing {
namespace {

double seconds(Nanoseconds time) { return static_cast<double>(time) / 1e9; }

KernelId id_of(const Position& position) {
  return {position.kernel->name, position.kernel->grid, position.kernel->block};
}

Spread spread_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return {stats::quantile(values, 0.5), stats::quantile(values, 0.25),
          stats::quantile(values, 0.75)};
}

constexpr double rounding = 1e-9;

/// One side's kernels and how many calls of each are still unmatched. Those of the typical
/// iteration come first, then the strays.
class KernelPool {
 public:
  struct Entry {
    const Position* position;
    bool is_stray;
    double calls;  ///< in an iteration, on average
    double left = calls;
    bool is_paired_out_of_order = false;

    bool is_free() const { return left >= rounding && !is_paired_out_of_order; }
  };

  explicit KernelPool(const Typical& typical) : typical_(typical) {
    for (const auto* positions : {&typical.positions, &typical.strays}) {
      for (const Position& one : *positions) {
        entries.push_back({&one, positions == &typical.strays,
                           static_cast<double>(one.instances.size()) / iterations()});
      }
    }
  }

  Side side() const {
    Side side{.iterations = typical_.iterations, .notes = typical_.notes};
    double matched = 0;
    double unmatched = 0;
    for (const Entry& entry : entries) {
      Nanoseconds total = 0;
      for (const Instance& one : entry.position->instances)
        total += one.kernel->end - one.kernel->start;
      const double time = seconds(total) / iterations();
      const double share = entry.left < rounding ? 0 : entry.left / entry.calls;
      matched += time * (1 - share);
      unmatched += time * share;
      if (share > 0)
        side.unmatched.push_back(
            {id_of(*entry.position), entry.position->label, entry.left, time * share});
    }
    side.matched_share = matched > 0 ? matched / (matched + unmatched) : 0;
    return side;
  }

  /// Call it once all are matched, as ends count from each iteration's first matched kernel.
  std::vector<KernelTimes> times() const {
    std::vector<Nanoseconds> origins(typical_.iterations, INT64_MAX);
    for (const Entry& entry : entries) {
      if (entry.left == entry.calls) continue;
      for (const auto& [iteration, kernel] : entry.position->instances)
        origins[iteration] = std::min(origins[iteration], kernel->start);
    }
    std::vector<KernelTimes> times(entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].left == entries[i].calls) continue;
      std::vector<double> durations;
      std::vector<double> ends;
      for (const auto& [iteration, kernel] : entries[i].position->instances) {
        durations.push_back(seconds(kernel->end - kernel->start));
        ends.push_back(seconds(kernel->end - origins[iteration]));
      }
      times[i] = {entries[i].position->label, spread_of(durations), spread_of(ends)};
    }
    return times;
  }

  std::vector<Entry> entries;

 private:
  double iterations() const { return static_cast<double>(typical_.iterations); }

  const Typical& typical_;
};

struct Match {
  std::size_t reference;
  std::size_t target;
  double calls;
};

/// Calls that one side makes more often than the other stay unmatched.
Match pair_up(KernelPool& ours, std::size_t own, KernelPool& theirs, std::size_t other) {
  const double calls = std::min(ours.entries[own].left, theirs.entries[other].left);
  ours.entries[own].left -= calls;
  theirs.entries[other].left -= calls;
  return {own, other, calls};
}

/// Both sides may have the same strays, as when a grid depends on the input. A stray has no
/// position in the typical order, so it is paired with the next unmatched kernel of its shape.
void match_strays(KernelPool& ours, KernelPool& theirs, bool labelled,
                  std::vector<Match>& matches) {
  KernelNumbering numbering;
  const auto symbol = [&](const KernelPool::Entry& entry) {
    return numbering.symbol(*entry.position->kernel, labelled ? entry.position->label : Name());
  };
  // By symbol, and whether they are strays. The first is at the back.
  std::map<std::pair<int, bool>, std::vector<std::size_t>> waiting;
  for (std::size_t other = theirs.entries.size(); other-- > 0;) {
    const KernelPool::Entry& entry = theirs.entries[other];
    if (entry.is_free()) waiting[{symbol(entry), entry.is_stray}].push_back(other);
  }
  for (std::size_t own = 0; own < ours.entries.size(); ++own) {
    KernelPool::Entry& entry = ours.entries[own];
    for (const bool stray : {true, false}) {
      if (!stray && !entry.is_stray) continue;
      std::vector<std::size_t>& like = waiting[{symbol(entry), stray}];
      if (!entry.is_free() || like.empty()) continue;
      matches.push_back(pair_up(ours, own, theirs, like.back()));
      entry.is_paired_out_of_order = theirs.entries[like.back()].is_paired_out_of_order = true;
      like.pop_back();
    }
  }
}

void compute_errors(Alignment& alignment) {
  const auto count = static_cast<double>(alignment.kernels.size());
  double reference = 0, target = 0, ends_apart = 0, last_end = 0;
  double whole = 0, apart = 0, above = 0;
  for (const MatchedKernel& one : alignment.kernels) {
    reference += one.reference.duration.median;
    target += one.target.duration.median;
    whole += one.calls * one.reference.duration.median;
    const double change = one.calls * (one.target.duration.median - one.reference.duration.median);
    apart += std::abs(change);
    above += change;
    ends_apart += std::abs(one.target.end.median - one.reference.end.median);
    last_end = std::max(last_end, one.reference.end.median);
  }
  constexpr double tick = 1e-9;
  alignment.error = apart / std::max(whole, tick);
  alignment.bias = above / std::max(whole, tick);
  alignment.end_error = ends_apart / std::max(count * last_end, tick);
  double xx = 0, yy = 0, xy = 0;
  for (const MatchedKernel& one : alignment.kernels) {
    const double x = one.reference.duration.median - reference / count;
    const double y = one.target.duration.median - target / count;
    xx += x * x;
    yy += y * y;
    xy += x * y;
  }
  if (std::min(xx, yy) > tick * tick / 100)
    alignment.correlation = std::clamp(xy / std::sqrt(xx * yy), -1.0, 1.0);
}

}  // namespace

std::string Alignment::fault(const Limits& limits) const {
  if (kernels.empty()) return "no kernel matches";
  for (const Side* side : {&reference, &target}) {
    if (side->matched_share >= limits.least_match - rounding) continue;
    return "only " + percent_text(side->matched_share) + " of the " +
           (side == &target ? "target" : "reference") + "'s kernel time matches, below " +
           percent_text(limits.least_match);
  }
  if (error <= limits.tolerance + rounding) return "";
  return "the error is " + percent_text(error) + ", above " + percent_text(limits.tolerance);
}

bool all_agree(const std::vector<Alignment>& alignments, const Limits& limits) {
  return std::all_of(alignments.begin(), alignments.end(),
                     [&](const Alignment& one) { return one.fault(limits).empty(); });
}

Alignment align(const Typical& reference, const Typical& target) {
  KernelPool ours(reference);
  KernelPool theirs(target);
  std::vector<Match> matches;
  for (const auto& [own, other] : match_positions(reference.positions, target.positions))
    matches.push_back(pair_up(ours, own, theirs, other));
  for (const bool labelled : {true, false}) match_strays(ours, theirs, labelled, matches);

  Alignment alignment{ours.side(), theirs.side()};
  const auto our_times = ours.times();
  const auto their_times = theirs.times();
  for (const auto& [own, other, calls] : matches) {
    alignment.kernels.push_back(
        {id_of(*ours.entries[own].position), our_times[own], their_times[other], calls});
  }
  compute_errors(alignment);
  return alignment;
}

}  // namespace muster::tracing
