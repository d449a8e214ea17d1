// A sound test with dynamic parallelism, which needs a program that is linked for it.

#include "tests/gpu/shake/luck.cuh"

namespace {

class Nested : public WithLuck {};
MUSTER_NEEDS_MATCHING("Nested.*").gpu().max_ranks(1);

__global__ void set_by_children(float* out) { set_to<<<1, 1>>>(out + blockIdx.x, 1); }

TEST_F(Nested, EachBlockLaunchesAKernel) {
  const int blocks = multiprocessors();
  Floats y = all(0, blocks);
  set_by_children<<<blocks, 1, 0, first>>>(y.data());
  expect_all(y, 1);
}

}  // namespace
