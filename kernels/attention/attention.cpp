#include "kernels/attention/attention.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <string>
#include <utility>

#include "kernels/attention/problem.hpp"
#include "kernels/cuda_check.hpp"
#include "kernels/placement.hpp"

namespace kernels {
namespace {

using std::to_string;

constexpr int alignment = 16;

[[noreturn]] void refuse(const std::string& reason) {
  throw std::invalid_argument("attention: " + reason);
}

void check_shape(const AttentionShape& shape) {
  if (shape.head_size != 64 && shape.head_size != 128) {
    refuse("the head size must be 64 or 128, not " + to_string(shape.head_size));
  }
  for (const auto& [name, size] :
       {std::pair{"batch", shape.batch}, std::pair{"heads", shape.heads},
        std::pair{"key_heads", shape.key_heads}, std::pair{"length", shape.length}}) {
    if (size < 1) refuse(std::string(name) + " must be at least 1, not " + to_string(size));
  }
  if (shape.heads % shape.key_heads != 0) {
    refuse(to_string(shape.heads) + " heads cannot share " + to_string(shape.key_heads) +
           " key heads evenly");
  }
  if (1.0 * shape.batch * shape.heads * shape.length > 0x1p30) {
    refuse("batch x heads x length must be at most 2^30");
  }
}

/// Where an array lies, whatever its type.
struct Region {
  std::string name;
  const void* first;
  int element_bytes;
  int head_size;
  std::array<std::pair<std::int64_t, int>, 3> strides_and_sizes;

  std::uintptr_t begin() const { return reinterpret_cast<std::uintptr_t>(first); }

  /// A double is exact for any real array, and cannot wrap for the others.
  double end() const {
    double elements = head_size;
    for (const auto& [stride, size] : strides_and_sizes) elements += (size - 1.0) * stride;
    return begin() + elements * element_bytes;
  }
};

template <class T>
flash::Array<T> with_strides(const AttentionArray<T>& array, const AttentionShape& shape,
                             int heads) {
  const std::int64_t head = std::int64_t{shape.length} * shape.head_size;
  return {array.data,
          array.strides.value_or(AttentionStrides{heads * head, head, shape.head_size})};
}

template <class T>
Region region_of(const char* name, const flash::Array<T>& array, const AttentionShape& shape,
                 int heads) {
  const auto& [batch, head, position] = array.strides;
  return {name,
          array.data,
          sizeof(T),
          shape.head_size,
          {{{batch, shape.batch}, {head, heads}, {position, shape.length}}}};
}

void check_layout(const Region& region) {
  if (region.first == nullptr) refuse("the pointer to the " + region.name + " is null");
  if (region.begin() % alignment != 0) {
    refuse("the " + region.name + " must be aligned to 16 bytes; the pointer is " +
           to_string(region.begin() % alignment) + " bytes off");
  }
  const int unit = alignment / region.element_bytes;
  for (const auto& [stride, size] : region.strides_and_sizes) {
    if (stride < 1 || stride % unit != 0 || stride >= std::int64_t{1} << 38) {
      refuse("a stride of the " + region.name + " is " + to_string(stride) +
             "; it must be a positive multiple of " + to_string(unit) + " below 2^38");
    }
  }
}

void check_output_is_apart(const std::array<Region, 4>& regions) {
  const Region& output = regions.back();
  for (const Region& input : regions) {
    if (&input != &output && input.begin() < output.end() && output.begin() < input.end()) {
      refuse("the output overlaps the " + input.name);
    }
  }
  auto dimensions = output.strides_and_sizes;
  std::sort(dimensions.begin(), dimensions.end());
  double inner = output.head_size;
  for (const auto& [stride, size] : dimensions) {
    if (size > 1 && stride < inner) refuse("the strides of the output make it overlap itself");
    inner += (size - 1.0) * stride;
  }
}

float scale_log2(const AttentionShape& shape, const AttentionOptions& options) {
  const double scale = options.scale ? *options.scale : 1 / std::sqrt(shape.head_size);
  const auto scaled = static_cast<float>(scale * std::numbers::log2e);
  if (scale <= 0 || !std::isnormal(scaled)) {
    refuse("the scale must be positive and finite, not " + to_string(scale));
  }
  return scaled;
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check_cuda(cudaDeviceGetAttribute(&value, which, device), "cudaDeviceGetAttribute");
  return value;
}

template <class T>
void check_and_launch(const AttentionShape& shape, const AttentionArray<const T>& queries,
                      const AttentionArray<const T>& keys, const AttentionArray<const T>& values,
                      const AttentionArray<T>& output, cudaStream_t stream,
                      const AttentionOptions& options) {
  constexpr bool is_f32 = std::is_same_v<T, float>;
  const bool wants_hopper = options.path == AttentionPath::hopper;
  if (is_f32 && wants_hopper) refuse("the Hopper path takes bf16 or fp16, not f32");
  check_shape(shape);
  const flash::Problem<T> problem{shape,
                                  with_strides(queries, shape, shape.heads),
                                  with_strides(keys, shape, shape.key_heads),
                                  with_strides(values, shape, shape.key_heads),
                                  with_strides(output, shape, shape.heads),
                                  scale_log2(shape, options)};
  const std::array regions{region_of("queries", problem.queries, shape, shape.heads),
                           region_of("keys", problem.keys, shape, shape.key_heads),
                           region_of("values", problem.values, shape, shape.key_heads),
                           region_of("output", problem.output, shape, shape.heads)};
  for (const Region& region : regions) check_layout(region);
  check_output_is_apart(regions);

  int device = 0;
  check_cuda(cudaGetDevice(&device), "attention: finding a GPU");
  for (const Region& region : regions) {
    if (!is_on_current_gpu(region.first)) {
      refuse("the " + region.name + " must be in the memory of the current GPU");
    }
  }
  const int major = attribute(cudaDevAttrComputeCapabilityMajor, device);
  if (wants_hopper ? major != 9 : major < 8) {
    refuse(std::string(wants_hopper ? "the Hopper path needs compute capability 9.0"
                                    : "compute capability 8.0 or later is needed") +
           ", and this GPU has " + to_string(major) + "." +
           to_string(attribute(cudaDevAttrComputeCapabilityMinor, device)));
  }

  // The Hopper kernel's tiles of 128 would be at least half empty.
  const bool is_short = shape.length <= 64;
  if constexpr (is_f32) {
    flash::launch_f32(problem, stream);
  } else if (wants_hopper ||
             (options.path == AttentionPath::automatic && major == 9 && !is_short)) {
    flash::launch_hopper(problem, attribute(cudaDevAttrMultiProcessorCount, device), stream);
  } else {
    flash::launch_portable(problem, stream);
  }
}

}  // namespace

void attention(const AttentionShape& shape, AttentionArray<const __nv_bfloat16> queries,
               AttentionArray<const __nv_bfloat16> keys, AttentionArray<const __nv_bfloat16> values,
               AttentionArray<__nv_bfloat16> output, cudaStream_t stream,
               const AttentionOptions& options) {
  check_and_launch(shape, queries, keys, values, output, stream, options);
}

void attention(const AttentionShape& shape, AttentionArray<const __half> queries,
               AttentionArray<const __half> keys, AttentionArray<const __half> values,
               AttentionArray<__half> output, cudaStream_t stream,
               const AttentionOptions& options) {
  check_and_launch(shape, queries, keys, values, output, stream, options);
}

void attention(const AttentionShape& shape, AttentionArray<const float> queries,
               AttentionArray<const float> keys, AttentionArray<const float> values,
               AttentionArray<float> output, cudaStream_t stream, const AttentionOptions& options) {
  check_and_launch(shape, queries, keys, values, output, stream, options);
}

}  // namespace kernels
