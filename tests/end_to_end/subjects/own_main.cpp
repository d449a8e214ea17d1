// A main of its own, and faults outside any test. FAULT names the one to commit.

#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <muster/muster.hpp>
#include <string>

namespace {

std::string variable(const char* name) {
  return std::getenv(name) == nullptr ? "" : std::getenv(name);
}
bool everywhere(const std::string& fault) { return variable("FAULT") == fault; }
bool here(const std::string& fault) { return everywhere(fault) && variable("RANK") == "1"; }

void stage(const std::string& name) {
  std::cout << "in " << name << std::endl;
  if (here(name + " crash")) std::abort();
  if (everywhere(name + " exit")) std::exit(0);
  if (here(name + " lone skip") || everywhere(name + " skip")) GTEST_SKIP() << "no device";
  ASSERT_FALSE(here(name + " failure")) << "the real cause";
  muster::world().barrier();
  if (here(name + " quiet skip")) GTEST_SKIP();
}

struct Global : testing::Environment {
  void SetUp() override { stage("environment set-up"); }
  void TearDown() override { stage("environment tear-down"); }
};

class Suite : public testing::Test {
 protected:
  static void SetUpTestSuite() { stage("suite set-up"); }
  static void TearDownTestSuite() { stage("suite tear-down"); }
};
TEST_F(Suite, First) { stage("first test"); }
TEST_F(Suite, Second) { stage("second test"); }
TEST(Later, Passes) { muster::world().barrier(); }

struct Added : testing::Test {
  void TestBody() override { std::cout << "an added test ran" << std::endl; }
};

void add_test(const std::string& name) {
  testing::RegisterTest("Added", name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                        [] { return new Added; });
}

struct LeakChecker : testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    EXPECT_FALSE(here("listener failure") && test.name() == std::string("First"))
        << "the real cause";
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (here("start-up crash")) std::abort();
  if (everywhere("no init")) return muster::run_all_tests();
  if (here("early barrier")) muster::world().barrier();
  muster::init(&argc, argv);
  if (everywhere("GoogleTest's main")) return RUN_ALL_TESTS();
  if (!muster::listing()) {
    for (int i = 1; i < argc; ++i) std::cout << "argument " << argv[i] << std::endl;
    muster::world().barrier();
  }
  testing::AddGlobalTestEnvironment(new Global);
  testing::UnitTest::GetInstance()->listeners().Append(new LeakChecker);
  if (here("extra test") || (everywhere("missing test") && !here("missing test"))) add_test("Test");
  if (everywhere("unlisted test") && !muster::listing()) add_test("Test");
  if (everywhere("unstable name")) add_test(std::to_string(getpid()));
  if (everywhere("odd names")) {
    for (const char* name : {"a-b", "a:b", "a*b", "a_b", "$(a) \"b\""}) add_test(name);
  }
  if (everywhere("mistyped need"))
    muster::NeedsBuilder("Suite, Frist", false, "suite.cpp", 7).gpu();
  if (everywhere("shuffle")) {
    testing::GTEST_FLAG(shuffle) = true;
    for (int i = 0; i < 10; ++i) add_test(std::to_string(i));
    usleep(muster::world().rank() * 3000);
  }
  const int status = muster::run_all_tests();
  while (here("exit hang")) pause();
  return here("exit code") ? 9 : status;
}
