// A subject that knows nothing of muster, so that GoogleTest itself writes each rank's JUnit file.

#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/campaign/injection.hpp"
#include "tests/campaign/misdeeds.hpp"

namespace muster::campaign {
namespace {

void fire(const Fault& fault) {
  record("fired", fault.subject);
  if (fault.kind == Kind::assertion) FAIL() << "injected";
  if (fault.kind == Kind::skip) GTEST_SKIP() << "injected";
  if (fault.kind == Kind::expectation) ADD_FAILURE() << "injected";
  misbehave(fault, [] {});
}

void pass(Point point, const std::string& subject) {
  if (const Fault* fault = fault_at(point, subject)) fire(*fault);
}

std::string current_suite() {
  return testing::UnitTest::GetInstance()->current_test_suite()->name();
}

class PlainSubject : public testing::Test {
 public:
  static void SetUpTestSuite() { pass(Point::suite_set_up, current_suite()); }
  static void TearDownTestSuite() { pass(Point::suite_tear_down, current_suite()); }

  explicit PlainSubject(std::string name) : name_(std::move(name)) {
    pass(Point::constructor, name_);
  }
  ~PlainSubject() override { pass(Point::destructor, name_); }

 private:
  void SetUp() override { pass(Point::set_up, name_); }
  void TestBody() override {
    for (const Point point :
         {Point::before_collectives, Point::between_collectives, Point::after_collectives})
      pass(point, name_);
    record("ran", name_);
  }
  void TearDown() override { pass(Point::tear_down, name_); }

  std::string name_;
};

class PlainEnvironment : public testing::Environment {
  void SetUp() override { pass(Point::environment_set_up, whole_program); }
  void TearDown() override {
    pass(Point::environment_tear_down, whole_program);
    std::atexit([] { pass(Point::exit, whole_program); });
  }
};

}  // namespace
}  // namespace muster::campaign

int main(int argc, char** argv) {
  using namespace muster::campaign;
  testing::AddGlobalTestEnvironment(new PlainEnvironment);
  for (const Test& test : scenario().tests) {
    if (!exists_here(test)) continue;
    const std::string name = test.full_name();
    testing::RegisterTest(test.suite.c_str(), test.name.c_str(), nullptr, nullptr, __FILE__,
                          __LINE__, [name]() -> PlainSubject* { return new PlainSubject(name); });
  }
  pass(Point::start_up, whole_program);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
