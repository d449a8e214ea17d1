// A GoogleTest program that knows nothing of muster. FAULT names what rank 1 does outside a test.

#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

namespace {

using namespace std::chrono_literals;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}
bool culprit() { return variable("RANK") == "1"; }
bool fault(const std::string& name) { return culprit() && variable("FAULT") == name; }
std::string scratch(const std::string& name) { return variable("SCRATCH") + "/" + name; }

/// Its message is not in GoogleTest's words, so it reads like a skip's.
testing::AssertionResult is_innocent(const char* /*text*/, bool guilty) {
  return guilty ? testing::AssertionFailure() << "no GPU today" : testing::AssertionSuccess();
}

void note_process() {
  std::ofstream(scratch("pids-" + variable("RANK")), std::ios::app) << getpid() << "\n";
}

TEST(Fine, Passes) { note_process(); }
TEST(Fine, Skips) { GTEST_SKIP() << "no GPU today"; }
TEST(Fine, SkipsQuietly) { GTEST_SKIP(); }
TEST(Fine, Succeeds) { SUCCEED() << "and says so"; }
TEST(Fine, PassesLater) { note_process(); }
TEST(Fine, SkipsLast) { GTEST_SKIP() << "no GPU today"; }
TEST(Fine, DISABLED_Waits) { note_process(); }
TEST(FineDeathTest, Dies) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_DEATH(std::abort(), "");
}

TEST(Faulty, Fails) { EXPECT_FALSE(culprit()) << "100% & a=b\nthe real cause"; }
TEST(Faulty, FailsInItsOwnWords) { EXPECT_PRED_FORMAT1(is_innocent, culprit()); }
TEST(Faulty, FailsWhilePeersWait) {
  ASSERT_FALSE(culprit()) << "the real cause";
  pause();
}
TEST(Faulty, SkipsAlone) {
  if (culprit()) GTEST_SKIP() << "not me";
}
TEST(Faulty, Aborts) {
  if (!culprit()) return;
  std::cout << "my last words" << std::endl;
  std::abort();
}
TEST(Faulty, ExitsZero) {
  if (culprit()) _exit(0);
}
TEST(Faulty, SkipsBeforeAHang) { GTEST_SKIP() << "no GPU today"; }
TEST(Faulty, Hangs) {
  while (culprit()) pause();
}
TEST(Faulty, Passes) { note_process(); }
TEST(Faulty, FailsLastInItsOwnWords) { EXPECT_PRED_FORMAT1(is_innocent, culprit()); }

TEST(Together, IsSlowOnTheOthers) {
  if (culprit()) return;
  std::this_thread::sleep_for(500ms);
  std::ofstream(scratch("through-" + variable("MASTER_PORT"))).close();
}
TEST(Together, FindsThemThrough) {
  EXPECT_EQ(access(scratch("through-" + variable("MASTER_PORT")).c_str(), F_OK), 0);
}

// Its peers take the end of rank 1's process for a failure of their own, as a transport would.
TEST(Leaves, AfterAFailure) {
  ASSERT_FALSE(culprit()) << "the real cause";
  std::this_thread::sleep_for(500ms);
  EXPECT_NE(access(scratch("gone").c_str(), F_OK), 0) << "connection reset by peer";
}

TEST(Child, Hangs) {
  if (!culprit()) return;
  // NOLINTNEXTLINE(bugprone-command-processor): a test that runs a shell is the habit under test.
  EXPECT_EQ(std::system("sleep 100"), 0);  // NOLINT(bugprone-command-processor)
}

TEST(Lone, SkipsWhilePeersWait) {
  if (culprit()) GTEST_SKIP() << "not me";
  pause();
}

class EachRoot : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, EachRoot, testing::Range(0, std::stoi("0" + variable("WORLD_SIZE"))));
TEST_P(EachRoot, FailsForTheLast) { EXPECT_NE(GetParam(), 3); }

TEST(OwnWords, FailsEverywhere) { EXPECT_PRED_FORMAT1(is_innocent, true); }
TEST(OwnWords, Passes) { note_process(); }

class Staged : public testing::Test {
 public:
  static void SetUpTestSuite() { EXPECT_PRED_FORMAT1(is_innocent, fault("suite set-up")); }
  static void TearDownTestSuite() { EXPECT_PRED_FORMAT1(is_innocent, fault("suite tear-down")); }
};
TEST_F(Staged, First) { note_process(); }
TEST_F(Staged, Second) { note_process(); }

class Extra : public Staged {
  void TestBody() override { note_process(); }
};

class Surroundings : public testing::Environment {
  void SetUp() override {
    if (variable("FAULT") == "all skip") GTEST_SKIP() << "no GPU today";
    ASSERT_PRED_FORMAT1(is_innocent, fault("environment set-up"));
  }
  void TearDown() override { EXPECT_FALSE(fault("environment tear-down")); }
};

}  // namespace

int main(int argc, char** argv) {
  if (variable("WORLD_SIZE").empty() || fault("start-up")) return 7;
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new Surroundings);
  if (variable("FAULT") == "own filter") testing::GTEST_FLAG(filter) = "Staged.*";
  if (variable("FAULT") == "no report") testing::GTEST_FLAG(output) = "";
  if (variable("FAULT") == "one reporter") {
    if (variable("WORLD_SIZE") == "1" || variable("RANK").empty()) return 0;
    if (variable("RANK") != "0") testing::GTEST_FLAG(output) = "";
  }
  if (fault("extra test"))
    testing::RegisterTest("Staged", "Extra", nullptr, nullptr, __FILE__, __LINE__,
                          []() -> Staged* { return new Extra; });
  const int status = RUN_ALL_TESTS();
  if (culprit() && !testing::GTEST_FLAG(list_tests)) std::ofstream(scratch("gone")).close();
  return fault("exit") ? 9 : status;
}
