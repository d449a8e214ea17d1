// Compiled by nvcc as C++17, as a user's test may be.

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <gtest/gtest-spi.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <muster/cuda.hpp>
#include <optional>
#include <stdexcept>
#include <vector>

namespace muster {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using Interceptor = testing::ScopedFakeTestPartResultReporter;

template <class T>
__global__ void copy_kernel(T* to, const T* from, int begin, int end) {
  for (int i = begin; i < end; ++i) to[i] = from[i];
}

template <class T>
void copy(Buffer<T>& to, const Buffer<T>& from, int begin, int end) {
  copy_kernel<<<1, 1, 0, stream()>>>(to.data(), from.data(), begin, end);
}

template <class T>
void copy_between_new_buffers(int size, int begin, int end) {
  const Buffer<T> from(size);
  Buffer<T> to(size);
  copy(to, from, begin, end);
}

void overrun(Buffer<float>& buffer) {
  MUSTER_CUDA_CHECK(cudaMemsetAsync(buffer.data() + buffer.size(), 0, 1, stream()));
}

MUSTER_NEEDS_MATCHING("Buffers*").gpu().max_ranks(1);

TEST(Buffers, StartAlignedAndPoisoned) {
  const Buffer<float> floats(1003);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(floats.data()) % 256, 0U);
  EXPECT_THAT(floats.to_host(), Each(IsNan()));
  EXPECT_THAT(Buffer<std::uint16_t>(2).to_host(), ElementsAre(0xA5A5, 0xA5A5));
  EXPECT_THAT(Buffer<float3>(1).to_host()[0].z, IsNan());
}

TEST(Buffers, CopySliceAndPoisonAgain) {
  Buffer buffer(std::vector<float>{1, 2, 3});
  EXPECT_THAT(buffer.slice(1, 2).to_host(), ElementsAre(2, 3));
  buffer.copy_from({4, 5, 6});
  EXPECT_THAT(DeviceSpan(buffer.data(), 2), IsExactly(std::vector<float>{4, 5}));
  EXPECT_THAT(std::vector<double>{6}, IsExactly(buffer.slice(2, 1)));
  buffer.poison();
  EXPECT_THAT(buffer.to_host(), Each(IsNan()));
}

TEST(Buffers, RefuseBadSizes) {
  Buffer<float> buffer(3);
  EXPECT_THROW(buffer.slice(2, 2), std::out_of_range);
  EXPECT_THROW(buffer.slice(1, SIZE_MAX), std::out_of_range);
  EXPECT_THROW(buffer.copy_from({1, 2}), std::invalid_argument);
  EXPECT_THROW(Buffer<float>(SIZE_MAX / 2), std::length_error);
  EXPECT_THROW(Buffer<float>(std::size_t{1} << 45), GpuError);
}

TEST(Buffers, MoveAndMayBeEmpty) {
  Buffer first(std::vector<int>{7});
  const Buffer second = std::move(first);
  EXPECT_THAT(second.to_host(), ElementsAre(7));
  EXPECT_EQ(first.size(), 0U);
  EXPECT_THAT(Buffer<int>(0).to_host(), ElementsAre());
  EXPECT_THAT(Buffer<int>(0), IsExactly(Buffer<int>()));
}

TEST(Buffers, AFailureIsShortAndNamesUnwrittenElements) {
  const Buffer from(std::vector(4, __nv_bfloat16(2.F)));
  Buffer<__nv_bfloat16> to(4);
  copy(to, from, 0, 3);

  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(to, IsExactly(from)),
                          "Value of: to\n"
                          "Expected: is exactly the expected bf16[4]\n"
                          "  Actual: bf16[4], 1 of 4 elements differs; worst at [3]: got NaN, "
                          "expected 2\n"
                          "    1 of them still holds the poison, as if never written");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(Buffer<int>(2), IsExactly(std::vector{1, 2})),
                          "2 of them still hold the poison");
}

TEST(Buffers, ACopyThatOverrunsBothItsBuffersIsCaught) {
  copy_between_new_buffers<float>(1003, 0, 1003);
  EXPECT_NONFATAL_FAILURE(copy_between_new_buffers<float>(1003, 0, 1006),
                          "3 elements past its end, from [1003] to [1005]");
  EXPECT_NONFATAL_FAILURE(copy_between_new_buffers<std::int64_t>(5, -1, 5),
                          "1 element before its start, at [-1]");
  EXPECT_NONFATAL_FAILURE(copy_between_new_buffers<__nv_fp8_e4m3>(5, 0, 6), "past its end, at [5]");
  EXPECT_NONFATAL_FAILURE(copy_between_new_buffers<__nv_bfloat16>(0, 0, 1), "past its end, at [0]");
}

TEST(Buffers, AReadPastTheEndGivesNaN) {
  const Buffer from(std::vector<float>{1});
  Buffer to(std::vector<float>{0, 0});
  copy(to, from, 0, 2);
  EXPECT_THAT(to.to_host(), ElementsAre(1, IsNan()));
}

TEST(Buffers, DamageIsReportedWhereTheBufferWasMade) {
  testing::TestPartResultArray failures;
  const int line = __LINE__ + 3;
  {
    const Interceptor interceptor(&failures);
    auto buffer = random_buffer<float>(3);
    overrun(buffer);
  }
  ASSERT_EQ(failures.size(), 1);
  EXPECT_STREQ(failures.GetTestPartResult(0).file_name(), __FILE__);
  EXPECT_EQ(failures.GetTestPartResult(0).line_number(), line);
}

TEST(Buffers, OneThatDiesDuringACaptureOutlivesTheGraph) {
  Buffer<float> to(1);
  std::optional from = Buffer(std::vector<float>{5});
  cudaGraph_t graph = nullptr;
  MUSTER_CUDA_CHECK(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  copy(to, *from, 0, 1);
  from.reset();
  EXPECT_THROW(Buffer<float>(1), std::logic_error);
  MUSTER_CUDA_CHECK(cudaStreamEndCapture(stream(), &graph));

  cudaGraphExec_t runnable = nullptr;
  MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
  MUSTER_CUDA_CHECK(cudaGraphLaunch(runnable, stream()));
  EXPECT_THAT(to.to_host(), ElementsAre(5));
  MUSTER_CUDA_CHECK(cudaGraphExecDestroy(runnable));
  MUSTER_CUDA_CHECK(cudaGraphDestroy(graph));
}

TEST(Buffers, AForkedChildLeavesThemAlone) {
  std::optional buffer = Buffer(std::vector<float>{5});
  testing::GTEST_FLAG(death_test_style) = "fast";
  EXPECT_EXIT((buffer.reset(), std::_Exit(7)), testing::ExitedWithCode(7), "");
  EXPECT_THAT(buffer->to_host(), ElementsAre(5));
}

TEST(Buffers, MayLiveInAStaticUntilTheProcessEnds) {
  static Buffer<int> kept;
  kept = Buffer(std::vector{5});
  EXPECT_THAT(kept.to_host(), ElementsAre(5));
}

// The check comes after the test, so the suite's tear-down looks at what it reported.
class BuffersAtTheEnd : public testing::Test {
 protected:
  static void TearDownTestSuite() {
    if (!interceptor) return;
    const int before_destruction = failures->size();
    buffer = {};
    interceptor.reset();
    const auto seen = std::move(failures);
    ASSERT_EQ(seen->size(), 1);
    EXPECT_THAT(seen->GetTestPartResult(0).message(), HasSubstr("past its end, at [3]"));
    EXPECT_EQ(before_destruction, 1);
  }

  static inline Buffer<float> buffer;
  static inline std::unique_ptr<testing::TestPartResultArray> failures;
  static inline std::unique_ptr<Interceptor> interceptor;
};

TEST_F(BuffersAtTheEnd, DamageToALivingOneIsReportedOnce) {
  buffer = Buffer<float>(3);
  overrun(buffer);
  failures = std::make_unique<testing::TestPartResultArray>();
  interceptor = std::make_unique<Interceptor>(failures.get());
}

}  // namespace
}  // namespace muster
