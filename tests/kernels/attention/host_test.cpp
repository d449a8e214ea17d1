// What needs no GPU: the reference, the Hopper kernel's schedule, and the refusal of bad input.

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <vector>

#include <muster/cuda.hpp>

#include "kernels/attention/attention.hpp"
#include "kernels/attention/reference.hpp"
#include "kernels/attention/schedule.hpp"

namespace {

using kernels::AttentionShape;
using kernels::reference_attention;
using kernels::flash::Schedule;
using kernels::flash::Task;
using Doubles = std::vector<double>;

MUSTER_NEEDS(AttentionReference).max_ranks(1);

TEST(AttentionReference, WeighsValuesByTheSoftmaxOfTheLogits) {
  // The first query's weights are 1 : 3, and the second's 1 : 9.
  const auto output = reference_attention({.length = 2, .head_size = 2}, {1, 0, 1, 1}, {0, 0, 1, 1},
                                          {4, 10, 8, 20}, std::log(3));
  EXPECT_THAT(output, muster::IsClose(Doubles{7, 17.5, 7.6, 19}));
}

TEST(AttentionReference, SeesNoLaterPositionIfCausal) {
  const auto output = reference_attention({.length = 3, .head_size = 1, .causal = true}, {0, 0, 0},
                                          {1, 2, 3}, {2, 4, 9}, 1);
  EXPECT_THAT(output, muster::IsClose(Doubles{2, 3, 5}));
}

TEST(AttentionReference, GivesNeighbouringHeadsTheSameKeyHead) {
  const auto output = reference_attention({.batch = 2, .heads = 4, .key_heads = 2, .head_size = 1},
                                          Doubles(8, 1), Doubles(4, 1), {1, 2, 3, 4}, 1);
  EXPECT_THAT(output, muster::IsExactly(Doubles{1, 1, 2, 2, 3, 3, 4, 4}));
}

TEST(AttentionReference, SurvivesLargeLogits) {
  const auto output =
      reference_attention({.length = 2, .head_size = 1}, {1e6, -1e6}, {1, 2}, {5, 7}, 1);
  EXPECT_THAT(output, muster::IsExactly(Doubles{7, 5}));
}

MUSTER_NEEDS(AttentionSchedule).max_ranks(1);

std::vector<Task> tasks_of(const Schedule& schedule, int block) {
  std::vector<Task> tasks;
  unsigned place = Schedule::start(block);
  for (Task task = schedule.take(place); task.exists(); task = schedule.take(place)) {
    tasks.push_back(task);
  }
  return tasks;
}

TEST(AttentionSchedule, GivesEachTileToOneBlockAndEachBlockATile) {
  for (const int multiprocessors : {1, 7, 114, 132}) {
    for (int tiles = 1; tiles <= 17; ++tiles) {
      for (const AttentionShape shape : {AttentionShape{1, 1, 1, 128 * tiles, 64, true},
                                         AttentionShape{3, 11, 1, 128 * tiles - 127, 64, true},
                                         AttentionShape{5, 32, 1, 128 * tiles, 64, true},
                                         AttentionShape{3, 11, 1, 128 * tiles, 64, false}}) {
        const Schedule schedule(shape, 128, multiprocessors);
        std::vector<int> taken(shape.batch * shape.heads * tiles);
        for (int block = 0; block < schedule.blocks(); ++block) {
          const auto tasks = tasks_of(schedule, block);
          ASSERT_FALSE(tasks.empty());
          for (const Task& task : tasks) {
            ++taken.at(task.head * tiles + task.tile);
          }
        }
        ASSERT_EQ(taken, std::vector<int>(taken.size(), 1))
            << tiles << " tiles a head on " << multiprocessors << " multiprocessors";
      }
    }
  }
}

TEST(AttentionSchedule, DividesExactlyByMultiplying) {
  constexpr unsigned most = (1U << 31) - 1;
  for (const unsigned value : {1U, 2U, 3U, 7U, 64U, 65U, 641U, (1U << 30) - 1, 1U << 30}) {
    const kernels::flash::Divisor divisor(value);
    for (const unsigned n : {0U, value - 1, value, most / value * value - 1, most}) {
      EXPECT_EQ(divisor.quotient(n), n / value) << n << " / " << value;
      EXPECT_EQ(divisor.remainder(n), n % value) << n << " % " << value;
    }
  }
}

TEST(AttentionSchedule, SpreadsCausalWorkEvenly) {
  const Schedule schedule({.batch = 4, .heads = 32, .length = 2048, .causal = true}, 128, 132);
  const double mean = 4 * 32 * (16 * 17 / 2.0) / 132;
  for (int block = 0; block < schedule.blocks(); ++block) {
    int steps = 0;
    for (const Task& task : tasks_of(schedule, block)) steps += task.tile + 1;
    EXPECT_LT(steps, 1.04 * mean) << "block " << block;
  }
}

/// A sound call, but for what a test changes. All of it is refused before a GPU is looked for.
class AttentionRefuses : public testing::Test {
 protected:
  std::string reason() const {
    try {
      kernels::attention(shape, queries, keys, values, output, nullptr, options);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "not refused";
  }

  AttentionShape shape{.heads = 4, .key_heads = 2, .length = 4};
  kernels::AttentionOptions options;
  std::vector<float> memory = std::vector<float>(4 * shape.query_count());
  kernels::AttentionArray<const float> queries = &memory[0];
  kernels::AttentionArray<const float> keys = &memory[shape.query_count()];
  kernels::AttentionArray<const float> values = &memory[2 * shape.query_count()];
  kernels::AttentionArray<float> output = &memory[3 * shape.query_count()];
};
MUSTER_NEEDS(AttentionRefuses).max_ranks(1);

TEST_F(AttentionRefuses, OtherHeadSizes) {
  shape.head_size = 96;
  EXPECT_EQ(reason(), "attention: the head size must be 64 or 128, not 96");
}

TEST_F(AttentionRefuses, SizesOutOfRange) {
  shape.length = 0;
  EXPECT_EQ(reason(), "attention: length must be at least 1, not 0");
  shape.length = shape.batch = std::numeric_limits<int>::max();
  EXPECT_EQ(reason(), "attention: batch x heads x length must be at most 2^30");
}

TEST_F(AttentionRefuses, UnevenGroupsOfHeads) {
  shape.key_heads = 3;
  EXPECT_EQ(reason(), "attention: 4 heads cannot share 3 key heads evenly");
}

TEST_F(AttentionRefuses, F32OnTheHopperPath) {
  options.path = kernels::AttentionPath::hopper;
  EXPECT_EQ(reason(), "attention: the Hopper path takes bf16 or fp16, not f32");
}

TEST_F(AttentionRefuses, BadScales) {
  for (const float scale : {0.0F, -1.0F, INFINITY, NAN}) {
    options.scale = scale;
    EXPECT_EQ(reason(),
              "attention: the scale must be positive and finite, not " + std::to_string(scale));
  }
}

TEST_F(AttentionRefuses, BadPointers) {
  ++values.data;
  EXPECT_EQ(reason(),
            "attention: the values must be aligned to 16 bytes; the pointer is 4 bytes off");
  keys.data = nullptr;
  EXPECT_EQ(reason(), "attention: the pointer to the keys is null");
}

TEST_F(AttentionRefuses, BadStrides) {
  for (const int stride : {66, 0, -64}) {
    keys.strides = {512, 256, stride};
    EXPECT_EQ(reason(), "attention: a stride of the keys is " + std::to_string(stride) +
                            "; it must be a positive multiple of 4 below 2^38");
  }
}

TEST_F(AttentionRefuses, AnOutputThatOverlaps) {
  output.strides = {1024, 128, 64};
  EXPECT_EQ(reason(), "attention: the strides of the output make it overlap itself");
  output = &memory[2 * shape.query_count() + shape.key_count() - 4];
  EXPECT_EQ(reason(), "attention: the output overlaps the values");
}

}  // namespace
