#include "kernels/collective_gemm/shape.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "kernels/collective_gemm/arguments.hpp"

namespace kernels::collective_gemm {
namespace {

constexpr std::int64_t most_columns = 1 << 24;
constexpr std::int64_t most_pitch = INT32_MAX;  // of cudaMemcpy2DAsync, in bytes

std::int64_t share_of(const char* name, std::int64_t size, int ranks, const char* kind) {
  if (size % ranks == 0) return size / ranks;
  throw std::invalid_argument(std::string(name) + " is " + std::to_string(size) +
                              ", which does not divide among " + std::to_string(ranks) + " " +
                              kind + "-parallel ranks; pad it to " +
                              std::to_string((size / ranks + 1) * ranks));
}

}  // namespace

Shape local_shape(Mode mode, const Shape& whole, MeshSize mesh) {
  require_size("the data-parallel size", mesh.data, INT32_MAX);
  require_size("the tensor-parallel size", mesh.tensor, INT32_MAX);
  require_size("batch", whole.batch, most_rows);
  require_size("sequence", whole.sequence, most_rows);
  require_size("batch × sequence", whole.batch * whole.sequence, most_rows);
  require_size("inputs", whole.inputs, most_columns);
  require_size("outputs", whole.outputs, most_columns);

  Shape local = whole;
  local.batch = share_of("batch", whole.batch, mesh.data, "data");
  if (mode == Mode::all_gather) {
    local.outputs = share_of("outputs", whole.outputs, mesh.tensor, "tensor");
  } else {
    local.inputs = share_of("inputs", whole.inputs, mesh.tensor, "tensor");
  }
  if (mode == Mode::all_reduce) return local;
  const std::int64_t own_rows = share_of("sequence", whole.sequence, mesh.tensor, "tensor");
  if (mode == Mode::reduce_scatter && mesh.tensor > 1) {
    require_size("a rank's part of one sequence of y, in bytes,", own_rows * whole.outputs * 2,
                 most_pitch);
  }
  return local;
}

std::vector<Chunk> chunks_of(std::int64_t rows, int chunks) {
  require_size("the number of chunks", chunks, INT32_MAX);
  const std::int64_t count = std::min<std::int64_t>(chunks, rows);
  std::vector<Chunk> parts;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t begin = rows * i / count;
    parts.push_back({begin, rows * (i + 1) / count - begin});
  }
  return parts;
}

}  // namespace kernels::collective_gemm
