// The program under the campaign: healthy tests, into which it injects the scenario's faults.

#include <chrono>
#include <cstdlib>
#include <muster/muster.hpp>
#include <numeric>
#include <random>
#include <thread>

#include "tests/campaign/injection.hpp"
#include "tests/campaign/misdeeds.hpp"

namespace muster::campaign {
namespace {

void dawdle() {
  static std::minstd_rand random(scenario_seed() * 16 + world().rank());
  if (random() % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(random() % 8000));
}

void gather_ranks() {
  std::vector<int> ranks(world().size());
  std::iota(ranks.begin(), ranks.end(), 0);
  EXPECT_EQ(world().all_gather(world().rank()), ranks);
}

void broadcast_from(int root) { EXPECT_EQ(world().broadcast(world().rank(), root), root); }

void collective_after(Point point) {
  switch (point) {
    case Point::start_up:
    case Point::after_collectives:
    case Point::destructor:
    case Point::exit:
      return;
    case Point::set_up:
      return broadcast_from(0);
    case Point::before_collectives:
      return gather_ranks();
    case Point::between_collectives:
      return broadcast_from(world().size() - 1);
    default:
      return world().barrier();
  }
}

void fire(const Fault& fault) {
  record("fired", fault.subject);
  if (fault.kind == Kind::assertion) FAIL() << "injected \xff\x01";
  if (fault.kind == Kind::skip) GTEST_SKIP() << "injected";
  if (fault.kind == Kind::expectation) ADD_FAILURE() << "injected";
  if (fault.kind == Kind::extra_collective || fault.kind == Kind::different_collective)
    world().all_gather(0.5);
  misbehave(fault, [] { world().barrier(); });
}

/// Injects this point's fault, if any, and makes the collective that follows it. Returns false
/// where ASSERT or GTEST_SKIP would have left the calling function.
bool pass(Point point, const std::string& subject) {
  dawdle();
  if (const Fault* fault = fault_at(point, subject)) {
    fire(*fault);
    if (fault->kind == Kind::assertion || fault->kind == Kind::skip) return false;
    if (fault->kind == Kind::missed_collective || fault->kind == Kind::different_collective)
      return true;
  }
  collective_after(point);
  return true;
}

std::string current_suite() {
  return testing::UnitTest::GetInstance()->current_test_suite()->name();
}

class Subject : public testing::Test {
 public:
  static void SetUpTestSuite() { pass(Point::suite_set_up, current_suite()); }
  static void TearDownTestSuite() { pass(Point::suite_tear_down, current_suite()); }

  explicit Subject(std::string name) : name_(std::move(name)) { pass(Point::constructor, name_); }
  ~Subject() override {
    // A peer that is released here terminates, which must not shift the blame.
    if (pass(Point::destructor, name_) && current_suite() == "Second") world().barrier();
  }

 private:
  void SetUp() override { pass(Point::set_up, name_); }
  void TestBody() override {
    if (pass(Point::before_collectives, name_) && pass(Point::between_collectives, name_) &&
        pass(Point::after_collectives, name_)) {
      record("ran", name_);
    }
  }
  void TearDown() override { pass(Point::tear_down, name_); }

  std::string name_;
};

class Surroundings : public testing::Environment {
  void SetUp() override { pass(Point::environment_set_up, whole_program); }
  void TearDown() override {
    pass(Point::environment_tear_down, whole_program);
    // Only now, so that a test which calls exit does not set it off.
    std::atexit([] { pass(Point::exit, whole_program); });
  }
};

bool start_up() {
  testing::AddGlobalTestEnvironment(new Surroundings);
  for (const Test& test : scenario().tests) {
    if (!exists_here(test)) continue;
    const std::string name = test.full_name();
    testing::RegisterTest(test.suite.c_str(), test.name.c_str(), nullptr, nullptr, __FILE__,
                          __LINE__, [name]() -> Subject* { return new Subject(name); });
    NeedsBuilder(name.c_str(), true, __FILE__, __LINE__).timeout(test.limit);
  }
  return pass(Point::start_up, whole_program);
}

[[maybe_unused]] const bool started = start_up();

}  // namespace
}  // namespace muster::campaign
