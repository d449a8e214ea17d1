#pragma once

#include <algorithm>

#include "kernels/ternary/instructions.cuh"
#include "kernels/ternary/launch.hpp"
#include "kernels/ternary/packed_layout.hpp"

namespace kernels::ternary {
namespace {

/// As many as have their sums for two groups in a warp's registers.
constexpr int max_bands = 7;
constexpr int warps = 8;
/// A deeper ring is slower: the warps then wait to issue their first copies.
constexpr int stages = 2;
constexpr int step_vectors = step_columns / 8;

/// One warp's operands for one step. Vector v of x's column c lies at v ^ (c % 8), which spreads
/// the reads over the banks.
template <int groups>
struct Stage {
  uint4 w[max_bands][block_vectors];
  uint4 x[groups * group_columns][step_vectors];
};

/// One warp's sums for one group, as [column][output].
struct PartialSums {
  float values[group_columns][max_bands * band_rows + 4];
};

/// The bands and the rows that a block takes.
struct Share {
  int first_band;
  int bands;
  int first_row;
  int group_rows;
};

/// Walks through a warp's steps, and starts their copies. x is filled up with zeros.
template <int groups>
class Loader {
 public:
  __device__ Loader(const Product& product, const Share& share, int warp)
      : product_(product), bands_(share.bands), step_(warp) {
    w_ = reinterpret_cast<const uint4*>(product.w.words) +
         (std::int64_t{warp} * product.bands + share.first_band) * block_vectors + lane_;
    const int first_k = lane_ % step_vectors * 8;
#pragma unroll
    for (int i = 0; i < 2 * groups; ++i) {
      const int column = i % 2 * 4 + lane_ / step_vectors;
      const int source = (share.first_row + i / 2 * share.group_rows) * product.pieces + column;
      const bool filled =
          column < share.group_rows * product.pieces && source < product.rows * product.pieces;
      x_[i] = product.x + std::int64_t{source} * product.pitch + warp * step_columns + first_k;
      ends_[i] = filled ? product.pitch - first_k : 0;
    }
  }

  __device__ void start_next(Stage<groups>& stage) {
    if (step_ < product_.steps) {
#pragma unroll
      for (int band = 0; band < max_bands; ++band) {
        if (band < bands_) start_copy(&stage.w[band][lane_], w_ + band * block_vectors);
      }
#pragma unroll
      for (int i = 0; i < 2 * groups; ++i) {
        const int column = 4 * i + lane_ / step_vectors;
        start_copy_or_zero(&stage.x[column][lane_ % step_vectors ^ column % 8], x_[i],
                           step_ * step_columns < ends_[i]);
      }
    }
    commit_copies();
    step_ += warps;
    w_ += std::int64_t{product_.bands} * (warps * block_vectors);
#pragma unroll
    for (auto& x : x_) x += warps * step_columns;
  }

 private:
  const Product& product_;
  int lane_ = threadIdx.x % warp_threads;
  int bands_;
  int step_;
  const uint4* w_;
  const __nv_bfloat16* x_[2 * groups];
  int ends_[2 * groups];
};

template <int groups>
__device__ void multiply_band(float (&sums)[groups][2][4], const uint4& w,
                              const uint4 (&x)[groups][2]) {
#pragma unroll
  for (int slice = 0; slice < 4; ++slice) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const uint4 a = expand(w, half, slice);
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        const uint4& b = x[group][slice / 2];
        multiply(sums[group][half], a, slice % 2 == 0 ? b.x : b.z, slice % 2 == 0 ? b.y : b.w);
      }
    }
  }
}

/// Adds up the warps and the pieces for this thread's output, always in the same order.
__device__ void store_rows(const Product& product, const PartialSums* partial, int first_row,
                           int rows, int output, float scale) {
  float sums[group_columns] = {};
#pragma unroll
  for (int column = 0; column < group_columns; ++column) {
#pragma unroll
    for (int warp = 0; warp < warps; ++warp) {
      if (column < rows * product.pieces) sums[column] += partial[warp].values[column][threadIdx.x];
    }
  }
  const std::int64_t first = std::int64_t{first_row} * product.w.rows + output;
  if (product.pieces == 1) {
    auto* y = static_cast<__nv_bfloat16*>(product.y) + first;
#pragma unroll
    for (int row = 0; row < group_columns; ++row, y += product.w.rows) {
      if (row < rows) *y = __float2bfloat16(sums[row] * scale);
    }
  } else {
    auto* y = static_cast<float*>(product.y) + first;
#pragma unroll
    for (int row = 0; row < group_columns / pieces_of<float>; ++row, y += product.w.rows) {
      if (row < rows) *y = (sums[3 * row] + sums[3 * row + 1] + sums[3 * row + 2]) * scale;
    }
  }
}

/// For few rows, where reading the weights is the cost. The weights are mma's A operand, and its 8
/// columns are a group of rows of x, or of their pieces.
///
/// A block takes up to 7 bands and `groups` groups. Its warps deal out the steps, and each keeps
/// sums for all the bands, so the block reads x once. A warp has its own ring of asynchronous
/// copies, and meets the others only to add up at the end.
template <int groups>
__global__ void __launch_bounds__(warps* warp_threads, 1)
    thin_kernel(const __grid_constant__ Product product, int passes, int shares) {
  static_assert(sizeof(PartialSums) <= stages * sizeof(Stage<groups>));
  static_assert(warps >= max_bands);
  extern __shared__ uint4 shared[];
  // The shuffle shows the compiler that all lanes agree.
  const int warp = __shfl_sync(~0U, threadIdx.x / warp_threads, 0);
  const int lane = threadIdx.x % warp_threads;
  const int g = lane / 4;
  const int t = lane % 4;

  const int place = blockIdx.x / passes;
  const int spare = product.bands % shares;
  Share share;
  share.first_band = place * (product.bands / shares) + min(place, spare);
  share.bands = product.bands / shares + (place < spare ? 1 : 0);
  share.group_rows = product.pieces == 1 ? group_columns : group_columns / pieces_of<float>;
  share.first_row = blockIdx.x % passes * groups * share.group_rows;

  Stage<groups>* const ring = reinterpret_cast<Stage<groups>*>(shared) + warp * stages;
  Loader<groups> loader(product, share, warp);
#pragma unroll
  for (int slot = 0; slot < stages; ++slot) loader.start_next(ring[slot]);

  const int output = share.first_band * band_rows + threadIdx.x;
  const bool stores = threadIdx.x < share.bands * band_rows && output < product.w.rows;
  const float scale = stores ? product.w.scales[output] : 0;

  float sums[max_bands][groups][2][4] = {};
  int slot = 0;
  for (int step = warp; step < product.steps; step += warps) {
    wait_for_copies<stages - 1>();
    __syncwarp();
    Stage<groups>& stage = ring[slot];
    uint4 x[groups][2];
    uint4 w[max_bands];
#pragma unroll
    for (int i = 0; i < 2 * groups; ++i) {
      x[i / 2][i % 2] = load_matrices(
          &stage.x[i / 2 * group_columns + lane % 8][(i % 2 * 4 + lane / 8) ^ lane % 8]);
    }
#pragma unroll
    for (int band = 0; band < max_bands; ++band) w[band] = stage.w[band][lane];
    __syncwarp();
    loader.start_next(stage);
    slot = slot + 1 == stages ? 0 : slot + 1;
    // Code without branches is worth one band of wasted work, whose sums are never stored.
    if (share.bands >= max_bands - 1) {
#pragma unroll
      for (int band = 0; band < max_bands; ++band) multiply_band(sums[band], w[band], x);
    } else {
#pragma unroll
      for (int band = 0; band < max_bands - 2; ++band) {
        if (band < share.bands) multiply_band(sums[band], w[band], x);
      }
    }
  }

  auto* const partial = reinterpret_cast<PartialSums*>(shared);
#pragma unroll
  for (int group = 0; group < groups; ++group) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 2 * max_bands; ++i) {
      const auto& own = sums[i / 2][group];
      float* const target = &partial[warp].values[2 * t + i % 2][i / 2 * band_rows + 4 * g];
      *reinterpret_cast<float4*>(target) = {own[0][i % 2], own[0][2 + i % 2], own[1][i % 2],
                                            own[1][2 + i % 2]};
    }
    __syncthreads();
    const int first_row = share.first_row + group * share.group_rows;
    if (stores) {
      store_rows(product, partial, first_row, min(share.group_rows, product.rows - first_row),
                 output, scale / expanded_magnitude);
    }
  }
}

/// Lets L2 drop the weights first, or they push out lines that must be written back.
cudaLaunchAttribute read_once(const Packed& w, const Device& device) {
  const std::size_t bytes = packed_words(w.rows, w.columns) * sizeof(*w.words);
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeAccessPolicyWindow;
  attribute.val.accessPolicyWindow = {w.words, std::min<std::size_t>(bytes, device.window_bytes), 1,
                                      cudaAccessPropertyStreaming, cudaAccessPropertyStreaming};
  return attribute;
}

template <int groups>
void launch(const Product& product, const Device& device, cudaStream_t stream) {
  const auto kernel = thin_kernel<groups>;
  constexpr int shared_bytes = warps * stages * sizeof(Stage<groups>);
  check_built(kernel);
  check_cuda(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
      "reserving the thin ternary kernel's shared memory");

  // The fewest waves that hold the bands, and then as many shares as those waves have room for.
  const int passes = divide_up(product.rows, groups * (group_columns / product.pieces));
  const std::int64_t least = std::int64_t{passes} * divide_up(product.bands, max_bands);
  const std::int64_t waves = (least + device.multiprocessors - 1) / device.multiprocessors;
  const int shares = std::min<std::int64_t>(product.bands, waves * device.multiprocessors / passes);
  cudaLaunchAttribute streaming = read_once(product.w, device);
  const cudaLaunchConfig_t config{
      dim3(passes * shares), warps * warp_threads, shared_bytes, stream, &streaming,
      passes == 1 ? 1U : 0U};
  check_cuda(cudaLaunchKernelEx(&config, kernel, product, passes, shares),
             "launching the thin ternary kernel");
}

}  // namespace

void launch_thin(const Product& product, const Device& device, cudaStream_t stream) {
  if (product.rows * product.pieces <= group_columns) {
    launch<1>(product, device, stream);
  } else {
    launch<2>(product, device, stream);
  }
}

}  // namespace kernels::ternary
