// The schedule of turns with simulated builds, and a supervisor whose ranks wait for a turn.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "harness/gate/turns.hpp"
#include "harness/supervise/supervisor.hpp"

namespace muster {
namespace {

using TurnKind = order::Turn::Kind;

/// Two builds with one test, which measures the names that it is given, in their order.
class TwoBuilds {
 public:
  TwoBuilds(const std::string& ours, const std::string& theirs, TurnSchedule::Rules rules)
      : schedule(std::move(rules), {0}, {0}), builds_{{{ours}, {theirs}}} {}

  void run(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    while (builds_[0].is_running || builds_[1].is_running) {
      const std::size_t which =
          builds_[0].is_running && builds_[1].is_running ? random() % 2 : builds_[1].is_running;
      act(which);
      for (const TurnSchedule::Grant& grant : schedule.next(now_)) take(grant);
    }
    EXPECT_TRUE(builds_[0].has_ended && builds_[1].has_ended) << "both wait";
  }

  TurnSchedule schedule;
  std::string order;  ///< of the turns, by the builds' initials
  std::function<double(std::size_t build, Seconds now)> time = [](std::size_t build, Seconds) {
    return build == 0 ? 1.5e-3 : 1e-3;
  };
  std::size_t old_dies_after = SIZE_MAX;  ///< so many turns

 private:
  struct Simulated {
    std::string names;
    bool is_running = true;
    bool has_ended = false;
    std::optional<order::Turn> turn;
    bool samples() const { return is_running && turn && turn->kind != TurnKind::leave; }
  };

  void take(const TurnSchedule::Grant& grant) {
    Simulated& self = builds_.at(static_cast<std::size_t>(grant.build));
    EXPECT_FALSE(self.is_running || self.has_ended);
    self.is_running = true;
    self.turn = grant.turn;
    EXPECT_FALSE(builds_[0].is_running && builds_[1].is_running &&
                 (builds_[0].samples() || builds_[1].samples()))
        << "one samples while the other runs";
  }

  void act(std::size_t which) {
    Simulated& self = builds_.at(which);
    const auto build = static_cast<Build>(which);
    const bool is_first = !self.samples();
    if (is_first && self.turn) self.names.erase(0, 1);
    self.is_running = false;
    if (self.names.empty() || (which == 1 && order.size() >= old_dies_after)) {
      self.has_ended = true;
      schedule.finished(build, 0);
      return schedule.ended(build);
    }
    event::Timed timed{self.names.substr(0, 1), which == 0 ? 8 : 4};
    if (!is_first && self.turn->kind == TurnKind::sample) {
      order += which == 0 ? 'n' : 'o';
      EXPECT_THAT(self.turn->batches, testing::ElementsAre(4));
      for (int sample = 0; sample < self.turn->samples; ++sample) {
        timed.seconds.push_back(time(which, now_.time_since_epoch()));
        now_ += std::chrono::duration_cast<Time::duration>(Seconds(timed.seconds.back()));
      }
    }
    schedule.waits(build, 0, {is_first, 1e-3, {timed}});
  }

  std::array<Simulated, 2> builds_;
  Time now_;
};

TurnSchedule::Rules usual_rules(std::uint64_t seed) {
  return {.error = 0.001,
          .time = Seconds(0.67),
          .is_later_pair = seed % 2 == 0,
          .seed = seed,
          .pairs_of = [](std::size_t, const std::string&) { return std::size_t{0}; }};
}

TEST(Turns, EachBuildGoesFirstEquallyOftenInAnOrderThatTheSeedDecides) {
  std::set<std::string> orders;
  for (const int seed : {1, 2, 3, 1}) {
    TwoBuilds builds("a", "a", usual_rules(seed));
    builds.run(0);
    EXPECT_THAT(builds.order, testing::MatchesRegex("(noon|onno){16}"));
    EXPECT_NEAR(builds.schedule.compared().at(0).at("a").median.change, std::log(1.5), 1e-9);
    orders.insert(builds.order);
  }
  EXPECT_EQ(orders.size(), 3U);
}

TEST(Turns, DriftFallsOnBothBuildsAndNoiseGetsMoreTurnsWithinTheTime) {
  std::mt19937_64 random(1);
  TwoBuilds builds("a", "a", usual_rules(1));
  builds.time = [&](std::size_t build, Seconds now) {
    const double noise = std::uniform_real_distribution(0.97, 1.03)(random);
    return (build == 0 ? 1.03e-3 : 1e-3) * (1 + now.count() / 2) * noise;
  };
  builds.run(0);
  EXPECT_NEAR(builds.schedule.compared().at(0).at("a").median.change, 0.03, 0.005);
  EXPECT_THAT(builds.order.size(), testing::AllOf(testing::Gt(100U), testing::Lt(130U)));
}

TEST(Turns, ACostWithATurnsPeriodDoesNotHideInTheDroppedSample) {
  TwoBuilds builds("a", "a", usual_rules(1));
  int calls = 0;
  builds.time = [&](std::size_t build, Seconds) {
    return build == 0 && calls++ % 5 == 0 ? 2e-4 : 1e-4;
  };
  builds.run(0);
  EXPECT_NEAR(builds.schedule.compared().at(0).at("a").median.change, 0, 1e-9);
  EXPECT_NEAR(builds.schedule.compared().at(0).at("a").mean.change, std::log(1.2), 0.03);
}

TEST(Turns, ABuildThatDiesAtAnyMomentLeavesTheOtherToFinish) {
  for (std::size_t turns = 0; turns < 30; ++turns) {
    TwoBuilds builds("ab", "ab", usual_rules(turns));
    builds.old_dies_after = turns;
    builds.run(turns);
    EXPECT_TRUE(builds.schedule.compared().empty());
    EXPECT_THAT(builds.schedule.begun(Build::new_one, 0), testing::ElementsAre("a", "b"));
  }
}

TEST(Turns, EveryPairMakesProgressWhateverTheOrders) {
  for (int seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::map<std::string, std::size_t> pairs = {{"a", 0}, {"b", 0}, {"c", 0}, {"d", 0}};
    TurnSchedule::Rules rules = usual_rules(seed);
    rules.time = {};
    rules.pairs_of = [&](std::size_t, const std::string& name) {
      return pairs.contains(name) ? std::optional(pairs[name]) : std::nullopt;
    };
    while (!pairs.empty()) {
      std::string ours = "abcdx";
      std::string theirs = "abcdyz";
      std::shuffle(ours.begin(), ours.end(), random);
      std::shuffle(theirs.begin(), theirs.end(), random);
      TwoBuilds builds(ours, theirs, rules);
      builds.run(seed);
      ASSERT_FALSE(builds.schedule.compared().empty()) << ours << " " << theirs;
      for (const auto& [name, result] : builds.schedule.compared().at(0)) {
        if (++pairs.at(name) == 3) pairs.erase(name);
      }
    }
  }
}

class WaitingForATurn : public testing::Test {
 protected:
  WaitingForATurn() {
    all(event::Registered{{"A.a"}, {{"A", {"A.a"}}}});
    all(event::Finished{{StepKind::start}});
    all(event::Finished{{StepKind::environment_set_up}});
    all(event::Finished{{StepKind::suite_set_up, "A"}});
    now += std::chrono::seconds(10);
    supervisor.on_event(0, event::AwaitsTurn{}, now);
    last = all(event::Collective{"measure"});
    now += std::chrono::hours(1);
  }

  Commands all(const Event& event) {
    supervisor.on_event(0, event, now);
    return supervisor.on_event(1, event, now);
  }

  Time now;
  Supervisor supervisor{{.world_size = 2,
                         .cases = {{{}, "A.a", Seconds(60)}},
                         .grace = Seconds(5),
                         .takes_turns = true},
                        now};
  Commands last;
};

TEST_F(WaitingForATurn, StopsTheTestsClock) {
  ASSERT_EQ(last.size(), 1U);
  EXPECT_TRUE(std::holds_alternative<command::TurnWanted>(last[0]));
  EXPECT_FALSE(supervisor.deadline());
  EXPECT_EQ(supervisor.give_turn({}, now).size(), 2U);
  EXPECT_TRUE(supervisor.deadline() == now + std::chrono::seconds(50));
}

TEST_F(WaitingForATurn, EndsWhenARankDies) {
  last = supervisor.on_event(1, event::Disconnected{}, now);
  EXPECT_TRUE(
      std::holds_alternative<order::Cancel>(std::get<command::Broadcast>(last.at(0)).order));
  EXPECT_TRUE(supervisor.give_turn({}, now).empty());
  EXPECT_TRUE(supervisor.deadline() == now + std::chrono::seconds(5));
}

}  // namespace
}  // namespace muster
