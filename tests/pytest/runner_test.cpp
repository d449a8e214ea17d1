// pytest suites get the rest of the runner: needs, measurements, repeats, ctest and muster.toml.

#include <iterator>
#include <sstream>

#include "tests/pytest/pytest_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

using PytestRunner = PytestRun;

TEST_F(PytestRunner, MarkersAreNeeds) {
  EXPECT_EQ(pytest({"declared.py", "-k", "sized or linked"}, {"-n2"}), 0);
  std::vector<std::pair<int, std::string>> seen;
  for (const Entry& one : entries()) seen.emplace_back(one.world_size, one.outcome);
  EXPECT_THAT(seen, ElementsAre(Pair(1, "passed"), Pair(2, "passed"), Pair(4, "skipped"),
                                Pair(2, "skipped")));
  EXPECT_EQ(pytest({"declared.py"}, {"--label=all", "--exclude-label=sized", "--gtest_list_tests"}),
            0);
  EXPECT_EQ(said, "declared.py::test_linked\ndeclared.py::test_lucky\ndeclared.py::test_nap\n");
}

TEST_F(PytestRunner, StressKeepsItsRanksAndTheRerunLineHasTheSeed) {
  env["BAD_SEED"] = "2000007";
  EXPECT_EQ(pytest({"declared.py", "-k", "lucky"},
                   {"-n1", "--seed=1", "--stress=1000", "--gtest_fail_fast"}),
            1);
  std::istringstream lines(contents(dir / "visits"));
  const std::vector<int> visits(std::istream_iterator<int>(lines), {});
  ASSERT_THAT(visits, SizeIs(3));
  EXPECT_EQ(visits[1], visits[2]);
  const std::string path = "PATH=$(dirname " + program("muster") + "):$PATH; ";
  EXPECT_EQ(call({"sh", "-c", path + entries().back().rerun}), 1);
  EXPECT_THAT(said, HasSubstr("1 test: 1 failed"));
}

TEST_F(PytestRunner, MeasurementsAreGatedAndOnlyASearchedFileCanLoseItsEntries) {
  write("base.json",
        R"({"format": 1, "measurements": [{"test": "declared.py::test_nap", "measurement": "nap",
      "world_size": 2, "gpu": "", "shared": false, "medians_us": [1, 1]}]})");
  const Words nap = {"declared.py", "-k", "nap"};
  EXPECT_EQ(pytest(nap, {"-n2", "--baseline=base.json"}), 1);
  EXPECT_THAT(entry("declared.py::test_nap").message, HasSubstr("slower than its baseline"));
  EXPECT_EQ(pytest(nap, {"-n2", "--save-baseline=saved.json", "--baseline-processes=2"}), 0);
  EXPECT_EQ(pytest({"declared.py", "-k", "lucky"}, {"-n1", "--baseline=saved.json"}), 0);
  EXPECT_EQ(pytest({"failing.py", "-k", "sound"}, {"-n1", "--baseline=saved.json"}), 0);
  write("declared.py", "def test_other(): pass\n");
  EXPECT_EQ(pytest({"declared.py"}, {"-n1", "--baseline=saved.json"}), 1);
}

TEST_F(PytestRunner, AWrongOutputOrAnUnjoinedStreamFailsAMeasurement) {
  EXPECT_EQ(pytest({"audited.py"}, {"-n2"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"audited.py::test_output[False]", "passed"},
                                  {"audited.py::test_output[True]", "failed"},
                                  {"audited.py::test_check_needs_poison", "passed"},
                                  {"audited.py::test_refusals", "passed"},
                                  {"audited.py::test_rate", "passed"},
                                  {"audited.py::test_ranks_make_as_many_calls", "passed"},
                                  {"audited.py::test_side_stream[True]", "passed"},
                                  {"audited.py::test_side_stream[False]", "failed"}}));
  EXPECT_THAT(entry("audited.py::test_output[True]").blamed, ElementsAre(1));
  const Entry unjoined = entry("audited.py::test_side_stream[False]");
  EXPECT_THAT(unjoined.blamed, ElementsAre(1));
  EXPECT_THAT(unjoined.message, HasSubstr("after the timed stream is done"));
}

TEST_F(PytestRunner, SweepsSpellTheirPointsAsTheRunnerDoes) {
  ASSERT_EQ(pytest({"swept.py"}, {"-n2"}), 0);
  EXPECT_THAT(
      contents(out / "result.json"),
      ContainsRegex("n=1,share=0.3,kind=Kind.ring,shape=2x2.*n=1,[^\"]*tree.*n=2.*\"after\""));
  EXPECT_EQ(pytest({"swept.py"}, {"-n2", "-a", "n[pow2]=4", "-a", "share=1e3,1e-7", "-a",
                                  "kind=Kind.tree", "-a", "shape=4x4"}),
            0);
  EXPECT_THAT(contents(out / "result.json"),
              AllOf(HasSubstr("step[n=16,share=1e-07,kind=Kind.tree,shape=4x4]"),
                    Not(HasSubstr("Kind.ring"))));
  EXPECT_EQ(pytest({"swept.py"}, {"-n1", "-a", "kind=star"}), 2);
  EXPECT_THAT(said, HasSubstr("takes only Kind.ring, Kind.tree"));
}

TEST_F(PytestRunner, AnAxisValueHasNoAddressInItsName) {
  const auto sweep = [&](const std::string& values, const Words& options) {
    write("test_ops.py",
          "import muster, pytest\ndef ring(): pass\ndef tree(): pass\n"
          "@pytest.mark.muster(axis={'op': [" +
              values +
              "]})\n"
              "def test_ops():\n  for point in muster.sweep():\n"
              "    muster.measure('step', point['op'], max_time=0)\n");
    return pytest({"test_ops.py"}, options);
  };
  EXPECT_EQ(sweep("ring, tree", {"-a", "op=tree"}), 0);
  EXPECT_THAT(contents(out / "result.json"), HasSubstr("step[op=tree]"));
  EXPECT_EQ(sweep("ring, object()", {}), 2);
  EXPECT_THAT(said, HasSubstr("whose address differs between processes"));
}

TEST_F(PytestRunner, CtestGetsAnEntryForEachFile) {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(user NONE)\nenable_testing()\n"
        "include([[" PROJECT_FOLDER
        "/cmake/MusterDiscoverTests.cmake]])\n"
        "add_executable(muster::runner IMPORTED)\nset_property(TARGET muster::runner PROPERTY "
        "IMPORTED_LOCATION [[" +
            program("muster") + "]])\nmuster_discover_pytest(python RANKS 1 PYTHON [[" + python +
            "]] ARGS failing.py declared.py -k \"lucky or warns\")\n");
  ASSERT_EQ(call({CMAKE_PROGRAM, "-G", GENERATOR, "-B", "build"}), 0);
  EXPECT_NE(call({CTEST_PROGRAM, "--test-dir", "build"}), 0);
  EXPECT_THAT(said, AllOf(HasSubstr("1 tests failed out of 2"), HasSubstr("failing.py (Failed)")));
  EXPECT_EQ(muster("report", {"build/muster-results", "-o", out}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"declared.py::test_lucky", "passed"},
                                  {"failing.py::test_b_warns", "failed"}}));
}

TEST_F(PytestRunner, ItIsAKindOfSuite) {
  write("muster.toml", "[suites.py]\npytest = ['declared.py', '-k', 'lucky']\npython = '" + python +
                           "'\n[suites.sh]\nexec = ['true']");
  EXPECT_EQ(muster("test", {"-o", out}), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"declared.py::test_lucky", "passed"}, {"exec.sh", "passed"}}));
}

}  // namespace
}  // namespace muster::testing_support
