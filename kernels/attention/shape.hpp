#pragma once

#include <cstddef>

namespace kernels {

struct AttentionShape {
  int batch = 1;
  int heads = 1;
  /// Divides `heads`. Neighbouring query heads share a head of keys and values.
  int key_heads = heads;
  int length = 1;
  int head_size = 64;
  /// Whether a position sees only itself and those before it.
  bool causal = false;

  /// The elements of the queries, and of the output.
  std::size_t query_count() const { return std::size_t{1} * batch * heads * length * head_size; }

  /// The elements of the keys, and of the values.
  std::size_t key_count() const { return std::size_t{1} * batch * key_heads * length * head_size; }

  /// Of the two products. As is usual, a causal shape counts half.
  double flops() const { return (causal ? 2.0 : 4.0) * query_count() * length; }
};

}  // namespace kernels
