#pragma once

#include <cstdint>
#include <random>

namespace muster::campaign {

/// The standard's distributions differ between libraries, and what a seed stands for must not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  int below(std::size_t bound) { return static_cast<int>(engine_() % bound); }
  bool one_in(int count) { return below(count) == 0; }

  template <class Items>
  typename Items::value_type pick(const Items& items) {
    return items.at(below(items.size()));
  }

  template <class Items>
  void shuffle(Items& items) {
    for (std::size_t left = items.size(); left > 1; --left)
      std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace muster::campaign
