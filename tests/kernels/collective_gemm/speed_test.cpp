// Each case times ours and its peer in turns, and checks what ours writes.

#include "tests/kernels/collective_gemm/block_problem.hpp"
#include "tests/kernels/collective_gemm/linear_problem.hpp"
#include "tests/kernels/collective_gemm/norm_problem.hpp"

namespace collective_gemm_test {
namespace {

constexpr std::int64_t rows = full_size.batch * full_size.sequence;
constexpr std::int64_t inputs = full_size.inputs;
constexpr std::int64_t outputs = full_size.outputs;

/// For this rank's share of `count` full-size GEMMs.
muster::MeasureOptions gemms(double count) {
  return {.flops = 2.0 * count * rows * inputs * outputs / muster::world().size(),
          .precision = muster::Precision::bf16};
}

/// The peer of a kernel that reads and writes `bytes` in all.
void compare_with_a_copy(const std::string& name, std::size_t bytes,
                         const std::function<void(cudaStream_t)>& ours,
                         const muster::OutputCheck& check) {
  const auto from = muster::random_buffer<std::uint8_t>(bytes / 2);
  Buffer<std::uint8_t> to(bytes / 2);
  const auto copy = [&](cudaStream_t on) {
    MUSTER_CUDA_CHECK(
        cudaMemcpyAsync(to.data(), from.data(), to.size(), cudaMemcpyDeviceToDevice, on));
  };
  muster::compare(
      {"a copy as large as " + name, copy}, {name, ours, check},
      {.bytes = static_cast<double>(bytes), .max_time = std::chrono::milliseconds(300)});
}

muster::OutputCheck check_of_output(LinearProblem& p) {
  return {[&] { p.expect_right_output(); }, p.y, p.workspace};
}

muster::OutputCheck check_of_gradients(LinearProblem& p) {
  return {[&] { p.expect_right_gradients(); }, p.dx, p.dw, p.dbias, p.workspace};
}

const auto timed_modes = testing::Values(Mode::all_gather, Mode::reduce_scatter, Mode::all_reduce);
const auto named = [](const auto& info) { return name_of(info.param); };

class CollectiveGemmSpeed : public muster::GpuTest, public testing::WithParamInterface<Mode> {};
MUSTER_NEEDS(CollectiveGemmSpeed).min_compute(8, 0).min_memory_gib(10).max_ranks(1).label("speed");

TEST_P(CollectiveGemmSpeed, AgainstCublasLt) {
  LinearProblem p(GetParam(), full_size, Place(1));
  MeshGemm gemm(p.place.mesh(), {}, p.workspace);
  kernels::Blas blas;

  const auto library = [&](cudaStream_t on) {
    blas.matmul({rows, outputs, inputs}, p.x.data(), p.w.data(), p.y.data(), on, p.bias.data());
  };
  const auto forward = [&](cudaStream_t on) { p.forward(gemm, on); };
  muster::compare({"cuBLASLt", library}, {"forward", forward, check_of_output(p)}, gemms(1));

  if (p.mode == Mode::all_reduce) return;
  const auto library_twice = [&](cudaStream_t on) {
    blas.matmul({.m = rows, .n = inputs, .k = outputs, .transpose_b = true}, p.dy.data(),
                p.w.data(), p.dx.data(), on);
    blas.matmul({.m = inputs, .n = outputs, .k = rows, .transpose_a = true}, p.x.data(),
                p.dy.data(), p.dw.data(), on);
  };
  const auto backward = [&](cudaStream_t on) { p.backward(gemm, on); };
  muster::compare({"cuBLASLt for dx and dw", library_twice},
                  {"backward", backward, check_of_gradients(p)}, gemms(2));
}

INSTANTIATE_TEST_SUITE_P(, CollectiveGemmSpeed, timed_modes, named);

MUSTER_NEEDS(CollectiveGemmChunkSpeed)
    .min_compute(8, 0)
    .min_memory_gib(10)
    .max_ranks(1)
    .label("speed");

// The price of the overlap, which one GPU can show: the GEMM of one rank in 8, whole and in chunks.
TEST(CollectiveGemmChunkSpeed, AgainstOneGemm) {
  constexpr int ranks = 8;
  constexpr std::int64_t own_rows = full_size.sequence / ranks;
  kernels::Blas blas;
  for (const Mode mode : {Mode::all_gather, Mode::reduce_scatter}) {
    const Shape local = local_shape(mode, full_size, {.tensor = ranks});
    const std::int64_t k = local.inputs;
    const std::int64_t n = local.outputs;
    LinearProblem p(mode, local, Place(1));

    const auto whole = [&](cudaStream_t on) {
      blas.matmul({rows, n, k}, p.x.data(), p.w.data(), p.y.data(), on, p.bias.data());
    };
    const auto in_chunks = [&](cudaStream_t on) {
      for (const Chunk chunk : chunks_of(own_rows, Schedule().chunks)) {
        blas.matmul({.m = chunk.rows,
                     .n = n,
                     .k = k,
                     .batches = rows / own_rows,
                     .stride_a = own_rows * k,
                     .stride_b = kernels::Matmul::shared,
                     .stride_c = own_rows * n},
                    p.x.data() + chunk.begin * k, p.w.data(), p.y.data() + chunk.begin * n, on,
                    p.bias.data());
      }
    };
    muster::compare({name_of(mode) + ", whole", whole},
                    {name_of(mode) + ", in chunks", in_chunks, check_of_output(p)},
                    gemms(1.0 / ranks));
  }
}

class CollectiveGemmNormSpeed : public testing::TestWithParam<NormKind> {};
MUSTER_NEEDS(CollectiveGemmNormSpeed)
    .min_compute(8, 0)
    .min_memory_gib(10)
    .max_ranks(1)
    .label("speed");

TEST_P(CollectiveGemmNormSpeed, AgainstACopy) {
  NormProblem p({GetParam(), rows, inputs});
  const std::size_t bytes = p.x.size() * sizeof(bf16);

  compare_with_a_copy("forward", 2 * bytes, [&](cudaStream_t on) { p.forward(on); },
                      {[&] { p.expect_right_output(); }, p.y});
  compare_with_a_copy("backward", 3 * bytes, [&](cudaStream_t on) { p.backward(on); },
                      {[&] { p.expect_right_gradients(); }, p.dx, p.dgamma, p.dbeta});
}

INSTANTIATE_TEST_SUITE_P(, CollectiveGemmNormSpeed, testing::Values(NormKind::rms, NormKind::layer),
                         named);

MUSTER_NEEDS(CollectiveGemmBlockSpeed)
    .min_compute(8, 0)
    .min_memory_gib(40)
    .max_ranks(1)
    .label("speed");

TEST(CollectiveGemmBlockSpeed, GeluAgainstACopy) {
  const Tensor x(1, rows, outputs, muster::normal());
  const Tensor dy(1, rows, outputs);
  Buffer<bf16> out(x.size());
  const std::size_t bytes = x.size() * sizeof(bf16);

  const auto forward = [&](cudaStream_t on) {
    gelu_forward(x.data(), out.data(), rows * outputs, on);
  };
  const auto is_gelu = [&] { EXPECT_THAT(out, IsWithinRounding(reference::gelu(x))); };
  compare_with_a_copy("forward", 2 * bytes, forward, {is_gelu, out});

  const auto backward = [&](cudaStream_t on) {
    gelu_backward(x.data(), dy.data(), out.data(), rows * outputs, on);
  };
  const auto is_its_gradient = [&] {
    EXPECT_THAT(out, IsWithinRounding(reference::gelu_gradient(x, dy)));
  };
  compare_with_a_copy("backward", 3 * bytes, backward, {is_its_gradient, out});
}

TEST(CollectiveGemmBlockSpeed, ForwardAndBackward) {
  BlockProblem p({full_size.batch, full_size.sequence, inputs, outputs}, Place(1), {});

  const auto both_ways = [&](cudaStream_t on) {
    p.forward(on);
    p.backward(on);
  };
  const auto is_right = [&] {
    p.expect_right_output();
    p.expect_right_gradients();
  };
  muster::MeasureOptions options = gemms(6);
  options.check = {is_right, p.y, p.dx, p.dgamma, p.dbeta, p.dw1, p.db1, p.dw2, p.db2};
  muster::measure("block", both_ways, options);
}

// Only real links can show what the overlap gains: ranks that share a GPU take turns.
class CollectiveGemmOverlapSpeed : public CollectiveGemmSpeed {};
MUSTER_NEEDS(CollectiveGemmOverlapSpeed)
    .nvlink()
    .ranks(2, 4, 8)
    .min_compute(8, 0)
    .min_memory_gib(10)
    .label("speed");

TEST_P(CollectiveGemmOverlapSpeed, AgainstThePlainForm) {
  LinearProblem p(GetParam(), full_size, Place(1));
  MeshGemm plain(p.place.mesh(), Schedule::plain(), p.workspace);
  MeshGemm overlapped(p.place.mesh(), {}, p.workspace);

  muster::compare({"forward, plain", [&](cudaStream_t on) { p.forward(plain, on); }},
                  {"forward, overlapped", [&](cudaStream_t on) { p.forward(overlapped, on); },
                   check_of_output(p)},
                  gemms(1));

  if (p.mode == Mode::all_reduce) return;
  muster::compare({"backward, plain", [&](cudaStream_t on) { p.backward(plain, on); }},
                  {"backward, overlapped", [&](cudaStream_t on) { p.backward(overlapped, on); },
                   check_of_gradients(p)},
                  gemms(2));
}

INSTANTIATE_TEST_SUITE_P(, CollectiveGemmOverlapSpeed, timed_modes, named);

}  // namespace
}  // namespace collective_gemm_test
