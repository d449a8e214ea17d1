#include "harness/trace/iterations.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/trace/summary.hpp"

namespace muster::tracing {
namespace {

using Iteration = std::vector<Position>;

/// What a range inherits from those around it.
struct RangeContext {
  int iteration = no_range;
  std::set<std::string> chosen_by;
  Name label;
};

/// Another thread may queue a part of an iteration, as PyTorch's does the backward pass.
class IterationsByTime {
 public:
  IterationsByTime(const std::vector<Range>& ranges, const std::vector<RangeContext>& contexts) {
    for (int at = 0; at < std::ssize(ranges); ++at) {
      if (contexts[at].iteration == at) by_start_[ranges[at].start] = {ranges[at].end, at};
    }
  }

  /// The iteration that began last, if it is still open.
  int open_at(Nanoseconds time) const {
    const auto after = by_start_.upper_bound(time);
    if (after == by_start_.begin()) return no_range;
    const auto [end, range] = std::prev(after)->second;
    return time < end ? range : no_range;
  }

 private:
  std::map<Nanoseconds, std::pair<Nanoseconds, int>> by_start_;
};

class IterationSplitter {
 public:
  IterationSplitter(const Choice& choice, std::optional<std::string> iteration)
      : choice_(choice), iteration_(std::move(iteration)) {}

  void add(const Timeline& timeline) {
    const RangeContext outside;
    const std::vector<Name> paths = range_paths(timeline);
    std::vector<RangeContext> contexts;
    contexts.reserve(paths.size());
    for (const Range& range : timeline.ranges) {
      const int index = static_cast<int>(contexts.size());
      contexts.push_back(context_of(range, index, paths[index].text(),
                                    range.parent == no_range ? outside : contexts[range.parent]));
    }
    const IterationsByTime by_time(timeline.ranges, contexts);
    // A range in which nothing ran, such as one that a graph captured, is no iteration.
    std::map<int, std::size_t> places;
    if (!iteration_ && !iterations.empty()) places[no_range] = 0;  // processes share one iteration
    for (const Operation& one : timeline.operations) {
      if (!one.is_kernel()) continue;
      const RangeContext& context = one.range == no_range ? outside : contexts[one.range];
      if (one.range != no_range) paths_seen.insert(paths[one.range].text());
      const int iteration =
          context.iteration != no_range ? context.iteration : by_time.open_at(one.queued);
      const bool is_left_out = iteration_ && iteration == no_range;
      const bool is_chosen = choice_.ranges.empty() || !context.chosen_by.empty();
      if (is_chosen)
        (is_left_out ? time_outside : time_inside) += static_cast<double>(one.end - one.start);
      if (is_left_out) continue;
      const auto [place, is_new] = places.try_emplace(iteration, iterations.size());
      if (is_new) iterations.emplace_back();
      if (is_chosen) iterations[place->second].push_back({&one, context.label});
      used.insert(context.chosen_by.begin(), context.chosen_by.end());
    }
  }

  std::vector<Iteration> iterations;
  std::set<std::string> paths_seen;  ///< of the ranges that hold kernels
  std::set<std::string> used;        ///< the patterns that chose any
  double time_inside = 0;            ///< of the chosen kernels, in iterations
  double time_outside = 0;

 private:
  RangeContext context_of(const Range& range, int index, const std::string& path,
                          RangeContext own) const {
    const std::string name = plain_name(range);
    const auto matches = [&](const std::string& pattern) {
      return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
             ::fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
    };
    for (const std::string& pattern : choice_.ranges) {
      if (matches(pattern)) own.chosen_by.insert(pattern);
    }
    if (iteration_ && own.iteration == no_range && matches(*iteration_))
      return {index, own.chosen_by};
    const std::string& above = own.label.text();
    if (above.size() < path.size()) own.label = Name(above.empty() ? name : above + " / " + name);
    return own;
  }

  const Choice& choice_;
  std::optional<std::string> iteration_;
};

std::string hint(const IterationSplitter& splitter) {
  constexpr std::size_t most = 8;
  std::vector<std::string> paths(splitter.paths_seen.begin(), splitter.paths_seen.end());
  if (paths.size() > most) {
    paths.resize(most);
    paths.emplace_back("...");
  }
  return paths.empty() ? ". It has no ranges with kernels"
                       : ". It has kernels in: " + join(paths, ", ");
}

std::string hint_on_graphs(const Timelines& timelines) {
  for (const Timeline& timeline : timelines) {
    for (const Operation& one : timeline.operations) {
      if (one.node != 0) return ". Ranges inside a graph need --marks, and an eager trace";
    }
  }
  return "";
}

std::vector<Iteration> chosen_iterations(const Timelines& timelines, const Choice& choice,
                                         std::vector<std::string>& notes) {
  const auto split_at = [&](std::optional<std::string> iteration) {
    IterationSplitter splitter(choice, std::move(iteration));
    for (const Timeline& timeline : timelines) splitter.add(timeline);
    return splitter;
  };
  IterationSplitter by_range = split_at(choice.iteration.value_or("iteration*"));
  const bool whole = by_range.iterations.empty() && !choice.iteration;
  IterationSplitter splitter = whole ? split_at(std::nullopt) : std::move(by_range);
  if (choice.ranges_optional && !choice.ranges.empty() && splitter.used.empty()) {
    notes.push_back("is taken whole, since it has no kernel in a range '" +
                    join(choice.ranges, "' or '") + "'" + hint(splitter));
    return chosen_iterations(timelines, {choice.iteration, {}, choice.warm_up, choice.span}, notes);
  }
  std::vector<std::string> wanted = choice.ranges;
  std::erase_if(wanted,
                [&](const std::string& pattern) { return splitter.used.contains(pattern); });
  if (splitter.iterations.empty() && choice.iteration) wanted = {*choice.iteration};
  if (!wanted.empty()) {
    throw UsageError("has no kernel in a range '" + wanted.front() + "'" + hint(splitter) +
                     hint_on_graphs(timelines));
  }
  if (splitter.time_outside > splitter.time_inside) {
    notes.push_back(
        "has " +
        percent_text(splitter.time_outside / (splitter.time_outside + splitter.time_inside)) +
        " of its kernel time outside the iterations, and that is not compared");
  }
  std::vector<Iteration>& all = splitter.iterations;
  if (all.empty()) throw UsageError("has no kernels");

  IterationSpan span = choice.span.value_or(IterationSpan{0, all.size() - 1});
  span.first += choice.warm_up;
  if (choice.span && span.first > span.last)
    throw UsageError("has none of --reference-iterations left after --drop");
  if (std::max(span.first, span.last) >= all.size()) {
    throw UsageError("has only " + counted(std::ssize(all), "iteration") +
                     (whole ? ", as no range is called iteration. Name one with --iteration" : ""));
  }
  all.erase(all.begin() + static_cast<std::ptrdiff_t>(span.last) + 1, all.end());
  all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(span.first));
  std::erase_if(all, [](const Iteration& iteration) { return iteration.empty(); });
  if (all.empty()) throw UsageError("has no kernel in the chosen ranges of the chosen iterations");
  return std::move(all);
}

Sequence symbols_of(const std::vector<Position>& positions, std::size_t from, std::size_t to,
                    KernelNumbering& numbering, bool labelled) {
  Sequence symbols;
  for (std::size_t i = from; i < to; ++i)
    symbols.push_back(
        numbering.symbol(*positions[i].kernel, labelled ? positions[i].label : Name()));
  return symbols;
}

}  // namespace

Pairs match_positions(const std::vector<Position>& a, const std::vector<Position>& b) {
  KernelNumbering numbering;
  Pairs anchors = common_subsequence(symbols_of(a, 0, a.size(), numbering, true),
                                     symbols_of(b, 0, b.size(), numbering, true));
  // Kernels outside any range have equal, empty labels, so they cannot serve as anchors.
  std::erase_if(anchors, [&](const auto& pair) { return a[pair.first].label == Name(); });
  anchors.emplace_back(a.size(), b.size());
  Pairs pairs;
  std::size_t a_at = 0;
  std::size_t b_at = 0;
  for (const auto& [a_end, b_end] : anchors) {
    for (const auto& [i, j] : common_subsequence(symbols_of(a, a_at, a_end, numbering, false),
                                                 symbols_of(b, b_at, b_end, numbering, false)))
      pairs.emplace_back(a_at + i, b_at + j);
    pairs.emplace_back(a_end, b_end);
    a_at = a_end + 1;
    b_at = b_end + 1;
  }
  pairs.pop_back();
  return pairs;
}

Typical typical_iteration(const Timelines& timelines, const Choice& choice,
                          const std::string& origin) {
  std::vector<Iteration> all;
  std::vector<std::string> notes;
  try {
    all = chosen_iterations(timelines, choice, notes);
  } catch (const UsageError& error) {
    throw UsageError(origin + " " + error.what());
  }
  // On a tie the later sequence wins, since early iterations often include warm-up work.
  KernelNumbering numbering;
  std::map<Sequence, std::size_t> counts;
  std::size_t most = 0;
  const Iteration* commonest = &all.front();
  for (const Iteration& one : all) {
    const std::size_t count = ++counts[symbols_of(one, 0, one.size(), numbering, false)];
    if (count >= most) commonest = &one;
    most = std::max(most, count);
  }

  Typical typical{all.size(), *commonest, {}, notes};
  std::map<std::pair<int, int>, std::size_t> strays;  // by symbol, and which of its calls it is
  for (std::size_t number = 0; number < all.size(); ++number) {
    std::vector<bool> placed(all[number].size());
    for (const auto& [place, own] : match_positions(typical.positions, all[number])) {
      typical.positions[place].instances.push_back({number, all[number][own].kernel});
      placed[own] = true;
    }
    std::map<int, int> calls;
    for (std::size_t own = 0; own < placed.size(); ++own) {
      const Position& one = all[number][own];
      if (placed[own]) continue;
      const int symbol = numbering.symbol(*one.kernel, one.label);
      const auto [stray, is_new] = strays.try_emplace({symbol, calls[symbol]++}, strays.size());
      if (is_new) typical.strays.push_back(one);
      typical.strays[stray->second].instances.push_back({number, one.kernel});
    }
  }
  return typical;
}

}  // namespace muster::tracing
