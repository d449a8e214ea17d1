#include "kernels/attention/launch.cuh"
#include "kernels/attention/problem.hpp"
#include "kernels/attention/softmax.cuh"
#include "kernels/attention/tile.cuh"

namespace kernels::flash {
namespace {

constexpr int warps = 4;
constexpr int threads = 32 * warps;
constexpr int tile_rows = warps * warp_rows;
constexpr int block_keys = tile_rows;

// A block takes 64 queries of one head, 16 to a warp, which keeps them in registers. It walks over
// the keys 64 at a time, from the last block that it sees, the only one that needs a mask, down to
// the first. Shared memory holds one block each of keys, values and queries. The values arrive
// while the scores are computed, and the next keys while the values are summed.
template <class T, int head_size>
__global__ void __launch_bounds__(threads, head_size == 64 ? 4 : 3)
    portable_attention(const Problem<T> problem) {
#if __CUDA_ARCH__ >= 800
  using KeyTile = Tile<block_keys, head_size>;
  using WarpTile = Tile<warp_rows, head_size>;
  extern __shared__ __align__(128) char memory[];
  const int warp = threadIdx.x / 32;
  const KeyTile keys{static_cast<Word>(__cvta_generic_to_shared(memory))};
  const KeyTile values{keys.start + KeyTile::bytes};
  const WarpTile own{values.start + KeyTile::bytes + warp * WarpTile::bytes};

  const AttentionShape& shape = problem.shape;
  const BlockTask task(shape, tile_rows);
  const int row = task.tile * tile_rows + warp * warp_rows;
  const auto fetch = [&](KeyTile tile, const Array<const T>& array, int block) {
    tile.template fetch<threads>(array.at(task.batch, task.key_head, block * block_keys),
                                 array.strides.position, shape.length - block * block_keys,
                                 32 * warp + lane());
  };

  own.template fetch<32>(problem.queries.at(task.batch, task.head, row),
                         problem.queries.strides.position, shape.length - row, lane());
  fetch(keys, problem.keys, task.last_block);
  wait_for_copies();
  __syncthreads();
  Word queries[head_size / 4];
  load_queries(queries, own);

  Softmax<T> softmax;
  float output[head_size / 2] = {};
#pragma unroll 1
  for (int block = task.last_block; block >= 0; --block) {
    fetch(values, problem.values, block);
    float scores[block_keys / 2];
    multiply_keys<T>(scores, queries, keys);
    if (block == task.last_block) {
      mask(scores, row, block * block_keys, shape.length, shape.causal);
      softmax.start(scores, problem.scale_log2);
    } else if (!softmax.try_add(scores, problem.scale_log2)) {
      multiply_keys<T>(scores, queries, keys);
      softmax.rebase(scores, problem.scale_log2, output);
    }
    Word weights[block_keys / 4];
    pack_all<T>(weights, scores);
    wait_for_copies();
    __syncthreads();

    if (block > 0) fetch(keys, problem.keys, block - 1);
    multiply_values<T>(output, weights, values);
    wait_for_copies();
    __syncthreads();
  }
  store_rows(output, softmax.normalisers(), own, problem.output.at(task.batch, task.head, row),
             problem.output.strides.position, shape.length - row);
#endif
}

}  // namespace

template <class T>
void launch_portable(const Problem<T>& problem, cudaStream_t stream) {
  with_head_size(problem.shape, [&](auto head_size) {
    const Grid grid{BlockTask::count(problem.shape, tile_rows), threads,
                    3 * Tile<block_keys, head_size()>::bytes};
    cudaFuncAttributes built{};
    check_cuda(cudaFuncGetAttributes(&built, portable_attention<T, head_size()>),
               "attention: finding the portable kernel");
    if (built.ptxVersion < 80) {
      throw std::runtime_error(
          "attention: the portable kernel was not built; add 80 or later to CUDAARCHS");
    }
    reserve_shared_memory(portable_attention<T, head_size()>, grid.shared_bytes);
    launch(portable_attention<T, head_size()>, grid, stream, problem);
  });
}

template void launch_portable(const Problem<__nv_bfloat16>&, cudaStream_t);
template void launch_portable(const Problem<__half>&, cudaStream_t);

}  // namespace kernels::flash
