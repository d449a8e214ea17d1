#include "kernels/device_array.hpp"
#include "kernels/ternary/ternary.hpp"
#include "tests/benchmarks/binding.hpp"

namespace ternary = kernels::ternary;

/// Both sizes are multiples of 128, so that `words` has two bits for each weight.
extern "C" const char* ternary_pack(int outputs, int inputs, const __nv_bfloat16* weights,
                                    std::uint32_t* words, float* scales, cudaStream_t stream) {
  return error_of([&] {
    const std::size_t size = ternary::plane_words(outputs, inputs);
    const auto both = kernels::device_array<std::uint32_t>(2 * size);
    const ternary::Planes planes{outputs, inputs, both.get(), both.get() + size, scales};
    ternary::quantize(weights, planes, stream);
    ternary::repack(planes, words, stream);
    kernels::check_cuda(cudaStreamSynchronize(stream), "packing");
  });
}

extern "C" const char* ternary_gemm(int rows, int outputs, int inputs, const __nv_bfloat16* x,
                                    std::uint32_t* words, const float* scales, __nv_bfloat16* y,
                                    cudaStream_t stream) {
  return error_of([&] { ternary::gemm(x, rows, {outputs, inputs, words, scales}, y, stream); });
}
