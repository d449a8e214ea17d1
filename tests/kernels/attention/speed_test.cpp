// Times and peak memory. tests/benchmarks/attention_peers.py compares with other libraries.

#include <algorithm>
#include <chrono>
#include <vector>

#include <muster/cuda.hpp>

#include "tests/kernels/attention/problem.hpp"

namespace {

using kernels::AttentionPath;
using kernels::AttentionShape;

/// To be quick, checks only the first head and the last or, of a longer sequence, its first and its
/// last 2,048 rows. The other suites check whole outputs.
template <class T>
void expect_both_ends_right(const AttentionProblem<T>& problem) {
  const AttentionShape& shape = problem.shape;
  const std::size_t count = std::min(shape.length, 2048);
  for (const std::size_t first : {std::size_t{0}, shape.query_count() / shape.head_size - count}) {
    muster::Buffer<double> expected(count * shape.head_size);
    kernels::reference_attention(shape, problem.queries.data(), problem.keys.data(),
                                 problem.values.data(), problem.scale(), expected.data(),
                                 muster::stream(), kernels::AttentionRows{first, count});
    EXPECT_THAT(problem.output.slice(first * shape.head_size, expected.size()),
                muster::IsCloseInNorm(expected, AttentionProblem<T>::tolerance))
        << name_of(shape) << " from row " << first;
  }
}

template <class T>
muster::Measurement time_and_check(AttentionProblem<T>& problem, muster::Precision precision) {
  const AttentionShape& shape = problem.shape;
  return muster::measure(name_of(shape), [&](cudaStream_t stream) { problem.launch(stream); },
                         {.bytes = 2.0 * (shape.query_count() + shape.key_count()) * sizeof(T),
                          .flops = shape.flops(),
                          .precision = precision,
                          .max_time = std::chrono::milliseconds(100),
                          .check = {[&] { expect_both_ends_right(problem); }, problem.output}});
}

MUSTER_NEEDS(AttentionSpeed).max_ranks(1).min_compute(8, 0).label("speed");

TEST(AttentionSpeed, Bf16) {
  for (AttentionShape shape :
       {AttentionShape{1, 8, 8, 128, 64}, AttentionShape{4, 8, 8, 512, 64},
        AttentionShape{16, 8, 8, 2048, 64}, AttentionShape{4, 32, 32, 2048, 128}}) {
    for (const bool causal : {false, true}) {
      shape.causal = causal;
      AttentionProblem<__nv_bfloat16> problem{shape};
      time_and_check(problem, muster::Precision::bf16);
    }
  }
}

TEST(AttentionSpeed, PortableBf16) {
  AttentionProblem<__nv_bfloat16> problem{{4, 32, 32, 2048, 128},
                                          {.path = AttentionPath::portable}};
  time_and_check(problem, muster::Precision::bf16);
}

TEST(AttentionSpeed, F32) {
  AttentionProblem<float> problem{{4, 8, 8, 2048, 128}};
  time_and_check(problem, muster::Precision::f32);
}

TEST(AttentionSpeed, SmallF32) {
  AttentionProblem<float> problem{{1, 8, 8, 128, 64}};
  time_and_check(problem, muster::Precision::f32);
  problem.expect_right();
}

TEST(AttentionSpeed, LongSequenceNeedsNoSquareBuffer) {
  AttentionProblem<__nv_bfloat16> problem{{.length = 65536, .head_size = 128, .causal = true}};
  const auto measured = time_and_check(problem, muster::Precision::bf16);
  // The four arrays take 64 MiB. Scores in bf16 would take 8 GiB.
  EXPECT_LT(measured.peak_memory, 128 << 20);
}

// A suite of its own, which the gate leaves out: a baseline does not say which processor it had.
MUSTER_NEEDS(AttentionAgainstCpu).max_ranks(1).min_compute(8, 0).label("speed");

TEST(AttentionAgainstCpu, SmallF32) {
  AttentionProblem<float> problem{{1, 8, 8, 128, 64}};
  const auto queries = as_doubles(problem.queries);
  const auto keys = as_doubles(problem.keys);
  const auto values = as_doubles(problem.values);
  std::vector<double> on_cpu;
  const auto cpu = [&] {
    on_cpu = kernels::reference_attention(problem.shape, queries, keys, values, problem.scale());
  };
  const auto agrees = [&] {
    EXPECT_THAT(problem.output, muster::IsCloseInNorm(on_cpu, problem.tolerance));
  };
  muster::compare({"reference on one CPU core", cpu},
                  {"f32 on the GPU",
                   [&](cudaStream_t stream) { problem.launch(stream); },
                   {agrees, problem.output}},
                  {.flops = problem.shape.flops()});
}

}  // namespace
