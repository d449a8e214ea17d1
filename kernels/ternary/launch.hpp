#pragma once

// What the checked entry points and their kernels share.

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

#include <cstdint>

#include "kernels/ternary/matrix.hpp"

namespace kernels::ternary {

/// An f32 is the exact sum of this many bf16 pieces.
template <class T>
inline constexpr int pieces_of = sizeof(T) == sizeof(float) ? 3 : 1;

struct Product {
  const __nv_bfloat16* x;  ///< [rows][pieces][pitch], the smallest piece first
  int rows;
  int pieces;
  int pitch;  ///< a multiple of 8; of 64 if there are several pieces
  Packed w;
  int bands;
  int steps;
  void* y;  ///< bf16 for one piece, and f32 for several
};

struct Device {
  int major;
  int multiprocessors;
  int window_bytes;  ///< the most that a launch can give a policy for L2
};

inline constexpr int tile_outputs = 256;
/// The thin kernel takes rows in groups of as many as have their pieces in this many columns.
inline constexpr int group_columns = 8;

template <class T>
void launch_quantize(const T* values, const Planes& planes, double threshold, cudaStream_t stream);
template <class T>
void launch_dequantize(const Planes& planes, T* values, cudaStream_t stream);
void launch_repack(const Planes& planes, std::uint32_t* words, cudaStream_t stream);
/// Writes x in the form of Product::x, padded with zeros.
template <class T>
void launch_stage(const T* x, int rows, int columns, __nv_bfloat16* staged, int pitch,
                  cudaStream_t stream);

void launch_thin(const Product& product, const Device& device, cudaStream_t stream);
/// `tile_rows` is 64 or 128.
void launch_tiled(const Product& product, int tile_rows, const Device& device, cudaStream_t stream);
void launch_popcount(const Planes& x, const Planes& w, std::int32_t* y, cudaStream_t stream);

}  // namespace kernels::ternary
