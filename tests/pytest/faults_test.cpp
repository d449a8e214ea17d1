// Each fault of one rank names its test, rank and cause, and the other tests still pass.

#include <algorithm>

#include "tests/pytest/pytest_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

struct PythonFault {
  std::string name;
  std::string outcome;
  std::string words = "the real cause";
  std::string test = "faulty.py::test_second";
};
void PrintTo(const PythonFault& fault, std::ostream* out) { *out << fault.name; }

class PytestFaults : public PytestRun, public WithParamInterface<PythonFault> {};
INSTANTIATE_TEST_SUITE_P(
    , PytestFaults,
    Values(PythonFault{"assert", "failed", "faulty.py:[0-9]+\n.*the real cause.*the last words"},
           PythonFault{"close", "failed"},
           PythonFault{"set-up", "failed", "in set-up: .*the real cause"},
           PythonFault{"tear-down", "failed", "in tear-down: .*the real cause"},
           PythonFault{"exit", "failed"},
           PythonFault{"crash", "crashed",
                       "SIGSEGV.*the_real_cause  faulty.py.*test_second.*the last words"},
           PythonFault{"leave", "crashed", "exited with code 0"},
           PythonFault{"hang", "timed_out",
                       "rank 1 still running, in:\n *the_real_cause  faulty.py"},
           PythonFault{"hang with the lock", "timed_out",
                       "rank 1 still running, in:\n *the_real_cause  faulty.py"},
           PythonFault{"skip", "diverged"},
           PythonFault{"omit", "diverged", "ranks 0, 2 wait for a peer", "faulty.py::test_omits"},
           PythonFault{"unittest", "failed", "the real cause", "faulty.py::Old::test_style"}));

TEST_P(PytestFaults, BlamesJustThatRank) {
  const PythonFault& fault = GetParam();
  env["FAULT"] = fault.name;
  const bool waits_it_out = fault.outcome == "timed_out" || fault.outcome == "diverged";
  EXPECT_EQ(pytest({"faulty.py"}, {waits_it_out ? "--needs=timeout=3" : "--brief"}), 1);
  EXPECT_THAT(outcomes(), SizeIs(4));
  EXPECT_EQ(std::ranges::count(outcomes(), "passed", &Outcomes::value_type::second), 3) << said;
  const Entry found = entry(fault.test);
  EXPECT_EQ(found.outcome, fault.outcome);
  EXPECT_THAT(found.blamed, ElementsAre(1));
  EXPECT_THAT(found.message, ContainsRegex(fault.words));
}

using PytestStacks = PytestRun;

TEST_F(PytestStacks, ARankThatTheirSignalSendsOnToAWaitIsStillBlamed) {
  write("test_it.py", R"(import ctypes, socket, sys
def test_it(world):
    ours, theirs = socket.socketpair()
    if world.rank == 1:
        sys.setswitchinterval(100)  # so that it keeps the lock until it waits again
        ctypes.PyDLL(None).sigwaitinfo((ctypes.c_char * 128)(), None)
    ours.recv(1)
)");
  EXPECT_EQ(pytest({"test_it.py"}, {"--needs=timeout=2"}), 1);
  EXPECT_THAT(entry("test_it.py::test_it").blamed, ElementsAre(1));
}

TEST_F(PytestStacks, TakeNoFolderOfTheUsersForALibraryOfTheSameName) {
  std::filesystem::create_directories(dir / "mpi4py/unittest");
  std::filesystem::create_directories(dir / "torch/distributed");
  env["FAULT"] = "hang";
  for (const std::string file : {"mpi4py/unittest/faulty.py", "torch/distributed/faulty.py"}) {
    std::filesystem::copy(dir / "faulty.py", dir / file);
    EXPECT_EQ(pytest({file, "-k", "second"}, {"--needs=timeout=3"}), 1);
    const Entry found = entry(file + "::test_second");
    EXPECT_THAT(found.blamed, ElementsAre(1));
    EXPECT_THAT(found.message, ContainsRegex("rank 1 still running, in:\n *the_real_cause"));
  }
  env["FAULT"] = "crash";
  EXPECT_EQ(pytest({"mpi4py/unittest/faulty.py", "-k", "second"}), 1);
  EXPECT_THAT(entries().at(0).message, HasSubstr("the_real_cause  mpi4py/unittest/faulty.py"));
}

TEST_F(PytestStacks, NativeOnesThatTakeLongDoNotChangeTheBlame) {
  env["FAULT"] = "hang";
  env["SLOW_NATIVE_STACKS"] = "1";
  EXPECT_EQ(pytest({"faulty.py", "-k", "second"}, {"--needs=timeout=3"}), 1);
  EXPECT_THAT(entry("faulty.py::test_second").blamed, ElementsAre(1));
}

using PytestEndings = PytestRun;

TEST_F(PytestEndings, AFailedRankTearsDownOnceItsPeersHaveLeftTheTest) {
  env["FAULT"] = "late";
  EXPECT_EQ(pytest({"faulty.py"}, {"--grace=60"}), 1);
  EXPECT_THAT(entry("faulty.py::test_second").message, HasSubstr("ranks 0, 2 passed"));
  EXPECT_THAT(log(1), HasSubstr("torn down"));
}

TEST_F(PytestEndings, TheGracePeriodIsOnlyForPeersThatStillWork) {
  env["FAULT"] = "assert";
  env["SLOW_PEER"] = "1";
  EXPECT_EQ(pytest({"faulty.py", "-k", "second"}, {"--grace=10000", "--timeout=0"}), 1);
  const Entry found = entry("faulty.py::test_second");
  EXPECT_THAT(found.blamed, ElementsAre(1, 2));
  EXPECT_THAT(found.message, ContainsRegex("a second cause.*rank 0 [^\n]*ended, in:\n *meet "));
}

TEST_F(PytestEndings, AFileThatOneRankCannotImportIsRedWhateverTheFilter) {
  env["FAULT"] = "import";
  EXPECT_EQ(pytest({"faulty.py", "failing.py"}, {"--gtest_filter=*sound"}), 1);
  EXPECT_EQ(outcomes(),
            (Outcomes{{"faulty.py", "failed"}, {"failing.py::test_c_is_sound", "passed"}}));
  EXPECT_THAT(entry("faulty.py").blamed, ElementsAre(1));
  EXPECT_THAT(entry("faulty.py").message, HasSubstr("the real cause"));
  env["FAULT"] = "";
  EXPECT_EQ(pytest({"faulty.py", "failing.py"}, {"--rerun-failed"}), 0);
  EXPECT_THAT(entries(), SizeIs(4));
}

TEST_F(PytestEndings, AFailedTestWhoseFileNoLongerImportsFailsItsRerun) {
  const auto run_with = [&](const std::string& first_file, const char* option) {
    write("a.py", first_file);
    return muster("pytest",
                  {"--python", python, "-n1", "--output-root=runs", option, "--", "a.py", "b.py"});
  };
  for (const char* broken :
       {"import no_such_one\n", "import pytest\npytest.importorskip('no')\n"}) {
    SCOPED_TRACE(broken);
    write("b.py", "def test_b(): assert 0\n");
    ASSERT_EQ(run_with("def test_a(): assert 0\n", "--brief"), 1);
    write("b.py", "def test_b(): pass\n");
    EXPECT_EQ(run_with(broken, "--rerun-failed"), 1);
    EXPECT_THAT(said, HasSubstr("(rerun of a.py::test_a)"));
    EXPECT_EQ(run_with("def test_a(): pass\n", "--rerun-failed"), 0);
    EXPECT_EQ(muster("report", {"runs", "--latest", "-o", out}), 0);
  }
}

TEST_F(PytestEndings, AFileThatDidNotImportIsRerunUntilAllItsTestsHaveRun) {
  write("a.py", "import no_such_one\n");
  ASSERT_EQ(pytest({"a.py"}, {"-n1"}), 1);
  write("a.py", "def test_sound(): pass\ndef test_other(): assert 0\n");
  EXPECT_EQ(pytest({"a.py", "-k", "sound"}, {"--rerun-failed"}), 0);
  EXPECT_EQ(pytest({"a.py::test_sound"}, {"--rerun-failed"}), 0);
  EXPECT_EQ(pytest({"a.py"}, {"--rerun-failed", "--gtest_filter=*sound"}), 0);
  EXPECT_EQ(entry("a.py").outcome, "not_run");
  EXPECT_EQ(pytest({"a.py"}, {"--rerun-failed"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"a.py::test_sound", "passed"}, {"a.py::test_other", "failed"}}));
}

TEST_F(PytestEndings, AFailedListingIsRerunUntilAllTestsHaveRun) {
  write("conftest.py", "import no_such_one\n");
  write("a.py", "def test_sound(): pass\ndef test_other(): assert 0\n");
  ASSERT_EQ(pytest({"a.py"}, {"-n1"}), 1);
  write("conftest.py", "");
  EXPECT_EQ(pytest({"a.py", "-k", "sound"}, {"--rerun-failed"}), 0);
  EXPECT_EQ(pytest({"a.py"}, {"--rerun-failed"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"a.py::test_sound", "passed"}, {"a.py::test_other", "failed"}}));
}

TEST_F(PytestEndings, AFileThatNowImportsIsNeitherGoneNorInTheWayOfAMendedTearDown) {
  const auto run_with = [&](const Words& options) {
    Words words = {"--python", python, "-n1", "--output-root=runs"};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", "a.py", "b.py"});
    return muster("pytest", words);
  };
  write("a.py", "def test_first(): pass\ndef teardown_module(): assert 0\n");
  write("b.py", "import no_such_one\n");
  ASSERT_EQ(run_with({}), 1);
  write("a.py", "def test_first(): pass\n");
  write("b.py", "def test_second(): pass\n");
  EXPECT_EQ(run_with({"--rerun-failed", "--gtest_filter=*first"}), 0);
  EXPECT_EQ(run_with({"--rerun-failed"}), 0);
  EXPECT_EQ(muster("report", {"runs", "--latest", "-o", out}), 0);
}

TEST_F(PytestEndings, WhatAnExpectedFailureSpoiledBeforeACrashIsFoundByTheRerun) {
  const std::string first = R"(import os, pytest
spoiled = []
def teardown_module(): assert not spoiled
@pytest.mark.xfail
def test_first(): assert spoiled.append(1)
)";
  write("a.py", first + "def test_second(): os.abort()\n");
  ASSERT_EQ(pytest({"a.py"}, {"-n1"}), 1);
  write("a.py", first + "def test_second(): pass\n");
  EXPECT_EQ(pytest({"a.py"}, {"--rerun-failed"}), 1);
  EXPECT_EQ(entry("a.py.TearDownTestSuite()").outcome, "failed");
}

TEST_F(PytestEndings, AStandingFilterDoesNotKeepAMendedImportRed) {
  const auto run_with = [&](const std::string& text, const char* option) {
    write("a.py", text);
    return muster("pytest", {"--python", python, "-n1", "--output-root=runs", option, "--", "a.py",
                             "-k", "sound"});
  };
  ASSERT_EQ(run_with("import no_such_one\n", "--brief"), 1);
  ASSERT_EQ(run_with("def test_sound(): pass\ndef test_other(): pass\n", "--rerun-failed"), 0);
  EXPECT_EQ(muster("report", {"runs", "--latest", "-o", out}), 0);
}

TEST_F(PytestEndings, AnEarlyExitAndALateStatusAreRed) {
  env["FAULT"] = "early exit";
  EXPECT_EQ(pytest({"faulty.py"}), 1);
  EXPECT_THAT(entry("Process.listing").message, ContainsRegex("rank 1.*the real cause"));
  env["FAULT"] = "status";
  EXPECT_EQ(pytest({"failing.py", "-k", "sound"}, {"-n1"}), 1);
  EXPECT_EQ(entry("Environment.TearDown()").outcome, "failed");
}

}  // namespace
}  // namespace muster::testing_support
