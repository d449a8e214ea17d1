#include "kernels/attention/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace kernels {

std::vector<double> reference_attention(const AttentionShape& shape,
                                        const std::vector<double>& queries,
                                        const std::vector<double>& keys,
                                        const std::vector<double>& values, double scale) {
  if (shape.key_heads < 1 || shape.heads % shape.key_heads != 0 ||
      queries.size() != shape.query_count() || keys.size() != shape.key_count() ||
      values.size() != shape.key_count()) {
    throw std::invalid_argument("reference_attention: the arrays do not fit the shape");
  }
  const std::size_t size = shape.head_size;
  const std::size_t length = shape.length;
  std::vector<double> output(queries.size());
  std::vector<double> logits;
  for (std::size_t row = 0; row * size < queries.size(); ++row) {
    const double* query = &queries[row * size];
    const std::size_t first_key = row / length / (shape.heads / shape.key_heads) * length;
    logits.resize(shape.causal ? row % length + 1 : length);
    for (std::size_t j = 0; j < logits.size(); ++j) {
      logits[j] =
          scale * std::inner_product(query, query + size, &keys[(first_key + j) * size], 0.0);
    }
    const double greatest = *std::max_element(logits.begin(), logits.end());
    double total = 0;
    for (std::size_t j = 0; j < logits.size(); ++j) {
      const double weight = std::exp(logits[j] - greatest);
      total += weight;
      for (std::size_t i = 0; i < size; ++i) {
        output[row * size + i] += weight * values[(first_key + j) * size + i];
      }
    }
    for (std::size_t i = 0; i < size; ++i) output[row * size + i] /= total;
  }
  return output;
}

}  // namespace kernels
