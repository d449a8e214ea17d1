// The pure parts of repeats, shards, quarantine and reduction, and the queue for GPU locks.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <random>

#include "core/model/error.hpp"
#include "harness/plan/reduction.hpp"
#include "harness/plan/shards.hpp"
#include "harness/run/gpu_locks.hpp"
#include "harness/run/quarantine.hpp"
#include "harness/run/repeats.hpp"
#include "tests/support/process.hpp"

namespace muster {
namespace {

using namespace testing;

TEST(Repeats, StressFillsItsTimeWithFewLaunches) {
  const Seconds launch(0.5);
  for (const double each : {0.001, 0.1, 7.0}) {
    Repeats repeats(1, Seconds(60), 3);
    Seconds elapsed{};
    int launches = 0;
    for (int batch = 0; (batch = repeats.take_next(elapsed, true)) > 0; ++launches) {
      EXPECT_EQ(repeats.take_next(elapsed, false), 0);
      elapsed += launch + Seconds(each * batch);
    }
    EXPECT_THAT(elapsed.count(), AllOf(Ge(60), Lt(60 + each + 2 * launch.count()))) << each;
    EXPECT_LE(launches, 18) << each;
  }
}

TEST(Repeats, ACountIsPlannedOneAtATime) {
  Repeats repeats(2, std::nullopt, 3);
  for (const int expected : {1, 1, 0}) EXPECT_EQ(repeats.take_next({}, false), expected);
  EXPECT_FALSE(repeats.is_overdue(Seconds(1e9)));
}

TEST(Shards, WithoutDurationsTestsAreDealtInTurn) {
  EXPECT_THAT(deal_to_shards({{}, {}, {.disabled = true}, {}, {}}, 3), ElementsAre(0, 1, 0, 2, 0));
}

TEST(Shards, UnevenTestsComeOutEven) {
  std::mt19937 random(1);
  std::vector<DealtTest> tests;
  for (int i = 0; i < 200; ++i) {
    const double micros = std::lognormal_distribution<>(10, 1)(random);
    tests.push_back({.duration = std::chrono::microseconds(static_cast<long>(micros))});
  }
  const std::vector<int> shards = deal_to_shards(tests, 8);
  std::vector<double> loads(8);
  for (std::size_t i = 0; i < tests.size(); ++i)
    loads.at(shards[i]) += static_cast<double>(tests[i].duration->count());
  const auto [least, most] = std::minmax_element(loads.begin(), loads.end());
  EXPECT_LT(*most / *least, 1.02);
}

TEST(Reduction, FindsAnyOneOrTwoAmongTwoHundred) {
  std::vector<std::string> all(200);
  for (int i = 0; i < 200; ++i) all[i] = std::to_string(i);
  for (int first = 0; first < 200; ++first) {
    for (const int last : {first, std::min(first + 1, 199), 199}) {
      std::vector<std::string> needed = {all[first]};
      if (last != first) needed.push_back(all[last]);
      std::size_t tries = 0;
      const auto fails_after = [&](const std::vector<std::string>& tests) {
        ++tries;
        return Matches(IsSupersetOf(needed))(tests);
      };
      ASSERT_EQ(needed_tests(all, fails_after), needed);
      ASSERT_LE(tries, 9 * needed.size());
    }
  }
}

TEST(Quarantine, HoldsToTheEndOfItsDayHoweverItsLinesEnd) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = std::string("# why")
                                 .append(end)
                                 .append("A.*:B.b\tuntil  2026-03-01  # a bug")
                                 .append(end)
                                 .append(end)
                                 .append(" p.t[a-b c] until 2026-02-28");
    const Quarantine known(text, "q.txt", "2026-02-28");
    EXPECT_EQ(known.date_for("B.b"), "2026-03-01");
    EXPECT_EQ(known.date_for("p.t[a-b c]"), "2026-02-28");
    EXPECT_EQ(known.date_for("B.c"), "");
    const Quarantine later(text, "q.txt", "2026-03-01");
    EXPECT_EQ(later.date_for("p.t[a-b c]"), "");
    EXPECT_THAT(later.expired(), ElementsAre(StartsWith("q.txt:4: ")));
  }
}

TEST(Quarantine, RefusesALineThatItCouldMisread) {
  for (const char* line : {"A.a", "A.a until tomorrow", "A.a until 2026-02-30",
                           "A.a until 2026-1-2", "until 2026-01-02", "- A.a until 2026-01-02",
                           "\"A.a\" until 2026-01-02", "A.a\u200b until 2026-01-02"}) {
    EXPECT_THAT([&] { Quarantine(std::string("\n") + line, "q.txt", "2026-01-01"); },
                ThrowsMessage<UsageError>(StartsWith("q.txt:2: ")))
        << line;
  }
}

class Locking : public Test {
 protected:
  Locking() { ::setenv("MUSTER_LOCK_DIR", scratch_.path().c_str(), 1); }
  ~Locking() override { ::unsetenv("MUSTER_LOCK_DIR"); }

  static std::unique_ptr<GpuLocks> ask_for(const std::vector<int>& indices) {
    std::vector<Gpu> gpus;
    gpus.reserve(indices.size());
    for (const int index : indices) gpus.push_back({.index = index});
    auto locks = std::make_unique<GpuLocks>(gpus);
    locks->advance();
    return locks;
  }

  testing_support::Scratch scratch_;
};

TEST_F(Locking, NobodyOvertakesAnEarlierRequestForTheSameGpu) {
  auto holder = ask_for({0});
  auto wide = ask_for({0, 1});
  const auto narrow = ask_for({1});
  EXPECT_NE(narrow->advance(), nullptr);
  EXPECT_EQ(ask_for({2})->advance(), nullptr);
  holder.reset();
  holder = ask_for({0});
  EXPECT_NE(holder->advance(), nullptr);
  EXPECT_EQ(wide->advance(), nullptr);
  wide.reset();
  EXPECT_EQ(holder->advance(), nullptr);
  EXPECT_EQ(narrow->advance(), nullptr);
}

TEST_F(Locking, ASuspendedWaiterHoldsNobodyUp) {
  auto holder = ask_for({0});
  const auto suspended = ask_for({0});
  holder.reset();
  for (const auto& entry : std::filesystem::directory_iterator(scratch_.path()))
    last_write_time(entry.path(), entry.last_write_time() - std::chrono::minutes(1));
  EXPECT_EQ(ask_for({0})->advance(), nullptr);
}

}  // namespace
}  // namespace muster
