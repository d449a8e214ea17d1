// Options and variables reach what they are meant for, and nothing else.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
using Options = MusterRun;

TEST_F(Options, ABinarysOwnListHonoursALabel) {
  ASSERT_EQ(call({program("ordinary"), "--label", "sized", "--gtest_list_tests"}), 0);
  EXPECT_EQ(said, "Each/Sized.\n  Runs/0\n");
}

TEST_F(Options, ALabelOnTheCommandLineReplacesThoseOfMusterFlags) {
  env["MUSTER_FLAGS"] = "--label sized";
  EXPECT_EQ(run("ordinary", "*", {"--label", "absent"}, 2), 4);
  env["MUSTER_FLAGS"] = "--exclude-label sized";
  EXPECT_EQ(run("ordinary", "Each/*", {}, 2), 4);
  EXPECT_EQ(run("ordinary", "Each/*", {"--exclude-label", "absent"}, 2), 0);
}

TEST_F(Options, AnAllowedSkipOnTheCommandLineReplacesThoseOfMusterFlags) {
  env["TESTS"] = "Any.Passes Any.Skips";
  env["MUSTER_FLAGS"] = "--fail-on-skip --allow-skip Any.Skips";
  EXPECT_EQ(run("varying", "*", {}, 1), 0);
  EXPECT_EQ(run("varying", "*", {"--allow-skip", "Other.*"}, 1), 1);
}

TEST_F(Options, RanksHaltOnASanitizersFindingAndDoNotBufferUnlessTheUserSaysOtherwise) {
  const Words show = {"-n", "1",  "-o", out,
                      "--", "sh", "-c", "echo $TSAN_OPTIONS $UBSAN_OPTIONS $PYTHONUNBUFFERED."};
  for (const char* name : {"TSAN_OPTIONS", "UBSAN_OPTIONS", "PYTHONUNBUFFERED"})
    env[name] = std::nullopt;
  ASSERT_EQ(muster("exec", show), 0);
  EXPECT_THAT(log(0), HasSubstr("halt_on_error=1 halt_on_error=1 1.\n"));
  env["UBSAN_OPTIONS"] = "halt_on_error=0";
  env["PYTHONUNBUFFERED"] = "0";
  ASSERT_EQ(muster("exec", show), 0);
  EXPECT_THAT(log(0), HasSubstr("halt_on_error=1 halt_on_error=1:halt_on_error=0 0.\n"));
}

TEST_F(Options, InProcessFillsPlaceholders) {
  ASSERT_EQ(call({program("ordinary"), "--in-process", "--gtest_filter=Shows.*"}), 0);
  EXPECT_THAT(said, HasSubstr("OWN=rank 0 of 1 {other}\n"));
  ASSERT_EQ(muster("run", {program("ordinary"), "--in-process", "--gtest_filter=Shows.*", "--env",
                           "GIVEN={world_size}"}),
            0);
  EXPECT_THAT(said, HasSubstr("GIVEN=1\n"));
}

TEST_F(Options, TheOutputOfMusterFlagsIsNotForAResourceSpec) {
  write("topo.txt", "\tGPU0\nGPU0\t X \n");
  env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  env["MUSTER_FLAGS"] = "-o results --topology topo.txt";
  ASSERT_EQ(muster("resource-spec", {}), 0);
  EXPECT_THAT(said, HasSubstr("\"gpus\""));
  EXPECT_FALSE(exists(dir / "results"));
}

TEST_F(Options, GitsTracesStayOutOfTheManifest) {
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) env[name] = std::nullopt;
  env["GIT_CONFIG_GLOBAL"] = "/dev/null";
  ASSERT_EQ(call({"sh", "-c",
                  "git init -q -b main && git -c user.name=A -c user.email=a@example.com commit -q "
                  "--allow-empty -m empty && git rev-parse HEAD"}),
            0);
  const std::string commit = said.substr(0, said.find('\n'));
  env["GIT_TRACE"] = "1";
  ASSERT_EQ(run("ordinary", "Pass.First", {}, 1), 0);
  EXPECT_THAT(contents(out / "result.json"), ContainsRegex("\"commit\": ?\"" + commit + "\""));
}

}  // namespace
}  // namespace muster::testing_support
