// Each form of the kernel against the reference, on one GPU.

#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

#include <muster/cuda.hpp>

#include "kernels/hopper/host.hpp"
#include "tests/kernels/attention/problem.hpp"

namespace {

using kernels::AttentionPath;
using kernels::AttentionShape;

template <class T, AttentionPath chosen>
struct Form {
  using Element = T;
  static constexpr AttentionPath path = chosen;
};

using Forms =
    testing::Types<Form<__nv_bfloat16, AttentionPath::hopper>, Form<__half, AttentionPath::hopper>,
                   Form<__nv_bfloat16, AttentionPath::portable>,
                   Form<__half, AttentionPath::portable>, Form<float, AttentionPath::portable>>;

struct FormNames {
  template <class>
  static std::string GetName(int index) {
    return std::array{"hopper_bf16", "hopper_fp16", "portable_bf16", "portable_fp16", "f32"}[index];
  }
};

template <class Chosen>
class Attention : public muster::GpuTest {
 protected:
  using T = typename Chosen::Element;

  void SetUp() override {
    if (Chosen::path == AttentionPath::hopper && !kernels::hopper::is_current_device()) {
      GTEST_SKIP() << "needs compute capability 9.0 exactly";
    }
  }

  /// Makes random inputs at each head size, full and causal, and lets `prepare_and_launch` change
  /// and run them. Then checks the output.
  template <class Launch>
  void check(AttentionShape shape, Launch prepare_and_launch) {
    for (const int head_size : {64, 128}) {
      for (const bool causal : {false, true}) {
        shape.head_size = head_size;
        shape.causal = causal;
        AttentionProblem<T> problem{shape, {.path = Chosen::path}};
        prepare_and_launch(problem);
        problem.expect_right();
      }
    }
  }

  void check(const AttentionShape& shape) {
    check(shape, [](AttentionProblem<T>& problem) { problem.launch(); });
  }

  /// Makes the queries and keys small whole numbers times `step`. If that is a power of two the
  /// scores are exact, however large, so the tolerance can stay as it is.
  void check_in_steps_of(float step, const AttentionShape& shape) {
    check(shape, [&](AttentionProblem<T>& problem) {
      for (auto* buffer : {&problem.queries, &problem.keys}) {
        auto elements = buffer->to_host();
        for (auto& x : elements) x = step * std::clamp(std::round(5 * float{x}), -8.0F, 8.0F);
        buffer->copy_from(elements);
      }
      problem.options.scale = 1;
      problem.launch();
    });
  }
};
TYPED_TEST_SUITE(Attention, Forms, FormNames);
MUSTER_NEEDS(Attention).max_ranks(1).min_compute(8, 0);

TYPED_TEST(Attention, SweepsLengthsAndBatches) {
  for (const int length : {128, 256, 512, 1024, 2048}) {
    for (const int batch : {1, 4, 8, 16}) this->check({.batch = batch, .length = length});
  }
}

TYPED_TEST(Attention, TakesLengthsThatFillNoTile) {
  for (const int length : {1, 2, 17, 63, 65, 127, 129, 255, 300, 641}) {
    this->check({.batch = 2, .heads = 2, .length = length});
  }
}

TYPED_TEST(Attention, SharesKeyHeads) {
  this->check({.batch = 2, .heads = 6, .key_heads = 2, .length = 200});
  this->check({.batch = 2, .heads = 3, .key_heads = 1, .length = 300});
}

TYPED_TEST(Attention, TakesMoreTilesThanTheGpuHoldsAtOnce) {
  for (const int length : {5, 130, 270, 520}) {
    this->check({.batch = 29, .heads = 10, .key_heads = 5, .length = length});
  }
}

// The logits reach 100, a thousand, and 10¹⁰.
TYPED_TEST(Attention, SurvivesLargeLogits) {
  for (const float step : {0.25F, 1.0F, 4096.0F})
    this->check_in_steps_of(step, {.heads = 2, .length = 500});
}

// With 320 tiles, a block of the Hopper kernel raises its bases in one tile and goes on to another.
TYPED_TEST(Attention, SurvivesLargeLogitsInManyTiles) {
  this->check_in_steps_of(1, {.batch = 10, .heads = 8, .length = 500});
}

// From one block of keys to the next, the weights grow or shrink by anything from a little to more
// than their type can hold.
TYPED_TEST(Attention, FollowsLogitsThatRiseOrFall) {
  for (const float slope : {-1.0F, -0.16F, -0.07F, -0.02F, 0.02F, 1.0F}) {
    this->check({.length = 520}, [&](auto& problem) {
      std::vector<typename TypeParam::Element> queries(problem.queries.size(), 0.0F);
      auto keys = queries;
      for (int position = 0; position < problem.shape.length; ++position) {
        queries[position * problem.shape.head_size] = std::copysign(1.0F, slope);
        keys[position * problem.shape.head_size] = static_cast<float>(position);
      }
      problem.queries.copy_from(queries);
      problem.keys.copy_from(keys);
      problem.options.scale = std::abs(slope);
      problem.launch();
    });
  }
}

// As a fused projection leaves them: [batch][position][queries, keys, values][head][element]. The
// output goes to [batch][position][head][element].
TYPED_TEST(Attention, FollowsStrides) {
  using T = typename TypeParam::Element;
  this->check({.batch = 2, .heads = 4, .key_heads = 2, .length = 150}, [](auto& problem) {
    const AttentionShape& shape = problem.shape;
    const int size = shape.head_size;
    const int width = (shape.heads + 2 * shape.key_heads) * size;
    const kernels::AttentionStrides in{shape.length * width, size, width};
    const kernels::AttentionStrides out{shape.length * shape.heads * size, size,
                                        shape.heads * size};
    const auto copy = [&](T* to, const T* from, int to_stride, int from_stride) {
      MUSTER_CUDA_CHECK(cudaMemcpy2DAsync(to, to_stride * sizeof(T), from, from_stride * sizeof(T),
                                          size * sizeof(T), shape.length, cudaMemcpyDefault,
                                          muster::stream()));
    };
    const auto scatter = [&](T* to, const T* dense, int heads) {
      for (int i = 0; i < shape.batch * heads; ++i) {
        copy(to + i / heads * in.batch + i % heads * size, dense + i * shape.length * size, width,
             size);
      }
      return kernels::AttentionArray<const T>(to, in);
    };
    muster::Buffer<T> fused(shape.batch * in.batch);
    muster::Buffer<T> output(shape.query_count());
    T* const keys = fused.data() + shape.heads * size;
    kernels::attention(
        shape, scatter(fused.data(), problem.queries.data(), shape.heads),
        scatter(keys, problem.keys.data(), shape.key_heads),
        scatter(keys + shape.key_heads * size, problem.values.data(), shape.key_heads),
        {output.data(), out}, muster::stream(), problem.options);
    for (int i = 0; i < shape.batch * shape.heads; ++i) {
      copy(problem.output.data() + i * shape.length * size,
           output.data() + i / shape.heads * out.batch + i % shape.heads * size, size,
           out.position);
    }
  });
}

TYPED_TEST(Attention, ReplaysFromAGraphWithTheSameBits) {
  this->check({.heads = 2, .length = 256}, [](auto& problem) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    MUSTER_CUDA_CHECK(cudaStreamBeginCapture(muster::stream(), cudaStreamCaptureModeGlobal));
    problem.launch();
    MUSTER_CUDA_CHECK(cudaStreamEndCapture(muster::stream(), &graph));
    MUSTER_CUDA_CHECK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    problem.launch();
    const auto direct = problem.output.to_host();
    for (int round = 0; round < 2; ++round) {
      problem.output.poison();
      MUSTER_CUDA_CHECK(cudaGraphLaunch(replay, muster::stream()));
      EXPECT_THAT(problem.output, muster::IsExactly(direct));
    }
    MUSTER_CUDA_CHECK(cudaGraphExecDestroy(replay));
    MUSTER_CUDA_CHECK(cudaGraphDestroy(graph));
  });
}

TYPED_TEST(Attention, CanBeAThreadsFirstCudaCall) {
  int device = 0;
  MUSTER_CUDA_CHECK(cudaGetDevice(&device));
  if (device != 0) GTEST_SKIP() << "a new thread starts on device 0";
  this->check({.length = 200}, [](auto& problem) {
    std::async(std::launch::async, [&, stream = muster::stream()] {
      problem.launch(stream);
    }).get();
  });
}

MUSTER_NEEDS(AttentionOnGpu).max_ranks(1).min_compute(8, 0);

TEST(AttentionOnGpu, F32MeetsItsErrorBounds) {
  AttentionProblem<float> problem{{.batch = 2, .heads = 2, .length = 2048, .causal = true}};
  problem.launch();
  const auto actual = problem.output.to_host();
  const auto expected = problem.reference().to_host();
  double errors = 0, squared_errors = 0, products = 0, actual_squares = 0, expected_squares = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    errors += std::abs(actual[i] - expected[i]);
    squared_errors += std::pow(actual[i] - expected[i], 2);
    products += actual[i] * expected[i];
    actual_squares += std::pow(actual[i], 2);
    expected_squares += std::pow(expected[i], 2);
  }
  const double mean_error = errors / actual.size();
  const double rms_error = std::sqrt(squared_errors / actual.size());
  RecordProperty("mean_absolute_error", testing::PrintToString(mean_error));
  RecordProperty("rms_error", testing::PrintToString(rms_error));
  EXPECT_LT(mean_error, 1e-5);
  EXPECT_LT(rms_error, 1e-4);
  EXPECT_GT(products / std::sqrt(actual_squares * expected_squares), 0.999);
}

// Beyond one block of keys the two paths round differently, so the bits tell which one ran.
TEST(AttentionOnGpu, ChoosesAPathByItself) {
  for (const int length : {64, 300}) {
    const bool hopper = length > 64 && kernels::hopper::is_current_device();
    AttentionProblem<__nv_bfloat16> problem{{.heads = 4, .length = length}};
    problem.launch();
    problem.expect_right();
    const auto automatic = problem.output.to_host();
    problem.options.path = hopper ? AttentionPath::hopper : AttentionPath::portable;
    problem.launch();
    EXPECT_THAT(problem.output, muster::IsExactly(automatic));
  }
}

TEST(AttentionOnGpu, TheTwoReferencesAgree) {
  for (const bool causal : {false, true}) {
    const AttentionProblem<__half> problem{{2, 4, 2, 37, causal ? 128 : 64, causal}};
    const auto on_host = kernels::reference_attention(problem.shape, as_doubles(problem.queries),
                                                      as_doubles(problem.keys),
                                                      as_doubles(problem.values), problem.scale());
    EXPECT_THAT(problem.reference(), muster::IsClose(on_host));
  }
}

TEST(AttentionOnGpu, RefusesHostMemory) {
  AttentionProblem<float> problem;
  const auto keys = problem.keys.to_host();
  const auto launch = [&] {
    kernels::attention(problem.shape, problem.queries.data(), keys.data(), problem.values.data(),
                       problem.output.data(), muster::stream());
  };
  EXPECT_THAT(launch, testing::ThrowsMessage<std::invalid_argument>(
                          testing::HasSubstr("keys must be in the memory of the current GPU")));
}

}  // namespace
