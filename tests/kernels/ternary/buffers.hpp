#pragma once

// Ternary matrices in muster's poisoned and guarded buffers.

#include <cstdint>
#include <ostream>
#include <vector>

#include <muster/cuda.hpp>

#include "kernels/ternary/reference.hpp"
#include "kernels/ternary/ternary.hpp"

namespace ternary_test {

namespace ternary = kernels::ternary;
namespace reference = ternary::reference;
using Bf16 = __nv_bfloat16;

struct Shape {
  int rows;
  int outputs;
  int columns;

  std::size_t x_size() const { return static_cast<std::size_t>(rows) * columns; }
  std::size_t w_size() const { return static_cast<std::size_t>(outputs) * columns; }
  std::size_t y_size() const { return static_cast<std::size_t>(rows) * outputs; }
};

inline std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << shape.rows << 'x' << shape.outputs << 'x' << shape.columns;
}

/// From a buffer, or a slice of one.
inline std::vector<double> in_double(const auto& buffer) {
  std::vector<double> values;
  values.reserve(buffer.size());
  for (const auto& value : buffer.to_host()) values.push_back(static_cast<float>(value));
  return values;
}

inline reference::Matrix quantized_on_host(const auto& buffer, int columns,
                                           double threshold = ternary::default_threshold) {
  return reference::quantize(in_double(buffer), columns, threshold);
}

struct Quantized {
  template <class T>
  Quantized(const muster::Buffer<T>& dense, int columns,
            double threshold = ternary::default_threshold)
      : scales(dense.size() / columns),
        plus(ternary::plane_words(scales.size(), columns)),
        minus(plus.size()),
        planes{static_cast<int>(scales.size()), columns, plus.data(), minus.data(), scales.data()} {
    ternary::quantize(dense.data(), planes, muster::stream(), threshold);
  }

  muster::Buffer<float> scales;
  muster::Buffer<std::uint32_t> plus;
  muster::Buffer<std::uint32_t> minus;
  ternary::Planes planes;
};

/// Keeps nothing but the packed words and the scales.
struct Weights {
  explicit Weights(Quantized quantized)
      : words(ternary::packed_words(quantized.planes.rows, quantized.planes.columns)),
        packed(ternary::repack(quantized.planes, words.data(), muster::stream())),
        scales(std::move(quantized.scales)) {}

  muster::Buffer<std::uint32_t> words;
  ternary::Packed packed;
  muster::Buffer<float> scales;
};

/// One product, with its output and its workspace. Calling it queues the work.
template <class T>
struct Gemm {
  Gemm(const muster::Buffer<T>& activations, const Weights& weights,
       ternary::Kernel choice = ternary::Kernel::automatic)
      : x(activations.data()),
        rows(activations.size() / weights.packed.columns),
        w(weights.packed),
        kernel(choice),
        workspace(ternary::workspace_bytes<T>(rows, w.columns) / sizeof(Bf16)),
        y(static_cast<std::size_t>(rows) * w.rows) {}

  void operator()(cudaStream_t stream) {
    ternary::gemm(x, rows, w, y.data(), stream,
                  {workspace.data(), workspace.size() * sizeof(Bf16), kernel});
  }

  const T* x;
  int rows;
  ternary::Packed w;
  ternary::Kernel kernel;
  muster::Buffer<Bf16> workspace;
  muster::Buffer<T> y;
};

}  // namespace ternary_test
