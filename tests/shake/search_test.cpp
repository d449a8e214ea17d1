// The planning and narrowing of --shake, against a simulated test on a simulated device.

#include "harness/shake/search.hpp"

#include <gmock/gmock.h>

#include <functional>
#include <numeric>
#include <random>
#include <set>
#include <utility>

namespace muster::shake {
namespace {

using namespace testing;
using enum Conclusion::Finding;

struct SimulatedTest {
  int ranks = 2;
  std::vector<std::int32_t> streams = {5, 3};
  int allocations = 4;
  /// Given the variation, and how often the test has run in these processes.
  std::function<bool(const Variation&, int)> fails = [](const Variation&, int) { return false; };
  std::function<void(const Variation&, Report&)> adjust = [](const Variation&, Report&) {};
  std::function<std::string(const Variation&)> line_of = [](const Variation&) { return "check"; };
  int groups = 0;
  std::vector<Variation> runs;

  int items_of(const Variation& variation) const {
    if (variation.kind == Kind::streams) return streams.at(variation.stream - 1);
    if (variation.kind == Kind::ranks) return std::accumulate(streams.begin(), streams.end(), 0);
    return variation.kind == Kind::as_is ? 0 : allocations;
  }

  Trial run(const Variation& variation, int earlier_runs) {
    Trial trial{variation, {}, Duration(0.01)};
    for (int rank = 0; rank < ranks; ++rank) {
      Report& report = trial.reports.emplace_back(
          Report{.streams = streams, .allocations = allocations, .items = items_of(variation)});
      report.applied =
          variation.ranks.contains(rank) && report.items >= variation.items.first ? 1 : 0;
      adjust(variation, report);
    }
    if (fails(variation, earlier_runs)) {
      trial.failure = runs.size();
      trial.signs = {line_of(variation)};
    }
    runs.push_back(variation);
    return trial;
  }

  Conclusion shake(const Settings& settings = {}, bool stays_warm = true) {
    const auto passing = std::exchange(fails, [](const Variation&, int) { return false; });
    Search search(settings, run({}, 0), stays_warm);
    fails = passing;
    for (; !search.is_done(); ++groups) {
      if (groups > 500) throw std::runtime_error("the search does not end");
      std::vector<Trial> trials;
      for (const Variation& one : search.next()) {
        EXPECT_EQ(variation_of(token_of(one)), one);
        if (trials.empty() || !trials.back().failure)
          trials.push_back(run(one, static_cast<int>(trials.size())));
      }
      for (Trial& trial : trials) trial.is_unchecked = trials.back().failure && !trial.failure;
      search.take(trials);
    }
    return search.conclusion();
  }
};

/// An operation is late if it, or one shortly before it, is delayed. Memory is changed one by one.
auto bug_at(Kind kind, int rank, int stream, int item) {
  return [=](const Variation& one, int earlier_runs) {
    const bool reaches = one.items.contains(item) || (one.delays() && one.items.contains(item - 1));
    return one.kind == kind && !one.is_sham && one.ranks.contains(rank) && one.stream == stream &&
           reaches && (!one.delays() || earlier_runs > 0);
  };
}

TEST(ShakeSearch, NarrowsAnyBugToItsRankAndItemInFewRuns) {
  std::mt19937 random(1);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  for (int round = 0; round < 2000; ++round) {
    SimulatedTest test{2 + below(4), {1 + below(300), 1 + below(9), 1}, 1 + below(50)};
    Variation cause{static_cast<Kind>(1 + below(5))};
    const int rank = below(test.ranks);
    cause.stream = cause.kind == Kind::streams ? 1 + below(3) : 0;
    const int item = 1 + below(test.items_of(cause));
    test.fails = bug_at(cause.kind, rank, cause.stream, item);
    const Conclusion found = test.shake();
    ASSERT_TRUE(found.failure && found.finding == repeatable);
    const Variation replay = variation_of(found.record.replay).value();
    cause.ranks = {rank, rank};
    cause.items = {item, item};
    cause.delay_microseconds = replay.delay_microseconds;
    ASSERT_EQ(found.record.replay, token_of(cause));
    ASSERT_LE(test.groups, 22);
  }
}

TEST(ShakeSearch, ASoundTestTakesTwoGroupsAndEveryStreamAndRankInTurn) {
  SimulatedTest test;
  const Conclusion found = test.shake();
  EXPECT_FALSE(found.failure);
  EXPECT_EQ(test.groups, 2);
  EXPECT_THAT(found.record.tried, ElementsAre("memory", "bounds at the end", "bounds at the start",
                                              "stream 1", "rank 0", "stream 2", "rank 1"));
}

TEST(ShakeSearch, WhatPassedBeforeAnExcusedFailureComesAgainForItsTearDown) {
  SimulatedTest test{1, {1, 1}};
  test.fails = [](const Variation& one, int) { return one.stream == 2; };
  const Conclusion found = test.shake({.kinds = {Kind::streams}});
  EXPECT_FALSE(found.failure);
  EXPECT_THAT(found.record.tried, ElementsAre("stream 1"));
  EXPECT_EQ(std::ranges::count(test.runs, 1, &Variation::stream), 2);
  EXPECT_EQ(test.runs.back().stream, 1);
}

TEST(ShakeSearch, ARaceIsFoundInAGraphThatRefusesTheSham) {
  SimulatedTest test{1};
  test.adjust = [](const Variation&, Report& report) { report.captured = 3; };
  test.fails = [](const Variation& one, int) {
    return one.stream == 2 &&
           (one.is_sham || (one.delay_microseconds > 300 && one.items.contains(2)));
  };
  const Conclusion found = test.shake();
  ASSERT_TRUE(found.failure);
  EXPECT_EQ(found.record.replay, "0.s2.k2");
  EXPECT_TRUE(test.runs.back().is_watched && !test.runs.back().is_sham);

  test.fails = [](const Variation& one, int) { return one.stream == 2; };
  const Conclusion noticed = test.shake();
  EXPECT_FALSE(noticed.failure);
  EXPECT_THAT(noticed.record.left_out, ElementsAre(HasSubstr("even harmlessly")));
}

TEST(ShakeSearch, TheShortestDelayExcusesAFailureUnlessTheGraphIsForTheDevice) {
  for (const bool is_for_device : {false, true}) {
    SimulatedTest test{1};
    test.adjust = [&](const Variation&, Report& report) {
      report.captured = 3;
      report.has_device_graph = is_for_device;
    };
    test.fails = [](const Variation& one, int) { return one.stream == 2; };
    test.line_of = [](const Variation& one) { return one.is_sham ? "empty nodes" : "check"; };
    EXPECT_EQ(test.shake().failure.has_value(), is_for_device);
  }
}

TEST(ShakeSearch, MemoryAloneCostsOneMoreRun) {
  SimulatedTest test;
  test.shake({.kinds = {Kind::memory}});
  EXPECT_THAT(test.runs, SizeIs(2));
}

TEST(ShakeSearch, ABusyStreamGetsShorterDelays) {
  const auto all = delay_variations({}, {Report{.streams = {2, 50, 5000}}}, Duration(0.01));
  EXPECT_THAT(all, ElementsAre(Field(&Variation::delay_microseconds, 10'000),
                               Field(&Variation::delay_microseconds, 2'000),
                               Field(&Variation::delay_microseconds, 1'000)));
  EXPECT_GE(added_time(all[2], {Report{.streams = {2, 50, 5000}}}).count(), 5);
}

TEST(ShakeSearch, TimeOutsAllowForEachDelayThatAGraphCanRepeat) {
  const Report report{.streams = {3, 5}, .captured = 3, .graph_launches = 5};
  EXPECT_GE(added_time({.kind = Kind::streams, .stream = 1}, {report}).count(),
            3 * (5 + spare_graph_delays) * 0.01);
}

TEST(ShakeSearch, ABugThatNeedsTwoItemsKeepsBoth) {
  SimulatedTest test{1};
  test.fails = [](const Variation& one, int) {
    return one.kind == Kind::memory && !one.is_sham && one.items.contains(2) &&
           one.items.contains(4);
  };
  EXPECT_EQ(test.shake().record.replay, "0.m.k2+");
}

TEST(ShakeSearch, ShortDelaysThatMustAddUpAreLengthenedUntilOneIsEnough) {
  for (int culprit = 5; culprit < 200; ++culprit) {
    SimulatedTest test{1, {200}};
    test.fails = [&](const Variation& one, int) {
      const int delayed = std::min(one.items.last, culprit) - one.items.first + 1;
      return one.kind == Kind::streams && !one.is_sham && delayed * one.delay_microseconds > 4500;
    };
    ASSERT_EQ(test.shake().record.replay, "0.s1.k" + std::to_string(culprit));
  }
}

TEST(ShakeSearch, ALongerDelayThatHidesTheRaceIsNotKept) {
  SimulatedTest test{1, {200}};
  test.fails = [](const Variation& one, int) {
    return one.kind == Kind::streams && !one.is_sham && one.delay_microseconds == 1000 &&
           one.items.contains(7) && one.items.contains(9);
  };
  EXPECT_EQ(test.shake().record.replay, "0.s1.k7+.d1000");
}

/// `read` and `overwrite` both wait for `write`, and not for each other. `late_streams` fail it.
SimulatedTest forked_race(const std::set<int>& late_streams) {
  SimulatedTest test{1, {2, 1, 1}};
  test.fails = [=](const Variation& one, int) {
    return late_streams.contains(one.stream) && !one.is_sham && one.items.contains(1);
  };
  test.adjust = [](const Variation& one, Report& report) {
    const auto delay = [&](int stream) { return !one.is_sham && one.stream == stream ? 10. : 0.; };
    report.operations = {{"write", "", 1, one.stream == 1, 1 + delay(1)},
                         {"read", "", 2, one.stream == 2, 2 + delay(1) + delay(2)},
                         {"overwrite", "", 1, false, 3 + delay(1)}};
  };
  return test;
}

TEST(ShakeSearch, NamesTheOperationThatIsOvertakenRatherThanOneThatHoldsBothBack) {
  const Conclusion found = forked_race({1, 2}).shake();
  EXPECT_EQ(found.record.replay, "0.s2.k1");
  EXPECT_THAT(found.cause, HasSubstr("read on stream 2\noverwrite on stream 1, then ran before"));
}

TEST(ShakeSearch, AnOperationThatNothingOvertakesIsNamedIfNoOtherStreamFails) {
  SimulatedTest test = forked_race({1});
  const Conclusion found = test.shake();
  EXPECT_TRUE(found.failure && found.finding == repeatable);
  EXPECT_EQ(found.record.replay, "0.s1.k1");
  EXPECT_THAT(found.cause, EndsWith("write on stream 1"));
  EXPECT_EQ(test.runs.back().stream, 3);
}

TEST(ShakeSearch, AFindingStandsWhateverTheOtherStreamsThenGive) {
  std::mt19937 random(5);
  for (int round = 0; round < 2000; ++round) {
    SimulatedTest test = forked_race({1});
    const unsigned percent = random() % 100;
    test.fails = [&, bug = test.fails, has_found = false](const Variation& one, int) mutable {
      if (has_found) return random() % 100 < percent;
      has_found = one.is_watched && one.is_sham;
      return bug(one, 0);
    };
    const Conclusion found = test.shake();
    ASSERT_TRUE(found.failure && found.finding == repeatable);
  }
}

TEST(ShakeSearch, AReplayThatPassesIsTriedAgainWithALongerDelay) {
  const auto replay = [](const char* token, int least_delay) {
    SimulatedTest test{1};
    test.fails = [=](const Variation& one, int) {
      return one.delays() && !one.is_sham && one.delay_microseconds >= least_delay;
    };
    return test.shake({.replay = variation_of(token)}).record;
  };
  EXPECT_EQ(replay("0.s1.k2", 10'000).replay, "0.s1.k2");
  EXPECT_EQ(replay("0.s1.k2", 30'000).replay, "0.s1.k2.d100000");
  EXPECT_EQ(replay("0.r.d500000000", 600'000'000).replay, "0.r.d1000000000");
  for (const int least_delay : {10'000, 30'000, 200'000}) {
    const Record record = replay("0.s1.k2", least_delay);
    EXPECT_THAT(record.tried, ElementsAre("stream 1"));
    EXPECT_THAT(record.left_out, IsEmpty());
  }
}

TEST(ShakeSearch, AReplayOfMemoryOutlastsNanThatAnotherProcessWipes) {
  for (const int wipes : {0, 1, 2, 100}) {
    SimulatedTest test{1};
    int tries = 0;
    test.fails = [&](const Variation& one, int) {
      return one.kind == Kind::memory && !one.is_sham && ++tries > wipes;
    };
    const Conclusion found = test.shake({.replay = variation_of("0.m.k2")});
    EXPECT_EQ(found.failure.has_value(), wipes <= 2) << wipes;
    EXPECT_THAT(found.record.tried, ElementsAre("memory"));
    EXPECT_THAT(found.record.left_out, IsEmpty());
  }
}

TEST(ShakeSearch, AFailureThatNeverComesAgainIsFlaky) {
  SimulatedTest test;
  test.fails = [&](const Variation&, int) { return test.runs.size() == 2; };
  const Conclusion found = test.shake();
  EXPECT_TRUE(found.failure && found.finding == unexplained);
  EXPECT_THAT(found.record.tried, SizeIs(7));
}

TEST(ShakeSearch, ARareFailureOfTheTestByItselfIsRed) {
  SimulatedTest test;
  test.fails = [tries = 0](const Variation& one, int) mutable {
    return one.kind == Kind::memory && tries++ % 3 == 0;
  };
  const Conclusion found = test.shake();
  EXPECT_TRUE(found.failure && found.finding == intermittent);
  EXPECT_THAT(found.record.tried, SizeIs(7));
}

TEST(ShakeSearch, ARaceThatAlsoLosesByChanceNeverPassesAndIsMostlyNamed) {
  std::mt19937 random(3);
  int named = 0;
  for (int round = 0; round < 1000; ++round) {
    SimulatedTest test{1};
    test.fails = [&, bug = bug_at(Kind::streams, 0, 2, 3)](const Variation& one, int earlier) {
      return bug(one, earlier) || random() % 20 == 0;
    };
    const Conclusion found = test.shake();
    ASSERT_TRUE(found.failure);
    named += found.record.replay == "0.s2.k3" ? 1 : 0;
  }
  EXPECT_GE(named, 980);
}

TEST(ShakeSearch, ARaceThatOftenLosesOnABusyGpuIsSeldomLaidToMemory) {
  std::mt19937 random(4);
  int misled = 0;
  for (int round = 0; round < 1000; ++round) {
    SimulatedTest test{1};
    test.fails = [&, bug = bug_at(Kind::streams, 0, 2, 3)](const Variation& one, int earlier) {
      return bug(one, earlier) || random() % 5 == 0;
    };
    const auto replay = variation_of(test.shake().record.replay);
    misled += replay && !replay->delays() ? 1 : 0;
  }
  EXPECT_LE(misled, 20);
}

/// Of 1,000 searches for a bug at the third item, in a test that fails this often by chance too.
int innocents_named(Kind kind, unsigned percent, bool stays_warm) {
  std::mt19937 random(6);
  const int stream = kind == Kind::streams ? 1 : 0;
  int misled = 0;
  for (int round = 0; round < 1000; ++round) {
    SimulatedTest test{1, {8, 3}, 30};
    test.fails = [&, bug = bug_at(kind, 0, stream, 3)](const Variation& one, int) {
      return bug(one, 1) || random() % 100 < percent;
    };
    const auto named = variation_of(test.shake({}, stays_warm).record.replay);
    if (named && (named->kind != kind || named->stream != stream || named->items.first > 3))
      ++misled;
  }
  return misled;
}

TEST(ShakeSearch, ChanceSeldomGetsAnInnocentItemNamed) {
  for (const unsigned percent : {10, 30, 50, 70, 90}) {
    for (const bool stays_warm : {true, false}) {
      EXPECT_LT(innocents_named(Kind::streams, percent, stays_warm), 50) << percent;
      EXPECT_LT(innocents_named(Kind::memory, percent, stays_warm), 75) << percent;
    }
  }
}

/// Its runs with NaN fail at first, whatever is shaken, and so does their first sham.
SimulatedTest unlucky_at_first(const std::function<bool(const Variation&, int)>& bug) {
  SimulatedTest test{1};
  test.fails = [bug, tries = 0](const Variation& one, int earlier) mutable {
    return bug(one, earlier) || (one.kind == Kind::memory && ++tries <= 7);
  };
  return test;
}

TEST(ShakeSearch, TheSearchGoesOnAfterASuspectThatOnlyChanceHasFailed) {
  const Conclusion found = unlucky_at_first(bug_at(Kind::streams, 0, 2, 3)).shake();
  EXPECT_TRUE(found.failure && found.finding == repeatable);
  EXPECT_EQ(found.record.replay, "0.s2.k3");
}

TEST(ShakeSearch, AnUnprovenFailureStandsAndNamesNothing) {
  const auto no_bug = [](const Variation&, int) { return false; };
  const auto stops_working = [is_broken = false](const Variation& one, int) mutable {
    return is_broken = is_broken || one.fences();
  };
  for (const Conclusion& found :
       {unlucky_at_first(no_bug).shake(), unlucky_at_first(stops_working).shake()}) {
    EXPECT_TRUE(found.failure && found.finding == unproven);
    EXPECT_THAT(found.record.replay, IsEmpty());
    EXPECT_THAT(found.record.tried, Contains("memory"));
    EXPECT_FALSE(found.failure_alone) << "a search after the earlier tests would replace it";
  }
}

TEST(ShakeSearch, AConfirmedRaceStandsWhenTheRunsBeforeItsDelayThenKeepFailing) {
  for (const int seen : {2, 3}) {
    SimulatedTest test{1};
    test.fails = [seen, races = 0](const Variation& one, int) mutable {
      if (one.stream == 2) ++races;
      return one.stream == 2 || races >= seen;
    };
    const Conclusion found = test.shake();
    EXPECT_TRUE(found.failure && found.finding == unproven) << seen;
    EXPECT_THAT(found.cause, HasSubstr("fails with stream 2"));
    EXPECT_EQ(test.runs.at(found.failure.value()).stream, 2);
  }
}

TEST(ShakeSearch, AnExcusedFailureDoesNotExcuseAnEarlierOne) {
  SimulatedTest test{1};
  test.fails = [tries = 0](const Variation& one, int) mutable {
    return one.stream == 2 || (one.kind == Kind::memory && tries++ % 3 == 0);
  };
  const Conclusion found = test.shake();
  EXPECT_TRUE(found.failure && found.finding == intermittent);
  EXPECT_THAT(found.record.left_out, ElementsAre(HasSubstr("even harmlessly")));
}

TEST(ShakeSearch, BlocksAreTriedOnlyWhereAGridFitsAndMayStandStillForLongerThanTheTestTook) {
  EXPECT_THAT(block_variations({}, {Report{}}, Duration(1)), IsEmpty());
  EXPECT_THAT(block_variations({}, {Report{}, Report{.has_small_grid = true}}, Duration(2)),
              ElementsAre(Field(&Variation::delay_microseconds, 61'000'000)));
  EXPECT_GE(added_time({.kind = Kind::blocks, .delay_microseconds = 2'000'000}, Reports(4)),
            Duration(8));
}

TEST(ShakeSearch, AGivenBudgetGoesOnToLaterOperations) {
  SimulatedTest test{1};
  test.fails = [](const Variation& one, int) {
    return one.stream == 2 && !one.is_sham && one.items.first == 3;
  };
  EXPECT_FALSE(test.shake().failure);
  EXPECT_EQ(test.shake({.budget = 9, .spends_budget = true}).record.replay, "0.s2.k3");
}

TEST(ShakeSearch, MemoryThatIsSharedOnlyInFreshProcessesIsLeftUnfenced) {
  SimulatedTest test;
  const auto spoils = [](const Variation& one) {
    return one.fences() && one.unfenced_sizes.empty();
  };
  test.fails = [&](const Variation& one, int) { return spoils(one); };
  test.adjust = [&](const Variation& one, Report& report) {
    if (spoils(one)) report = {.shared_sizes = {4096}, .is_spoiled = true};
  };
  const Conclusion found = test.shake();
  EXPECT_FALSE(found.failure);
  EXPECT_THAT(found.record.tried, Contains("bounds at the end"));
}

TEST(ShakeSearch, EndsWhateverTheRunsGive) {
  std::mt19937 random(2);
  for (int round = 0; round < 5000; ++round) {
    SimulatedTest test;
    const unsigned percent = random() % 100;
    test.fails = [&](const Variation&, int) { return random() % 100 < percent; };
    test.adjust = [&](const Variation&, Report& report) { report.is_spoiled = random() % 20 == 0; };
    const Conclusion found = test.shake({}, round % 2 == 0);
    ASSERT_TRUE(found.failure || !found.record.tried.empty() || !found.record.left_out.empty());
  }
}

TEST(ShakeToken, RefusesWhatItCannotRead) {
  for (const char* token : {"", "1", "1.", "1.s", "1.m2", "-1.m", "1.s1.k0", "1.m.k", "1.r.d0",
                            "1.e.x", "1.m.warm", "99999999999.m", "1.s1..k2"})
    EXPECT_FALSE(variation_of(token)) << token;
}

}  // namespace
}  // namespace muster::shake
