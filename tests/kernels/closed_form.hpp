#pragma once

// Inputs that differ by rank and position, and whose sum is known without adding them up.
//
// A position's total is dealt out among the ranks like a pack of cards, starting with a different
// rank at each position. No partial sum exceeds the total, so even bf16 adds them exactly, in any
// order and at any world size.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <muster/world.hpp>

namespace closed_form {

/// bf16 holds every whole number up to 256.
inline int cards(std::size_t position) { return 2 + static_cast<int>(position % 251); }

/// In int64 a card is worth 2^53 + 1, which a detour through double would round.
template <class T>
T worth(int cards) {
  if constexpr (std::is_same_v<T, std::int64_t>) return cards * ((std::int64_t{1} << 53) + 1);
  return static_cast<T>(static_cast<float>(cards));
}

/// This rank's share.
template <class T>
std::vector<T> input(std::size_t count) {
  const int ranks = muster::world().size();
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto seat = static_cast<int>((muster::world().rank() + i) % ranks);
    values[i] = worth<T>((cards(i) + seat) / ranks);
  }
  return values;
}

template <class T>
std::vector<T> sum(std::size_t count) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = worth<T>(cards(i));
  return values;
}

}  // namespace closed_form
