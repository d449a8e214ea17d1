// The kernels that need no Hopper, compiled as one because nvcc spends seconds on any file.

#include "kernels/ternary/convert.cuh"
#include "kernels/ternary/popcount.cuh"
#include "kernels/ternary/reference_kernels.cuh"
#include "kernels/ternary/thin.cuh"
