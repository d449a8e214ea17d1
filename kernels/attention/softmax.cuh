#pragma once

// The online softmax of a warp's 16 rows, of which a thread sees two (tile.cuh has the layout).
//
// A weight is 2^(scale × (score - base)), times a constant. The usual base is the row's greatest
// score so far, which costs a search and a rescaling of the output in every block of keys. But any
// base gives the same quotient while the weights stay in range. So the base is the greatest score
// of the block that comes first, which is the last block of keys that the rows see, and it is
// raised only when another block's weights turn out too large. It never exceeds the row's greatest
// score, so the weights that count do not underflow.

#include <cmath>

#include "kernels/attention/instructions.cuh"

namespace kernels::flash {

/// Hides the keys past the end and, if causal, those after the query. The first two arguments are
/// positions in the sequence.
template <int count>
__device__ inline void mask(float (&scores)[count], int first_query, int first_key, int length,
                            bool causal) {
  if (!causal && first_key + 2 * count <= length) return;
  const unsigned me = lane();
  // Of each 8 columns a thread has 2. Bit n says whether it sees its n-th, and the compiler turns
  // several such bits into predicates at once.
  Word seen[2];
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    const int query = first_query + me / 4 + 8 * row;
    const int end = (causal ? min(query + 1, length) : length) - first_key;
    const int own = end / 8 * 2 + min(max(end % 8 - 2 * static_cast<int>(me % 4), 0), 2);
    seen[row] = __funnelshift_lc(~Word{0}, 0, own);
  }
#pragma unroll
  for (int row = 0; row < 2; ++row) {
#pragma unroll
    for (int n = 0; n < count / 2; ++n) {
      float& score = scores[n / 2 * 4 + 2 * row + n % 2];
      score = (seen[row] & Word{1} << n) != 0 ? score : -INFINITY;
    }
  }
}

/// Each method that takes a block's scores turns them into weights, in place, and sums them.
template <class T>
class Softmax {
 public:
  /// For the block that comes first, in which every row must see a key.
  template <int count>
  __device__ __forceinline__ void start(float (&scores)[count], float scale) {
    sum_[0] = sum_[1] = 0;
    add_against(greatest(scores, 0), greatest(scores, 1), scores, scale);
  }

  /// Returns false, on the whole warp, if a weight may be too large. The block then counts for
  /// nothing: compute its scores again, and call `rebase`.
  template <int count>
  __device__ __forceinline__ bool try_add(float (&scores)[count], float scale) {
    const float offsets[2] = {fmaf(-base_[0], scale, -headroom), fmaf(-base_[1], scale, -headroom)};
    float paced_scale = scale;
#pragma unroll
    for (int i = 0; i < count; ++i) {
      // The compiler would put all multiplications first, and leave the unit for powers idle
      // meanwhile. Making each batch of them depend on an earlier weight interleaves the two.
      if (i % batch == 0 && i >= lag) paced_scale = fmaf(scores[i - lag], 0, scale);
      scores[i] = fast_exp2(fmaf(scores[i], paced_scale, offsets[i / 2 % 2]));
    }
    const float sums[2] = {own_sum(scores, 0), own_sum(scores, 1)};
    const bool fits = sums[0] + sums[1] <= limit_;  // not if an infinite weight has led to NaN
    if (__builtin_expect(!__all_sync(whole_warp, fits), 0)) return false;
    sum_[0] += sums[0];
    sum_[1] += sums[1];
    return true;
  }

  /// Whether try_add would surely decline, on the whole warp. It leaves the scores as they are.
  template <int count>
  __device__ __forceinline__ bool is_too_large(const float (&scores)[count], float scale) const {
    const float rise =
        fmaxf(own_greatest(scores, 0) - base_[0], own_greatest(scores, 1) - base_[1]);
    return __any_sync(whole_warp, fast_exp2(fmaf(rise, scale, -headroom)) > 2 * limit_);
  }

  /// Raises the bases to this block's greatest scores, and rescales what has been summed.
  template <int count, int width>
  __device__ __forceinline__ void rebase(float (&scores)[count], float scale,
                                         float (&output)[width]) {
    float bases[2];
    float factors[2];
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      bases[row] = fmaxf(base_[row], greatest(scores, row));
      factors[row] = fast_exp2((base_[row] - bases[row]) * scale);
      sum_[row] *= factors[row];
    }
#pragma unroll
    for (int i = 0; i < width; ++i) output[i] *= factors[i / 2 % 2];
    add_against(bases[0], bases[1], scores, scale);
  }

  /// One over the sum of each row's weights.
  __device__ float2 normalisers() const {
    const auto invert = [](float sum) {
      sum += __shfl_xor_sync(whole_warp, sum, 1);
      return __fdividef(1, sum + __shfl_xor_sync(whole_warp, sum, 2));
    };
    return {invert(sum_[0]), invert(sum_[1])};
  }

 private:
  static constexpr int batch = 8;
  static constexpr int lag = 10;

  /// fp16 ends at 65504. bf16 has the range of f32, half of which is left to the values.
  static constexpr float largest_weight = is_fp16<T> ? 0x1p15F : 0x1p64F;
  /// So bf16 can also start lower, which leaves the later blocks more room to rise.
  static constexpr float headroom = std::is_same_v<T, __nv_bfloat16> ? 24 : 0;

  template <int count>
  __device__ static float own_greatest(const float (&scores)[count], int row) {
    float even = scores[2 * row];
    float odd = scores[2 * row + 1];
#pragma unroll
    for (int i = 4; i < count; i += 4) {
      even = fmaxf(even, scores[i + 2 * row]);
      odd = fmaxf(odd, scores[i + 2 * row + 1]);
    }
    return fmaxf(even, odd);
  }

  template <int count>
  __device__ static float greatest(const float (&scores)[count], int row) {
    float most = own_greatest(scores, row);
    most = fmaxf(most, __shfl_xor_sync(whole_warp, most, 1));
    return fmaxf(most, __shfl_xor_sync(whole_warp, most, 2));
  }

  template <int count>
  __device__ static float own_sum(const float (&weights)[count], int row) {
    float even = weights[2 * row];
    float odd = weights[2 * row + 1];
#pragma unroll
    for (int i = 4; i < count; i += 4) {
      even += weights[i + 2 * row];
      odd += weights[i + 2 * row + 1];
    }
    return even + odd;
  }

  /// Subtracts before it scales, so that the greatest score weighs an exact power of 2 however
  /// large it is. try_add rounds base × scale instead. Where that would show, it must always
  /// decline.
  template <int count>
  __device__ __forceinline__ void add_against(float upper, float lower, float (&scores)[count],
                                              float scale) {
    base_[0] = upper;
    base_[1] = lower;
    limit_ = fmaxf(fabsf(upper), fabsf(lower)) * scale < 0x1p11F ? largest_weight : -1;
#pragma unroll
    for (int i = 0; i < count; ++i)
      scores[i] = fast_exp2(fmaf(scores[i] - base_[i / 2 % 2], scale, -headroom));
    sum_[0] += own_sum(scores, 0);
    sum_[1] += own_sum(scores, 1);
    // Or the compiler puts the additions off, to where nothing runs beside them.
    asm volatile("" : "+f"(sum_[0]), "+f"(sum_[1]));
  }

  float base_[2];
  float limit_;
  float sum_[2];  ///< of this thread's columns only
};

}  // namespace kernels::flash
