// The three ways to overlap a GEMM with a collective. A chunk is the same range of rows in every
// rank's part of every sequence. Each has its own place in the staging area, laid out as
// [chunk, batch, rank, row, column], so no chunk waits for another's memory. With one chunk that is
// the order of the whole array.

#include <utility>

#include "kernels/collective_gemm/product.hpp"

namespace kernels::collective_gemm {

cudaStream_t MeshGemm::beside(cudaStream_t stream) const {
  return schedule_.overlapped ? side_.get() : stream;
}

std::vector<Chunk> MeshGemm::chunks(std::int64_t rows) const {
  return chunks_of(rows, schedule_.overlapped ? schedule_.chunks : 1);
}

/// Chunk i + 1 is gathered while chunk i is multiplied. `in_order`, if given, receives the whole
/// gathered array.
void MeshGemm::gather_multiply(const Product& product, bf16* staging, bf16* in_order,
                               cudaStream_t stream) {
  const auto [batch, sequence, inputs, outputs] = product.shape;
  const int ranks = tensor_.size();
  const std::int64_t own_rows = sequence / ranks;
  const std::vector<Chunk> parts = chunks(own_rows);
  if (in_order != nullptr && parts.size() == 1) staging = std::exchange(in_order, nullptr);

  cudaStream_t side = beside(stream);
  side_.order(stream, side);
  for (const Chunk chunk : parts) {
    bf16* const gathered = staging + chunk.begin * batch * ranks * inputs;
    tensor_.all_gather(product.in + chunk.begin * inputs, gathered,
                       {batch, chunk.rows * inputs, own_rows * inputs}, side);
    side_.order(side, stream);
    Matmul matmul = product.of_chunk(chunk, ranks);
    matmul.stride_c = own_rows * outputs;
    blas_.matmul(matmul, gathered, product.w, product.out + chunk.begin * outputs, stream,
                 product.bias);
    if (in_order == nullptr) continue;
    const std::size_t bytes = chunk.rows * inputs * sizeof(bf16);
    check_cuda(
        cudaMemcpy2DAsync(in_order + chunk.begin * inputs, own_rows * inputs * sizeof(bf16),
                          gathered, bytes, bytes, batch * ranks, cudaMemcpyDeviceToDevice, side),
        "cudaMemcpy2DAsync");
  }
  side_.order(side, stream);
}

/// Chunk i is summed and scattered while chunk i + 1 is multiplied.
void MeshGemm::multiply_scatter(const Product& product, bf16* staging, cudaStream_t stream) {
  const auto [batch, sequence, inputs, outputs] = product.shape;
  const int ranks = tensor_.size();
  const std::int64_t own_rows = sequence / ranks;

  cudaStream_t side = beside(stream);
  for (const Chunk chunk : chunks(own_rows)) {
    bf16* const terms = staging + chunk.begin * batch * ranks * outputs;
    Matmul matmul = product.of_chunk(chunk, ranks);
    matmul.stride_a = own_rows * inputs;
    blas_.matmul(matmul, product.in + chunk.begin * inputs, product.w, terms, stream, product.bias);
    side_.order(stream, side);
    tensor_.reduce_scatter(terms, product.out + chunk.begin * outputs,
                           {batch, chunk.rows * outputs, own_rows * outputs}, side);
  }
  side_.order(side, stream);
}

/// The same in place, where a chunk is simply a range of all the rows.
void MeshGemm::multiply_reduce(const Product& product, cudaStream_t stream) {
  cudaStream_t side = beside(stream);
  for (const Chunk chunk : chunks(product.rows())) {
    bf16* const terms = product.out + chunk.begin * product.shape.outputs;
    blas_.matmul(product.of_rows(chunk.rows), product.in + chunk.begin * product.shape.inputs,
                 product.w, terms, stream, product.bias);
    side_.order(stream, side);
    tensor_.all_reduce(terms, chunk.rows * product.shape.outputs, side);
  }
  side_.order(side, stream);
}

}  // namespace kernels::collective_gemm
