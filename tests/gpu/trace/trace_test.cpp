// Traced scopes and recorded inputs, on a GPU.

#include <cstdlib>

#include <muster/cuda.hpp>
#include <muster/recorded.hpp>
#include <muster/trace.hpp>

#include "tests/gpu/timing/spin.hpp"
#include "tests/gpu/trace/graph.hpp"
#include "tests/gpu/trace/kernels.hpp"
#include "tests/support/process.hpp"

namespace {

using namespace std::chrono_literals;
using muster::Buffer;
using muster::stream;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Scope : public muster::GpuTest {
 protected:
  void SetUp() override {
    if (const std::string why = muster::why_not_traceable(); !why.empty()) GTEST_SKIP() << why;
  }
  void increment() { launch_increment(values.data(), values.size(), stream()); }

  Buffer<int> values{std::vector<int>(1000)};
};
MUSTER_NEEDS(Scope).gpu();

TEST_F(Scope, HoldsItsOwnWorkInOrder) {
  increment();
  int first = 0;
  const muster::Trace seen = muster::trace([&] {
    MUSTER_CUDA_CHECK(cudaMemsetAsync(values.data(), 0, 400, stream()));
    launch_spin(300, stream());
    increment();
    MUSTER_CUDA_CHECK(cudaMemcpy(&first, values.data(), sizeof first, cudaMemcpyDeviceToHost));
  });
  ASSERT_EQ(seen.kernels.size(), 2U);
  EXPECT_THAT(seen.kernels[0].name, HasSubstr("spin(int)"));
  EXPECT_GE(seen.kernels[0].duration, 290us);
  EXPECT_GT(seen.kernels[1].start, seen.kernels[0].start);
  EXPECT_EQ(seen.kernels[1].grid, (std::array{4, 1, 1}));
  EXPECT_EQ(seen.kernels[1].block, (std::array{256, 1, 1}));
  EXPECT_FALSE(seen.kernels[1].in_graph);
  ASSERT_EQ(seen.copies.size(), 1U);
  EXPECT_EQ(seen.copies[0].name, "Device to host");
  ASSERT_EQ(seen.memsets.size(), 1U);
  EXPECT_EQ(seen.memsets[0].bytes, 400U);
  EXPECT_THAT(muster::trace([] {}).kernels, testing::IsEmpty());
}

TEST_F(Scope, SeesInsideAGraphThatWasMadeBeforeIt) {
  const auto launch = graph_of([&] {
    launch_spin(1, stream());
    increment();
  });
  launch();
  const muster::Trace seen = muster::trace([&] {
    for (int i = 0; i < 3; ++i) launch();
  });
  ASSERT_EQ(seen.kernels.size(), 6U);
  EXPECT_EQ(seen.kernels_named("increment").size(), 3U);
  EXPECT_THAT(seen.kernels[4].name, HasSubstr("spin"));
  EXPECT_TRUE(seen.kernels[4].in_graph);
}

TEST_F(Scope, NestsAndLosesNothingOfMany) {
  const muster::Trace outer = muster::trace([&] {
    for (int i = 0; i < 10000; ++i) increment();
    EXPECT_EQ(muster::trace([&] { increment(); }).kernels.size(), 1U);
  });
  EXPECT_EQ(outer.kernels.size(), 10001U);
}

class RecordedInput : public muster::GpuTest {
 protected:
  ~RecordedInput() override { use(nullptr); }

  void use(const char* mode, const char* iterations = nullptr) {
    for (const char* name : {"MUSTER_COLLECT", "MUSTER_REPLAY", "MUSTER_REPLAY_ITERATIONS"})
      ::unsetenv(name);
    if (mode != nullptr) ::setenv(mode, scratch.path().c_str(), 1);
    if (iterations != nullptr) ::setenv("MUSTER_REPLAY_ITERATIONS", iterations, 1);
  }

  /// In iteration i, layer 3 sees 2i + 1 and layer 7 sees 2i + 2. Six run, and five are kept.
  void collect(std::size_t count) {
    use("MUSTER_COLLECT");
    Buffer<int> values{std::vector<int>(count)};
    muster::Recorded<int> input("input", {{count}, {3, 7}, 5});
    const auto launch = graph_of([&] {
      for (const int layer : {3, 7}) {
        launch_increment(values.data(), count, stream());
        input.exchange(layer, values.data(), stream());
      }
    });
    for (int i = 0; i < 6; ++i) launch();
  }

  muster::testing_support::Scratch scratch;
};
MUSTER_NEEDS(RecordedInput).gpu();

TEST_F(RecordedInput, ComesBackByLayerAndIteration) {
  for (const std::size_t count : {7, 1 << 20}) {
    collect(count);
    use("MUSTER_REPLAY", "2-4");
    Buffer<int> values(count);
    muster::Recorded<int> input("input", {{count}, {7}});
    const auto launch = graph_of([&] { input.exchange(7, values.data(), stream()); });
    for (const int expected : {6, 8, 10, 6}) {
      launch();
      EXPECT_THAT(values, muster::IsExactly(std::vector<int>(count, expected)));
    }
  }
}

TEST_F(RecordedInput, IsLeftAloneInAnOrdinaryRun) {
  use(nullptr);
  Buffer<int> values(std::vector{1, 2});
  muster::Recorded<int> input("input", {{2}, {0}});
  input.exchange(0, values.data(), stream());
  EXPECT_THAT(values, muster::IsExactly(std::vector{1, 2}));
  EXPECT_THROW(input.exchange(1, values.data(), stream()), std::invalid_argument);
  EXPECT_THROW(muster::Recorded<int>("../input", {{2}, {0}}), std::invalid_argument);
  EXPECT_THROW(muster::Recorded<int>("input", {{2, 0}, {0}}), std::invalid_argument);
}

TEST_F(RecordedInput, IsRefusedWhereItDoesNotFit) {
  collect(8);
  const auto refused = [](const char* name, const muster::RecordedLayout& layout, const char* why) {
    EXPECT_THAT([&] { muster::Recorded<int>(name, layout); },
                ThrowsMessage<std::runtime_error>(HasSubstr(why)));
  };
  use("MUSTER_REPLAY");
  refused("input", {{4, 2}, {3}}, "shape 8, but this run has 4x2");
  refused("input", {{8}, {4}}, "has no layer 4. It has 3, 7");
  refused("other", {{8}, {3}}, "Collect it first");
  use("MUSTER_REPLAY", "5");
  refused("input", {{8}, {3}}, "has no iteration 5 of layer 3");
}

}  // namespace
