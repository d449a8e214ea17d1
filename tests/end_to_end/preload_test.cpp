// What the preloaded library adds to commands, and what it must leave as it is.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Preloaded : public MusterRun {
 protected:
  int exec(const std::string& script, Words options = {}) {
    options.insert(options.end(), {"-n", "3", "-o", out, "--", "sh", "-c", script});
    return muster("exec", options);
  }

  static std::string on_rank_1(const std::string& command) {
    return "[ {rank} != 1 ] || " + command;
  }

  const std::string host = program("host");
};

TEST_F(Preloaded, AHangBehindAScriptHasItsStackAlone) {
  ASSERT_EQ(exec(on_rank_1(host + " hangs; true"), {"--timeout", "2"}), 1);
  EXPECT_THAT(entries().at(0).blamed, ElementsAre(1));
  EXPECT_THAT(entries().at(0).message,
              AllOf(HasSubstr("wait_for_ever"), Not(HasSubstr("process sh"))));
}

TEST_F(Preloaded, ACrashHasItsStackAndCountsOnlyByTheCommandsEnd) {
  ASSERT_EQ(exec(on_rank_1("exec " + host + " crashes")), 1);
  EXPECT_EQ(entries().at(0).outcome, "crashed");
  EXPECT_THAT(entries().at(0).message,
              AllOf(HasSubstr("corrupt_the_heap"), HasSubstr("its last words")));
  ASSERT_EQ(exec(on_rank_1(host + " crashes || exit 3")), 1);
  EXPECT_EQ(entries().at(0).outcome, "failed");
  EXPECT_THAT(entries().at(0).message, HasSubstr("corrupt_the_heap"));
  EXPECT_EQ(exec(host + " crashes; true"), 0);
}

TEST_F(Preloaded, NcclCallsAreLinedUp) {
  EXPECT_EQ(exec(host + " agrees"), 0);
  EXPECT_EQ(exec(host + " configures"), 0);
  EXPECT_EQ(exec(host + " revokes"), 0);
  EXPECT_EQ(exec(host + " omits", {"--no-preload"}), 0);
  ASSERT_EQ(exec(host + " omits"), 1);
  EXPECT_THAT(entries().at(0).blamed, ElementsAre(1));
  EXPECT_THAT(entries().at(0).message, HasSubstr("call 2, ncclAllReduce of 16 floats"));
}

TEST_F(Preloaded, NcclCallsOnGrownAndNonBlockingChildrenAreLinedUp) {
  for (const std::string way : {"grow", "split", "unpolled", "shrink"}) {
    const std::string command = "CHILD=" + way + " ID_FILES={scratch}/id " + host;
    EXPECT_EQ(exec(command + " agrees"), 0) << way;
    ASSERT_EQ(exec(command + " omits"), 1) << way;
    EXPECT_THAT(entries().at(0).message,
                AllOf(HasSubstr("ncclAllReduce of 16 floats"), HasSubstr("rank 1 finished")));
  }
}

TEST_F(Preloaded, TheVariableOfANonBlockingSplitMayBeGone) {
  for (const std::string way : {"reused", "unmapped"})
    EXPECT_EQ(exec("CHILD=" + way + " " + host + " agrees"), 0) << way;
}

TEST_F(Preloaded, AnIdleProcessGetsNoThreadOrDescriptorAndKeepsItsOwnPreload) {
  const std::string script =
      "ls /proc/self/fd /proc/self/task/ | wc -l > seen-$MODE-{rank}; "
      "grep -q libresolv /proc/self/maps";
  ASSERT_EQ(exec(script, {"--env", "MODE=with", "--env", "LD_PRELOAD=libresolv.so.2"}), 0);
  ASSERT_EQ(exec(script, {"--env", "MODE=without", "--no-preload"}), 1);
  EXPECT_EQ(contents(dir / "seen-with-0"), contents(dir / "seen-without-0"));
}

TEST_F(Preloaded, TheLibraryIsFoundInAFolderThatLdPreloadCannotName) {
  const std::filesystem::path folder = dir / "a b";
  create_directory(folder);
  std::filesystem::copy(program("muster"), folder);
  const Words command = {folder / "muster", "exec", "-n", "3", "-o", out, "--", host, "omits"};
  EXPECT_EQ(call(command), 3);
  EXPECT_THAT(said, HasSubstr("--no-preload"));
  std::filesystem::copy(program("libmuster_preload.so"), folder);
  EXPECT_EQ(call(command), 1);
  EXPECT_THAT(said, HasSubstr("ncclAllReduce"));
}

TEST_F(Preloaded, ScratchIsSharedAndNewAtEachLaunch) {
  ASSERT_EQ(
      exec("mkdir {scratch}/{rank} && echo {scratch} >> used-{rank}; false", {"--retries", "1"}),
      1);
  EXPECT_EQ(contents(dir / "used-0"), contents(dir / "used-2"));
  std::string first;
  std::string second;
  std::istringstream(contents(dir / "used-0")) >> first >> second;
  EXPECT_THAT(second, AllOf(Not(IsEmpty()), Ne(first)));
  EXPECT_FALSE(std::filesystem::exists(first));
}

TEST_F(Preloaded, ProgramsThatExpectAGpuEachAreToldTheRemedy) {
  env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  write("one-gpu", "\tGPU0\nGPU0\t X \n");
  const Words shared = {"--topology", "one-gpu", "--needs", "gpu", "--share-gpus"};
  ASSERT_EQ(exec(on_rank_1("! echo name: EADDRINUSE"), shared), 1);
  EXPECT_THAT(entries().at(0).message, HasSubstr("--env LOCAL_RANK={rank}"));
  ASSERT_EQ(exec(on_rank_1("! echo invalid device ordinal"), shared), 1);
  EXPECT_THAT(entries().at(0).message, HasSubstr("NCCL_TESTS_DEVICE"));
  ASSERT_EQ(exec(on_rank_1("! echo name: EADDRINUSE")), 1);
  EXPECT_THAT(entries().at(0).message, Not(HasSubstr("LOCAL_RANK")));
}

}  // namespace
}  // namespace muster::testing_support
