#pragma once

// Arrays of any length and alignment, as 16-byte vectors.

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace kernels {

template <class T>
struct Lanes {
  static constexpr int count = sizeof(uint4) / sizeof(T);
  T at[count];
};

template <class T>
__device__ Lanes<T> unpack(uint4 vector) {
  Lanes<T> lanes;
  memcpy(static_cast<void*>(&lanes), &vector, sizeof vector);
  return lanes;
}

template <class T>
__device__ uint4 pack(const Lanes<T>& lanes) {
  uint4 vector;
  memcpy(&vector, &lanes, sizeof vector);
  return vector;
}

template <class T>
__device__ bool is_whole_and_aligned(const T* array, std::size_t count, std::size_t vector) {
  return reinterpret_cast<std::uintptr_t>(array) % sizeof(uint4) == 0 &&
         (vector + 1) * Lanes<T>::count <= count;
}

/// Lanes past the end of the array are zero.
template <class T>
__device__ uint4 load_vector(const T* array, std::size_t count, std::size_t vector) {
  if (is_whole_and_aligned(array, count, vector)) {
    return reinterpret_cast<const uint4*>(array)[vector];
  }
  Lanes<T> lanes = unpack<T>(uint4{});
#pragma unroll
  for (int lane = 0; lane < Lanes<T>::count; ++lane) {
    const std::size_t index = vector * Lanes<T>::count + lane;
    if (index < count) lanes.at[lane] = array[index];
  }
  return pack(lanes);
}

/// Lanes past the end of the array are dropped.
template <class T>
__device__ void store_vector(T* array, std::size_t count, std::size_t vector, uint4 value) {
  if (is_whole_and_aligned(array, count, vector)) {
    reinterpret_cast<uint4*>(array)[vector] = value;
    return;
  }
  const Lanes<T> lanes = unpack<T>(value);
#pragma unroll
  for (int lane = 0; lane < Lanes<T>::count; ++lane) {
    const std::size_t index = vector * Lanes<T>::count + lane;
    if (index < count) array[index] = lanes.at[lane];
  }
}

}  // namespace kernels
