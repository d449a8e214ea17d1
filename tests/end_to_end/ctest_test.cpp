// ctest runs all that a direct run would, or an entry fails and says what it left out.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

constexpr int ctest_failed = 8;

class Ctest : public MusterRun {
 protected:
  Ctest() { env["MUSTER_FLAGS"] = "--output-root " + (dir / "runs").string(); }

  /// The project has the targets `linked` and `plain` of varying.cpp, and `ordinary`.
  void configure(const std::string& calls) {
    std::string text =
        "cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\nenable_testing()\n"
        "include([[" PROJECT_FOLDER "/cmake/MusterDiscoverTests.cmake]])\n";
    for (const auto& [target, file] : {std::pair{"muster::runner", "muster"},
                                       {"linked", "varying"},
                                       {"plain", "varying_plain"},
                                       {"ordinary", "ordinary"}}) {
      text += std::string("add_executable(") + target + " IMPORTED)\nset_property(TARGET " +
              target + " PROPERTY IMPORTED_LOCATION [[" + program(file) + "]])\n";
    }
    write("CMakeLists.txt", text + calls + "\n");
    ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "."}), 0);
  }

  int ctest() { return call({CTEST_PROGRAM, "--output-on-failure"}); }
  int report() { return muster("report", {"runs", "-o", out}); }
};

class CtestOfEitherKind : public Ctest, public WithParamInterface<std::string> {
 protected:
  void discover(const std::string& arguments, const std::string& more = "") {
    configure("muster_discover_tests(" + GetParam() + " " + arguments + ")\n" + more);
  }
};
INSTANTIATE_TEST_SUITE_P(, CtestOfEitherKind, Values("linked", "plain"),
                         [](const auto& test) { return test.param; });

TEST_P(CtestOfEitherKind, DiscoveryHasTheEntriesFolderAndVariables) {
  create_directory(dir / "data");
  write("data/tests.txt", "InFile.Fails");
  discover("PROPERTIES WORKING_DIRECTORY " + (dir / "data").string() +
           " ENVIRONMENT TESTS=Set.Passes"
           " ENVIRONMENT_MODIFICATION \"TESTS=string_append: Appended.Passes\"");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_THAT(said, HasSubstr("1 tests failed out of 3"));
  EXPECT_EQ(report(), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"InFile.Fails", "failed"},
                                  {"Set.Passes", "passed"},
                                  {"Appended.Passes", "passed"}}));
}

TEST_P(CtestOfEitherKind, DiscoveryHasTheEntriesWorldSize) {
  env["TESTS"] = "Always.Passes";
  env["TESTS_AT_3"] = "AtThree.Fails";
  discover("RANKS 3");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_EQ(report(), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Always.Passes", "passed"}, {"AtThree.Fails", "failed"}}));
}

TEST_P(CtestOfEitherKind, ATestThatAppearsAfterDiscoveryFailsAnEntryByName) {
  env["TESTS"] = "Always.Passes";
  write("later.txt", "Late.Passes");
  discover("PROPERTIES FIXTURES_REQUIRED data",
           "add_test(NAME generate COMMAND cp later.txt tests.txt)\n"
           "set_tests_properties(generate PROPERTIES FIXTURES_SETUP data)");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_THAT(said, AllOf(HasSubstr("Late.Passes"), HasSubstr("no ctest entry runs this test")));
  EXPECT_EQ(ctest(), 0) << "the second discovery sees the file";
}

TEST_P(CtestOfEitherKind, AProgramThatCannotBeListedHasAFailingEntry) {
  env["TESTS"] = "Always.Passes";
  env["FAULT"] = "start-up crash";
  discover("");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_EQ(report(), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Process.listing", "crashed"}}));
}

TEST_F(Ctest, ATestThatOnlyTheRanksRegisterFailsAnEntryByName) {
  env["TESTS"] = "Always.Passes";
  write("later.txt", "Late.Passes");
  configure(
      "muster_discover_tests(linked EXTRA_ARGS --wrap \"sh -c 'cp later.txt tests.txt; exec $0 "
      "$@'\" RANKS 1)");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_EQ(report(), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Always.Passes", "passed"}, {"Late.Passes", "not_run"}}));
}

TEST_F(Ctest, TargetsThatShareASuiteKeepTheirOwnProperties) {
  env["TESTS"] = "Shared.Checks";
  configure(
      "muster_discover_tests(linked PROPERTIES ENVIRONMENT STATE=broken)\n"
      "muster_discover_tests(plain PROPERTIES ENVIRONMENT STATE=sound)");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_THAT(said, AllOf(ContainsRegex("Shared \\.+\\*+Failed"),
                          ContainsRegex("Shared-plain \\.+ +Passed")));
}

TEST_F(Ctest, TargetsThatShareASuiteKeepTheirOwnGpus) {
  write("topo.txt", "\tGPU0\tGPU1\nGPU0\t X \tSYS\nGPU1\tSYS\t X \n");
  env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
  env["TESTS"] = "Shared.Passes";
  configure(
      "muster_discover_tests(linked RANKS 2 EXTRA_ARGS --topology topo.txt)\n"
      "muster_discover_tests(plain RANKS 1 EXTRA_ARGS --topology topo.txt)");
  ASSERT_EQ(muster("resource-spec", {"--topology", "topo.txt", "-o", "gpus.json"}), 0);
  ASSERT_EQ(call({CTEST_PROGRAM, "--resource-spec-file", dir / "gpus.json"}), 0);
  ASSERT_EQ(report(), 0);
  EXPECT_THAT(entries(),
              UnorderedElementsAre(Field(&Entry::world_size, 2), Field(&Entry::world_size, 1)));
}

TEST_F(Ctest, ATargetWhoseOwnLabelSelectsNothingFails) {
  env["TESTS"] = "Always.Passes";
  configure(
      "muster_discover_tests(ordinary EXTRA_ARGS --label siezd)\nmuster_discover_tests(plain)");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_THAT(said, AllOf(HasSubstr("no test is selected by --label siezd"),
                          HasSubstr("1 tests failed out of 2")));
  EXPECT_EQ(report(), 1);
}

TEST_F(Ctest, AFilterForAllTargetsMayEmptySomeButNotAll) {
  env["TESTS"] = "Always.Passes";
  configure("muster_discover_tests(ordinary)\nmuster_discover_tests(linked)");
  for (const char* filter : {"Pass.First", "Always.*"}) {
    env["GTEST_FILTER"] = filter;
    EXPECT_EQ(ctest(), 0) << filter;
    EXPECT_THAT(said, HasSubstr("0 tests failed out of 1"));
  }
  env["GTEST_FILTER"] = "Absent.*";
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_THAT(said, HasSubstr("1 tests failed out of 1"));
}

TEST_F(Ctest, AnEntryWithBadUsageIsRedInTheReportToo) {
  env["TESTS"] = "Always.Passes";
  configure("muster_discover_tests(linked EXTRA_ARGS --rnaks=2)\nmuster_discover_tests(plain)");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_EQ(report(), 3);
  EXPECT_THAT(said, HasSubstr("--rnaks"));
}

// A listing for each entry would make the cost grow with the square of the suites.
TEST_F(Ctest, AllEntriesShareOneListing) {
  env["TESTS"] = "A.Passes B.Passes C.Passes D.Passes";
  configure("muster_discover_tests(linked)");
  EXPECT_EQ(ctest(), 0);
  EXPECT_THAT(said, HasSubstr("0 tests failed out of 4"));
  EXPECT_EQ(contents(dir / "listings"), "x");
}

TEST_F(Ctest, AfterItsRerunTheLatestReportGivesThePresentState) {
  env["TESTS"] = "A.Passes B.Checks";
  configure("muster_discover_tests(linked)");
  EXPECT_EQ(ctest(), ctest_failed);
  env["STATE"] = "sound";
  EXPECT_EQ(call({CTEST_PROGRAM, "--rerun-failed"}), 0);
  EXPECT_EQ(report(), 1);
  EXPECT_EQ(muster("report", {"runs", "--latest", "-o", out}), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"A.Passes", "passed"}, {"B.Checks", "flaky"}}));
}

TEST_F(Ctest, AnEntryDoesNotWriteOverAnothersFailure) {
  env["TESTS"] = "A.Fails B.Passes";
  env["MUSTER_FLAGS"] = "--output " + out.string();
  configure("muster_discover_tests(linked)");
  EXPECT_EQ(ctest(), ctest_failed);
  EXPECT_THAT(said, HasSubstr("--output-root"));
  EXPECT_EQ(outcomes(), (Outcomes{{"A.Fails", "failed"}}));
}

}  // namespace
}  // namespace muster::testing_support
