#pragma once

#include "kernels/attention/shape.hpp"
#include "kernels/cuda_check.hpp"

namespace kernels::flash {

/// This block's work, in a grid with a block for each tile of queries. Blocks of keys are as long
/// as the tiles. A head's last tiles come first, since under a causal mask they take longest.
struct BlockTask {
  static int count(const AttentionShape& shape, int rows) {
    return shape.batch * shape.heads * ((shape.length - 1) / rows + 1);
  }

  __device__ BlockTask(const AttentionShape& shape, int rows) {
    const int tiles = (shape.length - 1) / rows + 1;
    batch = blockIdx.x / tiles / shape.heads;
    head = blockIdx.x / tiles % shape.heads;
    key_head = head / (shape.heads / shape.key_heads);
    tile = tiles - 1 - blockIdx.x % tiles;
    last_block = shape.causal ? tile : tiles - 1;
  }

  int batch;
  int head;
  int key_head;
  int tile;
  int last_block;
};

struct Grid {
  int blocks;
  int threads;
  int shared_bytes;
};

/// Comes before `launch`. It also binds the GPU's context to a thread that has none yet.
template <class... Parameters>
void reserve_shared_memory(void (*kernel)(Parameters...), int bytes) {
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
             "attention: reserving shared memory");
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
            const Arguments&... arguments) {
  const cudaLaunchConfig_t config{dim3(grid.blocks),
                                  dim3(grid.threads),
                                  static_cast<std::size_t>(grid.shared_bytes),
                                  stream,
                                  nullptr,
                                  0};
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), "attention: the launch");
}

}  // namespace kernels::flash
