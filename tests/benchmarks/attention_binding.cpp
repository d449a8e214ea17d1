// The entry through which attention_peers.py calls the kernels.

#include <exception>
#include <string>

#include "kernels/attention/attention.hpp"

/// For dense bf16 arrays. Returns null, or what went wrong.
extern "C" const char* attention_bf16(int batch, int heads, int length, int head_size, bool causal,
                                      bool portable, const __nv_bfloat16* queries,
                                      const __nv_bfloat16* keys, const __nv_bfloat16* values,
                                      __nv_bfloat16* output, cudaStream_t stream) {
  using kernels::AttentionPath;
  thread_local std::string reason;
  try {
    kernels::attention({batch, heads, heads, length, head_size, causal}, queries, keys, values,
                       output, stream,
                       {.path = portable ? AttentionPath::portable : AttentionPath::automatic});
    return nullptr;
  } catch (const std::exception& error) {
    reason = error.what();
    return reason.c_str();
  }
}
