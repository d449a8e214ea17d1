#include "kernels/moe/checks.hpp"

#include <limits>
#include <stdexcept>
#include <string>

namespace kernels::moe {
namespace {

using std::to_string;

[[noreturn]] void refuse(const std::string& why) {
  throw std::invalid_argument("mixture of experts: " + why);
}

void check_size(const std::string& name, int size, int least, int most, int step = 1) {
  if (size >= least && size <= most && size % step == 0) return;
  const std::string multiple = step > 1 ? "a multiple of " + to_string(step) + " " : "";
  refuse(name + " is " + to_string(size) + ", and must be " + multiple + "from " +
         to_string(least) + " to " + to_string(most));
}

void check_pointer(const std::string& name, const void* pointer, std::uintptr_t alignment) {
  if (pointer == nullptr) refuse(name + " is null");
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0) {
    refuse(name + " is not aligned to " + to_string(alignment) + " bytes");
  }
}

std::string describe_experts(const Shape& shape, int experts) {
  return to_string(experts) + " experts of hidden " + to_string(shape.hidden) +
         " and intermediate " + to_string(shape.intermediate);
}

std::string describe(const Shape& shape) {
  return describe_experts(shape, shape.experts) + ", top_k " + to_string(shape.top_k) +
         " and max_tokens " + to_string(shape.max_tokens);
}

}  // namespace

Shape checked(const Shape& shape, int world_size) {
  constexpr int widest = 1 << 16;
  check_size("the world size", world_size, 1, 64);
  check_size("hidden", shape.hidden, 256, widest, 256);
  check_size("intermediate", shape.intermediate, 128, widest, 128);
  check_size("experts", shape.experts, world_size, max_experts, world_size);
  check_size("top_k", shape.top_k, 1, max_top_k);
  // Rows and tiles are counted in ints, and one rank may receive every slot of every token.
  constexpr int most_rows = std::numeric_limits<int>::max() / 16;
  check_size("max_tokens", shape.max_tokens, 1, most_rows / shape.top_k / world_size);
  return shape;
}

void check_agreement(const std::vector<Shape>& shapes) {
  for (std::size_t rank = 1; rank < shapes.size(); ++rank) {
    if (describe(shapes[rank]) == describe(shapes[0])) continue;
    refuse("rank " + to_string(rank) + " has " + describe(shapes[rank]) + "; rank 0 has " +
           describe(shapes[0]));
  }
}

void check_weights(const Weights& weights) {
  check_pointer("w1.values", weights.w1.values, 4);
  check_pointer("w1.scales", weights.w1.scales, 1);
  check_pointer("w2.values", weights.w2.values, 4);
  check_pointer("w2.scales", weights.w2.scales, 1);
}

void check_fit(const Shape& ours, int world_size, const Shape& theirs, int their_experts) {
  const std::string needed = describe_experts(ours, ours.experts / world_size);
  const std::string given = describe_experts(theirs, their_experts);
  if (given != needed) refuse("the weights hold " + given + ", and this rank needs " + needed);
}

void check_call(const Shape& shape, const Tokens& tokens, const void* output,
                const std::int32_t* expert_counts) {
  check_size("tokens.count", tokens.count, 0, shape.max_tokens);
  check_pointer("expert_counts", expert_counts, 4);
  if (tokens.count == 0) return;
  check_pointer("tokens.values", tokens.values, 16);
  check_pointer("tokens.scales", tokens.scales, 8);
  check_pointer("tokens.experts", tokens.experts, 4);
  check_pointer("tokens.weights", tokens.weights, 4);
  check_pointer("output", output, 16);
}

void refuse_route(const Shape& shape, int rank, int slot) {
  refuse("slot " + to_string(slot % shape.top_k) + " of token " + to_string(slot / shape.top_k) +
         " on rank " + to_string(rank) + " names no expert from 0 to " +
         to_string(shape.experts - 1) + ", and is not -1");
}

}  // namespace kernels::moe
