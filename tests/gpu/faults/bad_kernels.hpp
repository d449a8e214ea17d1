#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

void launch_write(float* data, std::ptrdiff_t index, cudaStream_t stream);
/// The launch is refused, and nothing checks that.
void launch_oversized(int threads, std::size_t shared_bytes, cudaStream_t stream);
void launch_endless(cudaStream_t stream);
