#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace muster {

/// A set of the numbers below a bound, a bit each. Sets that meet must have the same bound.
class VertexSet {
 public:
  static constexpr int none = -1;

  explicit VertexSet(int bound) : count_((bound + 63) / 64), words_(count_) {}

  void insert(int vertex) { words_[vertex / 64] |= bit(vertex); }
  void erase(int vertex) { words_[vertex / 64] &= ~bit(vertex); }
  bool contains(int vertex) const { return (words_[vertex / 64] & bit(vertex)) != 0; }

  int size() const { return count_shared(*this); }
  int first() const { return next(none); }

  /// The lowest member above `vertex`, or `none`.
  int next(int vertex) const {
    Word mask = ~(bit(vertex + 1) - 1);
    for (int i = (vertex + 1) / 64; i < count_; ++i, mask = ~Word{0}) {
      if (const Word word = words_[i] & mask) return i * 64 + std::countr_zero(word);
    }
    return none;
  }

  int count_shared(const VertexSet& other) const {
    int total = 0;
    for (int i = 0; i < count_; ++i) total += std::popcount(words_[i] & other.words_[i]);
    return total;
  }

  VertexSet& operator&=(const VertexSet& other) {
    for (int i = 0; i < count_; ++i) words_[i] &= other.words_[i];
    return *this;
  }

  VertexSet& operator|=(const VertexSet& other) {
    for (int i = 0; i < count_; ++i) words_[i] |= other.words_[i];
    return *this;
  }

  VertexSet& operator-=(const VertexSet& other) {
    for (int i = 0; i < count_; ++i) words_[i] &= ~other.words_[i];
    return *this;
  }

  friend VertexSet operator-(VertexSet left, const VertexSet& right) {
    left -= right;
    return left;
  }

 private:
  using Word = std::uint64_t;

  static Word bit(int vertex) { return Word{1} << (vertex % 64); }

  int count_;
  std::vector<Word> words_;
};

}  // namespace muster
