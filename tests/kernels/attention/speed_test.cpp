// Times and peak memory. tests/benchmarks/attention_peers.py compares with other libraries.

#include <chrono>
#include <vector>

#include <muster/cuda.hpp>

#include "tests/kernels/attention/problem.hpp"

namespace {

using kernels::AttentionPath;
using kernels::AttentionShape;

template <class T>
muster::MeasureOptions work_of(const AttentionShape& shape, muster::Precision precision) {
  return {.bytes = 2.0 * (shape.query_count() + shape.key_count()) * sizeof(T),
          .flops = shape.flops(),
          .precision = precision,
          .max_time = std::chrono::milliseconds(100)};
}

/// Checks the first head only, to be quick. The other suites check whole outputs.
template <class T>
void expect_first_head_right(const AttentionProblem<T>& problem, std::size_t length) {
  AttentionShape head{
      1, 1, 1, static_cast<int>(length), problem.shape.head_size, problem.shape.causal};
  muster::Buffer<double> expected(head.query_count());
  kernels::reference_attention(head, problem.queries.data(), problem.keys.data(),
                               problem.values.data(), problem.scale(), expected.data(),
                               muster::stream());
  EXPECT_THAT(problem.output.slice(0, expected.size()),
              muster::IsCloseInNorm(expected, AttentionProblem<T>::tolerance));
}

MUSTER_NEEDS(AttentionSpeed).max_ranks(1).min_compute(8, 0).label("speed");

TEST(AttentionSpeed, Bf16) {
  for (AttentionShape shape :
       {AttentionShape{1, 8, 8, 128, 64}, AttentionShape{4, 8, 8, 512, 64},
        AttentionShape{16, 8, 8, 2048, 64}, AttentionShape{4, 32, 32, 2048, 128}}) {
    for (const bool causal : {false, true}) {
      shape.causal = causal;
      AttentionProblem<__nv_bfloat16> problem{shape};
      muster::measure(
          name_of(shape), [&](cudaStream_t stream) { problem.launch(stream); },
          work_of<__nv_bfloat16>(shape, muster::Precision::bf16));
      expect_first_head_right(problem, shape.length);
    }
  }
}

TEST(AttentionSpeed, PortableBf16) {
  AttentionProblem<__nv_bfloat16> problem{{4, 32, 32, 2048, 128},
                                          {.path = AttentionPath::portable}};
  muster::measure(
      name_of(problem.shape), [&](cudaStream_t stream) { problem.launch(stream); },
      work_of<__nv_bfloat16>(problem.shape, muster::Precision::bf16));
  expect_first_head_right(problem, problem.shape.length);
}

TEST(AttentionSpeed, F32) {
  AttentionProblem<float> problem{{4, 8, 8, 2048, 128}};
  muster::measure(
      name_of(problem.shape), [&](cudaStream_t stream) { problem.launch(stream); },
      work_of<float>(problem.shape, muster::Precision::f32));
  expect_first_head_right(problem, problem.shape.length);
}

TEST(AttentionSpeed, CpuAgainstGpu) {
  AttentionProblem<float> problem{{1, 8, 8, 128, 64}};
  const auto queries = as_doubles(problem.queries);
  const auto keys = as_doubles(problem.keys);
  const auto values = as_doubles(problem.values);
  std::vector<double> on_cpu;
  const auto cpu = [&] {
    on_cpu = kernels::reference_attention(problem.shape, queries, keys, values, problem.scale());
  };
  // A baseline is keyed by the GPU, and the same card comes with many processors.
  muster::compare({"reference on one CPU core", cpu},
                  {"f32 on the GPU", [&](cudaStream_t stream) { problem.launch(stream); }},
                  {.flops = problem.shape.flops(),
                   .tolerance = 100,
                   .max_time = std::chrono::milliseconds(100)});
  EXPECT_THAT(problem.output, muster::IsCloseInNorm(on_cpu, problem.tolerance));
}

TEST(AttentionSpeed, LongSequenceNeedsNoSquareBuffer) {
  AttentionProblem<__nv_bfloat16> problem{{.length = 65536, .head_size = 128, .causal = true}};
  const auto measured = muster::measure(
      name_of(problem.shape), [&](cudaStream_t stream) { problem.launch(stream); },
      work_of<__nv_bfloat16>(problem.shape, muster::Precision::bf16));
  // The four arrays take 64 MiB. Scores in bf16 would take 8 GiB.
  EXPECT_LT(measured.peak_memory, 128 << 20);
  expect_first_head_right(problem, 4096);
}

}  // namespace
