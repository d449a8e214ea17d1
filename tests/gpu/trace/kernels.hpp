#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

/// In blocks of 256 threads, by default one for each value.
void launch_increment(int* values, std::size_t count, cudaStream_t stream, unsigned blocks = 0);

// One fault for each of the sanitizer's checks. None shows in a result.
void launch_overrun(int* values, std::size_t count, cudaStream_t stream);
void launch_race(int* values, cudaStream_t stream);
void launch_wrong_mask(int* values, cudaStream_t stream);
