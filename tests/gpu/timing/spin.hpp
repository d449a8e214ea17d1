#pragma once

#include <cuda_runtime_api.h>

/// A kernel that runs for this long by the GPU's own clock.
void launch_spin(int microseconds, cudaStream_t stream);
