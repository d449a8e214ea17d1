#pragma once

// What the collective GEMM's suites share: the mesh, arrays that can be cut into shards, and a
// matcher for the reference's results.

#include <cmath>
#include <optional>
#include <string>

#include <muster/nccl.hpp>

#include "kernels/collective_gemm/mesh_gemm.hpp"
#include "kernels/collective_gemm/reference/reference.hpp"

namespace collective_gemm_test {

using namespace kernels::collective_gemm;
using muster::Buffer;
using muster::stream;
using reference::Cut;
using reference::Share;

/// This rank's place when the world is `replicas` groups of neighbouring ranks.
struct Place {
  explicit Place(int replicas)
      : size{replicas, muster::world().size() / replicas},
        data{muster::world().rank() / size.tensor, size.data},
        tensor{muster::world().rank() % size.tensor, size.tensor} {}

  /// A communicator takes about a second to make, and muster keeps each for the later tests.
  Mesh mesh() const {
    if (muster::world().size() == 1) return {};
    if (size.data == 1) return {.tensor = muster::comm()};
    return {.data = muster::split_comm(tensor.index, data.index),
            .tensor = muster::split_comm(data.index, tensor.index)};
  }

  // Of activations.
  Cut by_sequence() const { return {.batch = data, .rows = tensor}; }
  Cut by_width() const { return {.batch = data, .columns = tensor}; }
  Cut by_replica() const { return {.batch = data}; }
  // Of parameters.
  Cut by_row() const { return {.rows = tensor}; }
  Cut by_column() const { return {.columns = tensor}; }

  MeshSize size;
  Share data;
  Share tensor;
};

/// A bf16 array of [batch, rows, columns] on the GPU.
class Tensor {
 public:
  /// The same on every rank, so that each can work out what its own shard should be.
  Tensor(std::int64_t batch, std::int64_t rows, std::int64_t columns,
         const muster::Distribution& distribution = {})
      : Tensor(batch, rows, columns,
               muster::RandomDraw<bf16>(batch * rows * columns, distribution).on_device(0)) {}

  /// Scaled so that a product is about as large as its input, and as a bias.
  static Tensor weight(std::int64_t inputs, std::int64_t outputs) {
    return {1, inputs, outputs, muster::normal(0, 1 / std::sqrt(inputs))};
  }

  Tensor part(const Cut& cut) const {
    const std::int64_t batch = batch_ / cut.batch.parts;
    const std::int64_t rows = rows_ / cut.rows.parts;
    const std::int64_t columns = columns_ / cut.columns.parts;
    Buffer<bf16> values(batch * rows * columns);
    for (std::int64_t b = 0; b < batch; ++b) {
      const std::int64_t row = (cut.batch.index * batch + b) * rows_ + cut.rows.index * rows;
      MUSTER_CUDA_CHECK(cudaMemcpy2DAsync(
          values.data() + b * rows * columns, columns * sizeof(bf16),
          data() + row * columns_ + cut.columns.index * columns, columns_ * sizeof(bf16),
          columns * sizeof(bf16), rows, cudaMemcpyDeviceToDevice, stream()));
    }
    return {batch, rows, columns, std::move(values)};
  }

  const bf16* data() const { return values_.data(); }
  std::size_t size() const { return values_.size(); }

  /// As the reference takes it, with the batch stacked. It refers to this tensor.
  operator reference::Matrix() const {
    return reference::on_device(data(), batch_ * rows_, columns_);
  }

  reference::Matrix on_host() const {
    const std::vector<bf16> values = values_.to_host();
    return reference::on_host({values.begin(), values.end()}, batch_ * rows_, columns_);
  }

 private:
  Tensor(std::int64_t batch, std::int64_t rows, std::int64_t columns, Buffer<bf16> values)
      : batch_(batch), rows_(rows), columns_(columns), values_(std::move(values)) {}

  std::int64_t batch_;
  std::int64_t rows_;
  std::int64_t columns_;
  Buffer<bf16> values_;
};

/// A workspace of exactly the size asked for, between guard bands. It is made of floats so that
/// its poison is NaN, as bf16 too: a read that overtakes its write then spoils the result.
class Scratch {
 public:
  explicit Scratch(std::size_t bytes) : memory_(bytes / sizeof(float)) {}

  operator Workspace() {
    return {reinterpret_cast<std::byte*>(memory_.data()), memory_.size() * sizeof(float)};
  }

  void poison() { memory_.poison(); }

 private:
  Buffer<float> memory_;
};

/// Every element is within the allowance that the reference has derived for it.
inline auto IsWithinRounding(const reference::Matrix& exact) {
  if (!exact.on_device) {
    return muster::IsClose(std::vector(exact.values, exact.values + exact.size()))
        .absolute(std::vector(exact.allowances, exact.allowances + exact.size()));
  }
  return muster::IsClose(muster::DeviceSpan(exact.values, exact.size()))
      .absolute(muster::DeviceSpan(exact.allowances, exact.size()));
}

/// Every element equals the reference's, which must be on the device.
inline auto IsExact(const reference::Matrix& exact) {
  return muster::IsClose(muster::DeviceSpan(exact.values, exact.size())).absolute(0).relative(0);
}

/// For the name of a test.
inline std::string name_of(int replicas, Schedule schedule) {
  return "dp" + std::to_string(replicas) + (schedule.overlapped ? "_overlapped" : "_plain");
}

/// 2 × 32768 × 4096 × 8192 FLOPs.
constexpr Shape full_size{.batch = 4, .sequence = 8192, .inputs = 4096, .outputs = 8192};

}  // namespace collective_gemm_test
