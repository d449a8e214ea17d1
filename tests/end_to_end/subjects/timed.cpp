// Work of known length. The differences are large, so that a busy machine cannot turn them round.

#include <chrono>
#include <cstdlib>
#include <muster/muster.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

int rank() { return muster::world().rank(); }
void nap(std::chrono::microseconds length) { std::this_thread::sleep_for(length); }
const muster::MeasureOptions quickly{.max_time = 50ms};

TEST(Gated, Nap) {
  const char* given = std::getenv("NAP_MS");
  if (given != nullptr && std::string(given) == "none") return;
  const std::chrono::milliseconds length(given != nullptr && rank() == 1 ? std::stoi(given) : 1);
  muster::measure(
      "nap", [&] { nap(length); }, quickly);
}

TEST(Gated, MeasuresNothing) { muster::world().barrier(); }

TEST(Measure, GivesEveryRankTheSlowestRanksTimeAndItsRates) {
  const auto result = muster::measure(
      "uneven", [] { nap(rank() == 1 ? 30ms : 0ms); },
      {.bytes = 1e6, .flops = 2e6, .collective = muster::Collective::all_reduce, .max_time = 50ms});
  EXPECT_GE(result.median, 30ms);
  EXPECT_EQ(result.straggler, 1);
  EXPECT_DOUBLE_EQ(result.bytes_per_second, 1e6 / result.median.count());
  EXPECT_DOUBLE_EQ(result.flops_per_second, 2 * result.bytes_per_second);
  EXPECT_DOUBLE_EQ(result.bus_bytes_per_second, 1.5 * result.bytes_per_second);
  EXPECT_THAT(muster::world().all_gather(result.median.count()),
              testing::Each(result.median.count()));
}

TEST(Measure, CallsEquallyOftenOnAllRanks) {
  int calls = 0;
  muster::measure(
      "tiny", [&] { return rank() == 0 ? ++calls : (nap(1us), ++calls); }, quickly);
  EXPECT_THAT(muster::world().all_gather(calls), testing::Each(calls));
}

TEST(Measure, RunsItsSetUpUntimedBeforeEveryCall) {
  int set_ups = 0;
  int calls = 0;
  const auto set_up = [&] {
    ++set_ups;
    nap(30ms);
  };
  EXPECT_LT(muster::measure("bare", [&] { ++calls; }, {.set_up = set_up, .max_time = 0s}).median,
            30ms);
  EXPECT_EQ(set_ups, calls);
}

TEST(Measure, RefusesBadArguments) {
  muster::measure(
      "twice", [] {}, quickly);
  EXPECT_THROW(muster::measure("twice", [] {}), std::invalid_argument);
  EXPECT_THROW(muster::measure("negative", [] {}, {.bytes = -1}), std::invalid_argument);
}

TEST(Measure, ComparesInAlternatingOrder) {
  std::string order;
  const auto side = [&](char mark, std::chrono::milliseconds length) {
    return [&order, mark, length] {
      order += mark;
      nap(length);
    };
  };
  const auto comparison =
      muster::compare({"slow", side('s', 60ms)}, {"fast", side('f', 1ms)}, quickly);
  EXPECT_THAT(comparison, muster::IsFasterBy(1.5));
  EXPECT_THAT(comparison, testing::Not(muster::IsFasterBy(1000)));
  EXPECT_THAT(order, testing::EndsWith("sffssffssffs"));
}

TEST(Measure, AnIntervalThatHoldsTheBoundIsInconclusive) {
  const muster::Comparison noisy{.low = 0.8, .high = 1.4};
  testing::StringMatchResultListener why;
  EXPECT_FALSE(testing::ExplainMatchResult(muster::IsNoSlowerThan(1.03), noisy, &why));
  EXPECT_THAT(why.str(), HasSubstr("inconclusive"));
  EXPECT_THAT(noisy, muster::IsNoSlowerThan(1.3));
}

TEST(Measure, ChecksEachSideOfAComparisonOnPoisonedOutput) {
  int output = 0;
  std::string checked;
  const auto poison = [&] { output = -1; };
  const auto note = [&] { checked += std::to_string(output); };
  const auto note_twice = [&] { checked += std::to_string(11 * output); };
  muster::compare({"one", [&] { output = 1; }}, {"two", [&] { output = 2; }, {note_twice, poison}},
                  {.max_time = 0s, .check = {note, poison}});
  EXPECT_EQ(checked, "122");
}

TEST(Faulty, WritesItsOutputOnlyOnce) {
  int output = 0;
  bool has_written = false;
  const auto work = [&] {
    if (!std::exchange(has_written, rank() == 1)) output = 42;
  };
  const auto is_right = [&] { EXPECT_EQ(output, 42); };
  muster::measure("cached", work, {.max_time = 0s, .check = {is_right, [&] { output = -1; }}});
}

TEST(Faulty, MeasuresAnotherName) {
  muster::measure(
      rank() == 1 ? "other" : "name", [] {}, quickly);
}

TEST(Faulty, ThrowsWhileMeasured) {
  int calls = 0;
  muster::measure("throws", [&] {
    if (rank() == 1 && ++calls == 5) throw std::runtime_error("the real cause");
  });
}

}  // namespace
