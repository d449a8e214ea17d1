#include "kernels/moe/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace kernels::moe {
namespace {

using Vector = std::vector<double>;

constexpr double sum_error = 0x1p-20;
constexpr double silu_error = 0x1p-16;  ///< of a fast exponential, relative, down to exp(-88)
constexpr double bf16_error = 0x1p-8;
constexpr double limit = 10;

/// Values, and how far each may be off.
struct Uncertain {
  Vector value;
  Vector error;
};

double scale_of(std::uint8_t byte) { return std::ldexp(1.0, byte - 127); }

double from_e4m3(std::uint8_t bits) {
  const int exponent = bits >> 3 & 15;
  const int mantissa = bits & 7;
  if (exponent == 15 && mantissa == 7) return std::nan("");
  const double size =
      exponent == 0 ? std::ldexp(mantissa, -9) : std::ldexp(8 + mantissa, exponent - 10);
  return bits >= 128 ? -size : size;
}

Uncertain product(const Fp4Matrices& matrices, std::size_t expert, std::size_t rows,
                  const Uncertain& x) {
  static constexpr std::array<double, 16> e2m1{0, 0.5,  1,  1.5,  2,  3,  4,  6,
                                               0, -0.5, -1, -1.5, -2, -3, -4, -6};
  const std::size_t columns = x.value.size();
  Uncertain y{Vector(rows), Vector(rows)};
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t start = (expert * rows + row) * columns;
    for (std::size_t first = 0; first < columns; first += block_size) {
      double sum = 0;
      double error = 0;
      for (std::size_t column = first; column < first + block_size; ++column) {
        const double w = e2m1[matrices.values[(start + column) / 2] >> column % 2 * 4 & 15];
        sum += w * x.value[column];
        error += std::abs(w) * (x.error[column] + sum_error * std::abs(x.value[column]));
      }
      const double scale = scale_of(matrices.scales[(start + first) / block_size]);
      y.value[row] += scale * sum;
      y.error[row] += scale * error;
    }
  }
  return y;
}

Uncertain activate(const Uncertain& gate_and_up, double weight) {
  const auto swiglu = [weight](double gate, double up) {
    gate = std::min(gate, limit);
    return gate / (1 + std::exp(-gate)) * std::clamp(up, -limit, limit) * weight;
  };
  const auto& [value, error] = gate_and_up;
  const std::size_t size = value.size() / 2;
  Uncertain h{Vector(size), Vector(size)};
  for (std::size_t gate = 0, up = size; gate < size; ++gate, ++up) {
    h.value[gate] = swiglu(value[gate], value[up]);
    for (const double gate_off : {-error[gate], error[gate]}) {
      for (const double up_off : {-error[up], error[up]}) {
        const double other = swiglu(value[gate] + gate_off, value[up] + up_off);
        h.error[gate] = std::max(h.error[gate], std::abs(other - h.value[gate]));
      }
    }
    h.error[gate] += silu_error * std::abs(h.value[gate]);
  }
  return h;
}

/// `largest` is the greatest magnitude in the value's block.
double round_in_block(double value, double largest) {
  if (largest <= 0 || value == 0 || std::isnan(value)) return largest <= 0 ? 0 : value;
  int scale = std::ilogb(largest) - 8;
  if (std::ldexp(448.0, scale) < largest) ++scale;
  const double step = std::ldexp(1.0, std::max(std::ilogb(value) - 3, scale - 9));
  return std::nearbyint(value / step) * step;
}

void requantise(Uncertain& h) {
  for (std::size_t first = 0; first < h.value.size(); first += block_size) {
    double largest = 0;
    double doubt = 0;
    for (std::size_t i = first; i < first + block_size; ++i) {
      largest = std::max(largest, std::abs(h.value[i]));
      doubt = std::max(doubt, h.error[i]);
    }
    for (std::size_t i = first; i < first + block_size; ++i) {
      const double rounded = round_in_block(h.value[i], largest);
      double error = 0;
      for (const double other : {h.value[i] - h.error[i], h.value[i] + h.error[i]}) {
        for (const double other_largest : {largest - doubt, largest + doubt}) {
          error = std::max(error, std::abs(round_in_block(other, other_largest) - rounded));
        }
      }
      h.value[i] = rounded;
      h.error[i] = error;
    }
  }
}

}  // namespace

Reference reference(const Shape& shape, const std::vector<Weights>& weights, const Tokens& tokens) {
  const std::size_t hidden = shape.hidden;
  const std::size_t per_rank = shape.experts / weights.size();
  Reference result{Vector(tokens.count * hidden), Vector(tokens.count * hidden)};
  for (int token = 0; token < tokens.count; ++token) {
    const std::size_t start = token * hidden;
    Uncertain x{Vector(hidden), Vector(hidden)};
    for (std::size_t i = 0; i < hidden; ++i) {
      x.value[i] =
          from_e4m3(tokens.values[start + i]) * scale_of(tokens.scales[(start + i) / block_size]);
    }
    for (int slot = token * shape.top_k; slot < (token + 1) * shape.top_k; ++slot) {
      if (tokens.experts[slot] == masked) continue;
      const Weights& owner = weights.at(tokens.experts[slot] / per_rank);
      const std::size_t expert = tokens.experts[slot] % per_rank;
      Uncertain h =
          activate(product(owner.w1, expert, 2 * shape.intermediate, x), tokens.weights[slot]);
      requantise(h);
      const Uncertain part = product(owner.w2, expert, hidden, h);
      for (std::size_t i = 0; i < hidden; ++i) {
        result.output[start + i] += part.value[i];
        result.allowance[start + i] +=
            part.error[i] + bf16_error * (std::abs(part.value[i]) + part.error[i]);
      }
    }
  }
  for (std::size_t i = 0; i < result.output.size(); ++i) {
    result.allowance[i] += bf16_error * (std::abs(result.output[i]) + result.allowance[i]);
  }
  return result;
}

}  // namespace kernels::moe
