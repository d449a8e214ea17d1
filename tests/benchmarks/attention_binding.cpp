#include "kernels/attention/attention.hpp"
#include "tests/benchmarks/binding.hpp"

/// For dense bf16 arrays.
extern "C" const char* attention_bf16(int batch, int heads, int length, int head_size, bool causal,
                                      bool portable, const __nv_bfloat16* queries,
                                      const __nv_bfloat16* keys, const __nv_bfloat16* values,
                                      __nv_bfloat16* output, cudaStream_t stream) {
  using kernels::AttentionPath;
  return error_of([&] {
    kernels::attention({batch, heads, heads, length, head_size, causal}, queries, keys, values,
                       output, stream,
                       {.path = portable ? AttentionPath::portable : AttentionPath::automatic});
  });
}
