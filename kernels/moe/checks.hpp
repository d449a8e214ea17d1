#pragma once

// What both forms of the layer refuse. All throw std::invalid_argument, and touch no GPU.

#include <vector>

#include "kernels/moe/moe.hpp"

namespace kernels::moe {

/// Returns the shape.
Shape checked(const Shape& shape, int world_size);

/// Every rank's shape, in rank order.
void check_agreement(const std::vector<Shape>& shapes);

void check_weights(const Weights& weights);

/// That weights prepared for `theirs` suit a layer of the shape `ours`.
void check_fit(const Shape& ours, int world_size, const Shape& theirs, int their_experts);

void check_call(const Shape& shape, const Tokens& tokens, const void* output,
                const std::int32_t* expert_counts);

/// For a slot, token * top_k + k, in which a kernel has found an expert that does not exist.
[[noreturn]] void refuse_route(const Shape& shape, int rank, int slot);

}  // namespace kernels::moe
