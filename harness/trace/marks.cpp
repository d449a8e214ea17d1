#include "harness/trace/marks.hpp"

#include <algorithm>
#include <set>

#include "harness/trace/sequence.hpp"
#include "harness/trace/summary.hpp"

namespace muster::tracing {
namespace {

constexpr double least_likeness = 0.6;

/// A run of eager kernels that a graph may have captured.
struct Pattern {
  Operations kernels;
  Sequence symbols;
  int within = no_range;  ///< the ranges inside this one are copied to the graph
  bool is_range = false;  ///< the kernels are all of that range's
};

struct Fit {
  const Pattern* pattern = nullptr;
  Pairs pairs;
  bool named = false;  ///< no range of another name fits as well, so it is copied too
};

class Marker {
 public:
  explicit Marker(const Timeline& eager) : eager_(eager) {
    const auto members = operations_by_range(eager);
    std::map<int, std::vector<int>> children;
    for (int at = 0; at < std::ssize(members); ++at) {
      add_pattern(members[at], at, true);
      if (!members[at].empty()) children[eager.ranges[at].parent].push_back(at);
    }
    // Layers with no range around each iteration: a round ends where a name comes again.
    for (const auto& [parent, ranges] : children) {
      std::set<Name> seen;
      Operations round;
      for (const int at : ranges) {
        if (!seen.insert(eager.ranges[at].name).second) {
          add_pattern(std::exchange(round, {}), parent, false);
          seen = {eager.ranges[at].name};
        }
        round.insert(round.end(), members[at].begin(), members[at].end());
      }
      add_pattern(round, parent, false);
    }
  }

  /// With `same_name`, only an eager range with the name of the kernels' own range can match.
  bool mark(const std::vector<Operation*>& kernels, Timeline& graphed, bool same_name) {
    const int around = kernels.front()->range;
    Sequence symbols;
    for (const Operation* kernel : kernels) symbols.push_back(numbering_.symbol(*kernel));
    const Name name = same_name ? graphed.ranges[around].name : Name();
    const auto [entry, is_new] = fits_.try_emplace({symbols, name});
    if (is_new) entry->second = best_fit(symbols, name);
    const Fit& fit = entry->second;
    if (fit.pattern == nullptr) return false;

    const int within = fit.pattern->within;
    const int top = fit.named && !same_name ? eager_.ranges[within].parent : within;
    std::map<int, int> copies = {{top, around}};
    for (const auto& [own, theirs] : fit.pairs) {
      Operation& kernel = *kernels[own];
      kernel.range = copy_of(fit.pattern->kernels[theirs]->range, kernel, copies, graphed);
    }
    // A kernel that only the graph has belongs to the innermost range that its neighbours share.
    for (std::size_t i = 1; i < fit.pairs.size(); ++i) {
      const std::size_t before = fit.pairs[i - 1].first;
      const std::size_t after = fit.pairs[i].first;
      const int shared = common_range(graphed, kernels[before]->range, kernels[after]->range);
      for (std::size_t between = before + 1; between < after; ++between)
        kernels[between]->range = shared;
    }
    marked_ += fit.pairs.size();
    return true;
  }

  std::size_t marked() const { return marked_; }

 private:
  void add_pattern(Operations work, int within, bool is_range) {
    std::erase_if(work, [](const Operation* one) { return !one->is_kernel() || one->node != 0; });
    Pattern pattern{work, {}, within, is_range};
    for (const Operation* kernel : work) pattern.symbols.push_back(numbering_.symbol(*kernel));
    const Name name = is_range ? eager_.ranges[within].name : Name();
    if (!work.empty() && known_.emplace(pattern.symbols, name).second)
      patterns_.push_back(std::move(pattern));
  }

  bool holds(int outer, int inner) const {
    while (inner > outer) inner = eager_.ranges[inner].parent;
    return inner == outer;
  }

  Fit best_fit(const Sequence& symbols, Name name) const {
    Fit best;
    double most = least_likeness;
    for (const Pattern& pattern : patterns_) {
      if (name != Name() && !(pattern.is_range && eager_.ranges[pattern.within].name == name))
        continue;
      const auto likeness = [&](std::size_t common) {
        return 2.0 * common / static_cast<double>(symbols.size() + pattern.symbols.size());
      };
      if (likeness(std::min(symbols.size(), pattern.symbols.size())) < most) continue;
      Pairs pairs = common_subsequence(symbols, pattern.symbols);
      const double found = likeness(pairs.size());
      if (found > most) {
        most = found;
        best = {&pattern, std::move(pairs), pattern.is_range};
      } else if (found == most && best.named && pattern.is_range) {
        best.named = holds(best.pattern->within, pattern.within);
      }
    }
    return best.pattern != nullptr && is_ambiguous(symbols, best) ? Fit{} : best;
  }

  /// A graph of a few of many identical layers fits in several places. Matching from the end then
  /// gives other ranges.
  static bool is_ambiguous(const Sequence& symbols, const Fit& fit) {
    const Pattern& pattern = *fit.pattern;
    std::map<std::size_t, int> ranges;
    for (const auto& [own, theirs] :
         common_subsequence({symbols.rbegin(), symbols.rend()},
                            {pattern.symbols.rbegin(), pattern.symbols.rend()}))
      ranges[symbols.size() - 1 - own] = pattern.kernels.rbegin()[theirs]->range;
    const auto moved = std::count_if(fit.pairs.begin(), fit.pairs.end(), [&](const auto& pair) {
      return !ranges.contains(pair.first) ||
             ranges[pair.first] != pattern.kernels[pair.second]->range;
    });
    return moved > std::ssize(fit.pairs) / 10;
  }

  int copy_of(int range, const Operation& kernel, std::map<int, int>& copies,
              Timeline& graphed) const {
    if (const auto known = copies.find(range); known != copies.end()) return known->second;
    const int parent = copy_of(eager_.ranges[range].parent, kernel, copies, graphed);
    graphed.ranges.push_back({eager_.ranges[range].name, kernel.start, kernel.start, 0, parent});
    return copies[range] = static_cast<int>(graphed.ranges.size()) - 1;
  }

  static int common_range(const Timeline& timeline, int a, int b) {
    while (a != b) {
      int& later = a > b ? a : b;
      later = timeline.ranges[later].parent;
    }
    return a;
  }

  const Timeline& eager_;
  KernelNumbering numbering_;
  std::vector<Pattern> patterns_;
  std::set<std::pair<Sequence, Name>> known_;
  std::map<std::pair<Sequence, Name>, Fit> fits_;
  std::size_t marked_ = 0;
};

}  // namespace

std::size_t carry_marks(const Timeline& eager, Timeline& graphed) {
  Marker marker(eager);
  std::map<int, std::vector<Operation*>> by_range;
  for (Operation& one : graphed.operations) {
    if (one.is_kernel() && one.node != 0) by_range[one.range].push_back(&one);
  }
  for (const auto& [range, kernels] : by_range) {
    if (range != no_range && marker.mark(kernels, graphed, true)) continue;
    for (auto first = kernels.begin(); first != kernels.end();) {
      const auto last = std::find_if(first, kernels.end(), [&](const Operation* one) {
        return one->launch != (*first)->launch;
      });
      marker.mark({first, last}, graphed, false);
      first = last;
    }
  }
  return marker.marked();
}

}  // namespace muster::tracing
