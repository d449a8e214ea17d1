// What the NCCL call recorder adds to a call: ncclAllReduce, which is recorded, beside
// pncclAllReduce, which is not, in alternating batches. A count of 0 keeps NCCL's own share small.

#include <chrono>
#include <cstdio>
#include <muster/nccl.hpp>

namespace {

constexpr int batches = 100;
constexpr int calls = 10000;

double nanoseconds_per_call(decltype(&ncclAllReduce) all_reduce, float* data) {
  ncclComm_t comm = muster::comm();
  cudaStream_t stream = muster::stream();
  int refused = 0;
  const auto began = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) {
    refused += all_reduce(data, data, 0, ncclFloat, ncclSum, comm, stream) == ncclSuccess ? 0 : 1;
  }
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - began;
  EXPECT_EQ(refused, 0);
  return took.count() / calls;
}

MUSTER_NEEDS(Recorder).nccl();

TEST(Recorder, Cost) {
  muster::Buffer<float> data(1);
  // Means, since the cost of sending the calls to the runner falls on few batches.
  double recorded = 0;
  double plain = 0;
  for (int batch = 0; batch < batches; ++batch) {
    recorded += nanoseconds_per_call(ncclAllReduce, data.data()) / batches;
    plain += nanoseconds_per_call(pncclAllReduce, data.data()) / batches;
  }
  std::printf("recorded %.0f ns, plain %.0f ns: %.0f ns more a call, %.2f x\n", recorded, plain,
              recorded - plain, recorded / plain);
}

}  // namespace
