#pragma once

// What the kernels are given, once it has been checked.

#include <type_traits>

#include "kernels/attention/attention.hpp"

namespace kernels::flash {

template <class T>
struct Array {
  T* data;
  AttentionStrides strides;

  __host__ __device__ T* at(int batch, int head, int position) const {
    return data + batch * strides.batch + head * strides.head + position * strides.position;
  }
};

template <class T>
struct Problem {
  AttentionShape shape;
  Array<const T> queries;
  Array<const T> keys;
  Array<const T> values;
  Array<T> output;
  float scale_log2;  ///< the scale times log₂ e, since the hardware raises 2
};

template <class T>
void launch_hopper(const Problem<T>& problem, int multiprocessors, cudaStream_t stream);

template <class T>
void launch_portable(const Problem<T>& problem, cudaStream_t stream);

void launch_f32(const Problem<float>& problem, cudaStream_t stream);

/// Calls `launch` with the head size as a constant.
template <class Launch>
void with_head_size(const AttentionShape& shape, Launch launch) {
  if (shape.head_size == 64) return launch(std::integral_constant<int, 64>{});
  launch(std::integral_constant<int, 128>{});
}

}  // namespace kernels::flash
