// Hirschberg's algorithm. The rows of the length table are computed bit-parallel, 64 cells a word.

#include "harness/trace/sequence.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <unordered_map>

namespace muster::tracing {
namespace {

using Part = std::span<const int>;
using Bits = std::vector<std::uint64_t>;

/// Where one symbol stands. A frequent one keeps its mask; a rare one's is made when it is needed.
struct Places {
  std::vector<std::size_t> list;
  Bits mask;

  void flip_in(Bits& bits) const {
    for (const std::size_t at : list) bits[at / 64] ^= std::uint64_t{1} << at % 64;
  }
};

/// A zero in `row` is a column at which the length rises.
void add_row(Bits& row, const Bits& matches) {
  bool carry = false;
  for (std::size_t i = 0; i < row.size(); ++i) {
    std::uint64_t sum = 0;
    const bool first = __builtin_add_overflow(row[i], row[i] & matches[i], &sum);
    carry = __builtin_add_overflow(sum, std::uint64_t{carry}, &sum) || first;
    row[i] = sum | (row[i] & ~matches[i]);
  }
}

/// For each count j, the length that `a` has in common with the first j of `b`, or the last j.
std::vector<std::size_t> lengths(Part a, Part b, bool from_end) {
  const auto nth = [&](Part part, std::size_t i) {
    return part[from_end ? part.size() - 1 - i : i];
  };
  std::unordered_map<int, Places> places;
  for (std::size_t j = 0; j < b.size(); ++j) places[nth(b, j)].list.push_back(j);
  Bits row((b.size() + 63) / 64, ~std::uint64_t{0});
  Bits scratch(row.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto found = places.find(nth(a, i));
    if (found == places.end()) continue;
    Places& symbol = found->second;
    if (symbol.list.size() < row.size()) {
      symbol.flip_in(scratch);
      add_row(row, scratch);
      symbol.flip_in(scratch);
      continue;
    }
    if (symbol.mask.empty()) symbol.flip_in(symbol.mask = scratch);
    add_row(row, symbol.mask);
  }
  std::vector<std::size_t> counts(b.size() + 1);
  for (std::size_t j = 0; j < b.size(); ++j)
    counts[j + 1] = counts[j] + (~row[j / 64] >> j % 64 & 1);
  return counts;
}

void match(Part a, Part b, std::size_t a_at, std::size_t b_at, Pairs& pairs) {
  for (; !a.empty() && !b.empty() && a.front() == b.front(); a = a.subspan(1), b = b.subspan(1))
    pairs.emplace_back(a_at++, b_at++);
  if (a.empty() || b.empty()) return;
  if (a.size() == 1) {
    const auto found = std::find(b.begin(), b.end(), a.front());
    if (found != b.end()) pairs.emplace_back(a_at, b_at + (found - b.begin()));
    return;
  }
  const std::size_t half = a.size() / 2;
  const auto before = lengths(a.first(half), b, false);
  const auto after = lengths(a.subspan(half), b, true);
  const auto total = [&](std::size_t cut) { return before[cut] + after[b.size() - cut]; };
  std::size_t cut = 0;
  for (std::size_t j = 1; j <= b.size(); ++j) {
    if (total(j) > total(cut)) cut = j;
  }
  if (total(cut) == 0) return;
  match(a.first(half), b.first(cut), a_at, b_at, pairs);
  match(a.subspan(half), b.subspan(cut), a_at + half, b_at + cut, pairs);
}

}  // namespace

Pairs common_subsequence(const Sequence& a, const Sequence& b) {
  Pairs pairs;
  match(a, b, 0, 0, pairs);
  return pairs;
}

}  // namespace muster::tracing
