// Several groups, runners and ctest entries on one machine. They prove that they overlap by waiting
// for each other, and never by the clock.

#include <csignal>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
using namespace std::chrono_literals;

class Sharing : public MusterRun {
 protected:
  Sharing() {
    write("topo.txt",
          "\tGPU0\tGPU1\tGPU2\tGPU3\nGPU0\t X \tSYS\tSYS\tSYS\nGPU1\tSYS\t X \tSYS\tSYS\n"
          "GPU2\tSYS\tSYS\t X \tSYS\nGPU3\tSYS\tSYS\tSYS\t X \n");
    env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
    env["MUSTER_FLAGS"] = "--topology topo.txt --output-root runs";
  }

  static Words exec(const std::string& script, const std::string& ranks = "1") {
    return {program("muster"), "exec", "-n", ranks, "--timeout", "30", "--", "sh", "-c", script};
  }
  bool appears(const std::string& name) const {
    return eventually([&] { return exists(dir / name); }, 30s);
  }
  static bool waits(const Process& runner) {
    return eventually([&] { return runner.output().find("waiting for") != std::string::npos; },
                      30s);
  }
};

TEST_F(Sharing, SmallTestsRunSideBySideOnDisjointGpus) {
  ASSERT_EQ(run("ordinary", "*Meets*", {"--env", "MEETING=4"}), 0);
  for (const std::string gpu : {"0", "1", "2", "3"}) EXPECT_TRUE(exists(dir / "met" / gpu)) << gpu;
}

TEST_F(Sharing, JobsLimitsThem) {
  ASSERT_EQ(run("ordinary", "*Meets*", {"--env", "MEETING=2", "--jobs", "2"}), 0);
  EXPECT_FALSE(exists(dir / "met" / "2"));
}

TEST_F(Sharing, RunnersTakeTurnsAndTheWaitIsNoTimeOut) {
  Process first(exec("touch holds; until [ -e go ]; do sleep 0.05; done; rm holds"), dir, env);
  ASSERT_TRUE(appears("holds"));
  Process second(
      {program("muster"), "exec", "-n2", "--timeout", "2", "--", "test", "!", "-e", "holds"}, dir,
      env);
  ASSERT_TRUE(waits(second));
  env["CUDA_VISIBLE_DEVICES"] = "3";
  EXPECT_EQ(call(exec("test -e holds && sleep 2.5")), 0) << "another GPU is free meanwhile";
  write("go", "");
  EXPECT_EQ(first.wait(60s).code, 0);
  EXPECT_EQ(second.wait(60s).code, 0) << second.output();
}

TEST_F(Sharing, AKilledRunnerFreesItsLocksAndAWaitCanBeInterrupted) {
  Process first(exec("touch holds; sleep 60"), dir, env);
  ASSERT_TRUE(appears("holds"));
  Process second(exec("true"), dir, env);
  Process third(exec("true"), dir, env);
  ASSERT_TRUE(waits(second) && waits(third));
  kill(third.pid(), SIGTERM);
  EXPECT_EQ(third.wait(20s).code, 128 + SIGTERM);
  kill(first.pid(), SIGKILL);
  EXPECT_EQ(second.wait(20s).code, 0);
}

TEST_F(Sharing, ARunnerInsideARankDoesNotWaitForItsOwnParent) {
  EXPECT_EQ(call(exec(program("muster") + " exec -- true")), 0);
}

TEST_F(Sharing, ALockFolderThatCannotBeUsedIsNamed) {
  env["MUSTER_LOCK_DIR"] = dir / "topo.txt";
  EXPECT_EQ(call(exec("true")), 3);
  EXPECT_THAT(said, HasSubstr("MUSTER_LOCK_DIR"));
}

TEST_F(Sharing, AnEntryKeepsToTheGpusThatCtestAllots) {
  env["CUDA_VISIBLE_DEVICES"] = "3,2,1";
  env["CTEST_RESOURCE_GROUP_COUNT"] = "3";
  env["CTEST_RESOURCE_GROUP_0_GPUS"] = "id:2,slots:1";
  env["CTEST_RESOURCE_GROUP_1_GPUS"] = "id:0,slots:1;id:2,slots:1";
  env["CTEST_RESOURCE_GROUP_2_LICENSES"] = "id:x,slots:1";
  EXPECT_EQ(muster("exec", {"--", "sh", "-c", "test $CUDA_VISIBLE_DEVICES/$WORLD_SIZE = 3,1/2"}),
            0);
  env["CTEST_RESOURCE_GROUP_0_GPUS"] = "id:3,slots:1";
  EXPECT_EQ(muster("exec", {"--", "true"}), 2);
  EXPECT_THAT(said, HasSubstr("CTEST_RESOURCE_GROUP_0_GPUS"));
}

class UnderCtest : public Sharing {
 protected:
  void discover(const std::string& arguments) {
    const auto imported = [](const std::string& target, const std::string& file) {
      return "add_executable(" + target + " IMPORTED)\nset_property(TARGET " + target +
             " PROPERTY IMPORTED_LOCATION [[" + program(file) + "]])\n";
    };
    write("CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\nenable_testing()\n"
          "include([[" PROJECT_FOLDER "/cmake/MusterDiscoverTests.cmake]])\n" +
              imported("muster::runner", "muster") + imported("tests", "ordinary") +
              "muster_discover_tests(tests " + arguments + ")\n");
    ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "."}), 0);
  }
};

TEST_F(UnderCtest, EntriesRunSideBySideOnTheGpusOfTheSpec) {
  discover("PER TEST RANKS 4 EXTRA_ARGS --gtest_filter=*Meets*:Pass.First --env MEETING=4");
  ASSERT_EQ(muster("resource-spec", {"-o", "gpus.json"}), 0);
  ASSERT_EQ(call({CTEST_PROGRAM, "-j", "8", "--resource-spec-file", dir / "gpus.json"}), 0);
  ASSERT_EQ(muster("report", {"runs", "-o", out}), 0);
  EXPECT_THAT(entries(), SizeIs(9));
  EXPECT_EQ(entry("Pass.First").world_size, 4);
}

TEST_F(UnderCtest, AWaitForAnotherRunnerStopsCtestsClockToo) {
  discover("EXTRA_ARGS --gtest_filter=Pass.First PROPERTIES TIMEOUT 4");
  Process other(exec("touch holds; sleep 6"), dir, env);
  ASSERT_TRUE(appears("holds"));
  EXPECT_EQ(call({CTEST_PROGRAM, "--verbose"}), 0);
  EXPECT_THAT(said, HasSubstr("waiting for"));
}

TEST_F(Sharing, ReportGivesOneVerdictForAnOutputRoot) {
  ASSERT_EQ(call(exec("true")), 0);
  ASSERT_EQ(muster("exec", {"--needs", "nvlink", "--", "true"}), 77);
  EXPECT_EQ(muster("report", {"runs"}), 0);
  ASSERT_EQ(call(exec("test {rank} = 0", "2")), 1);
  EXPECT_EQ(muster("report", {"runs", "-o", "runs"}), 1);
  EXPECT_EQ(muster("report", {"runs", "./runs", "-o", out}), 1);
  EXPECT_THAT(entries(), SizeIs(3));
  EXPECT_THAT(contents(out / "summary.md"), HasSubstr("topo.txt"));
}

}  // namespace
}  // namespace muster::testing_support
