#include <algorithm>

#include "tests/support/muster_run.hpp"
#include "tests/support/workflow_log.hpp"

namespace muster::testing_support {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

/// The annotation of the subject's line that holds this comment.
std::string error_at(const std::string& comment) {
  const std::string file = "tests/end_to_end/subjects/commanding.cpp";
  const std::string source = contents(PROJECT_FOLDER "/" + file);
  const std::string before = source.substr(0, source.find("// " + comment));
  return "error " + file + ":" + std::to_string(std::count(before.begin(), before.end(), '\n') + 1);
}

#ifdef MUSTER_HAS_LIBBACKTRACE
constexpr const char* place_of_crash = "the crashing line";
#else
constexpr const char* place_of_crash = "the crashing test";  // its stack has no lines
#endif

class GitHub : public MusterRun {
 protected:
  GitHub() {
    env["GITHUB_ACTIONS"] = "true";
    env["GITHUB_WORKSPACE"] = PROJECT_FOLDER;
    env["GITHUB_STEP_SUMMARY"] = dir / "step.md";
    for (const char* name :
         {"MUSTER_GITHUB", "CTEST_INTERACTIVE_DEBUG_MODE", "DASHBOARD_TEST_FROM_CTEST"})
      env[name] = std::nullopt;
  }

  int run_all() { return run("commanding", "*", {"--show-output", "0,1"}, 2); }
  std::string summary() const { return contents(dir / "step.md"); }

  /// With the entries that muster_discover_tests would make.
  int ctest(const std::string& option) {
    EXPECT_EQ(muster("ctest-entries", {"TEST", program("commanding")}), 0);
    write("CTestTestfile.cmake",
          "function(_muster_entry name filter seconds labels)\n"
          "  add_test(\"${name}\" [[" +
              program("commanding") +
              "]] \"--within=${filter}\" --show-output=0,1)\n"
              "  set_tests_properties(\"${name}\" PROPERTIES LABELS \"${labels}\")\n"
              "endfunction()\n" +
              said);
    return call({CTEST_PROGRAM, option});
  }

  const Words failures = {error_at("the failing line"), error_at(place_of_crash),
                          error_at("the line of the named test")};
};

TEST_F(GitHub, TheOnlyCommandsAreAnnotationsOnTheFailingLines) {
  EXPECT_EQ(run_all(), 1);
  EXPECT_EQ(marks_in(said), failures);
  EXPECT_THAT(said, HasSubstr("[rank 0] e ##\\[add-mask]f"));
  EXPECT_EQ(summary(), contents(out / "summary.md"));
  EXPECT_THAT(entry("Loud.Fails").message, HasSubstr("e ##[add-mask]f"));
  EXPECT_THAT(commands_in(log(0)), Not(IsEmpty()));
}

TEST_F(GitHub, CommandsAreDefusedEvenWhereNothingSaysThatARunnerListens) {
  env["GITHUB_ACTIONS"] = std::nullopt;
  EXPECT_EQ(run_all(), 1);
  EXPECT_THAT(commands_in(said), IsEmpty());
  EXPECT_EQ(summary(), "");
}

TEST_F(GitHub, AQuietRunIsToldByALaterReportOrMerge) {
  env["MUSTER_GITHUB"] = "off";
  EXPECT_EQ(run_all(), 1);
  EXPECT_THAT(commands_in(said), IsEmpty());
  EXPECT_EQ(summary(), "");

  env["MUSTER_GITHUB"] = std::nullopt;
  EXPECT_EQ(muster("report", {out}), 1);
  EXPECT_EQ(marks_in(said), failures);
  EXPECT_THAT(summary(), StartsWith("# muster: failed"));
  EXPECT_EQ(muster("merge", {out / "ranks/rank-0.xml", out / "ranks/rank-1.xml"}), 1);
  EXPECT_EQ(marks_in(said), failures);
}

TEST_F(GitHub, ListingsAndComplaintsHoldNoCommands) {
  const std::string binary = program("commanding");
  for (const Words& words : {Words{"plan", binary}, Words{"plan", "--json", binary},
                             Words{"run", "--gtest_list_tests", binary},
                             Words{"run", "missing\n::notice::##[group]name"}}) {
    muster(words.front(), {words.begin() + 1, words.end()});
    EXPECT_THAT(said, HasSubstr("group]name"));
    EXPECT_THAT(commands_in(said), IsEmpty());
  }
}

TEST_F(GitHub, UnderCtestAPassTakesOneLineOfTheSummary) {
  EXPECT_NE(ctest("--output-on-failure"), 0);
  EXPECT_EQ(marks_in(said), failures);
  EXPECT_THAT(summary(), StartsWith("**muster: passed** (Quiet) 1 test: 1 passed"));
  EXPECT_THAT(summary(), HasSubstr("### `Loud.Fails`"));
}

TEST_F(GitHub, VerboseCtestShowsNoCommands) {
  env["MUSTER_GITHUB"] = "off";
  EXPECT_NE(ctest("--verbose"), 0);
  EXPECT_THAT(said, HasSubstr("add-mask]f"));
  EXPECT_THAT(said, HasSubstr("group]label"));
  EXPECT_THAT(commands_in(said), IsEmpty());
}

TEST_F(GitHub, ASummaryNeverOutgrowsTheLimit) {
  constexpr std::size_t limit = 1 << 20;
  write("step.md", std::string(limit - 150, 'x'));
  for (int i = 0; i < 4; ++i) EXPECT_EQ(run("commanding", "Loud.Fails", {}, 2), 1);
  EXPECT_THAT(said, HasSubstr("has no room"));
  EXPECT_THAT(summary().substr(limit - 150), StartsWith("\n**muster: failed** (Loud)"));
  EXPECT_LE(summary().size(), limit);
}

TEST_F(GitHub, TroubleIsNamedAndChangesNoVerdict) {
  env["GITHUB_STEP_SUMMARY"] = dir / "missing/step.md";
  env["MUSTER_GITHUB"] = "maybe";
  EXPECT_EQ(run("commanding", "Quiet.*", {}, 2), 0);
  EXPECT_THAT(said, HasSubstr("GITHUB_STEP_SUMMARY: cannot write " + dir.string()));
  EXPECT_THAT(said, HasSubstr("MUSTER_GITHUB takes on or off"));
}

TEST_F(GitHub, TooFewGpusAreAnError) {
  EXPECT_EQ(run("commanding", "Quiet.*", {"--require-gpus", "2"}, 2), 3);
  ASSERT_THAT(marks_in(said), ElementsAre("error"));
  EXPECT_THAT(commands_in(said)[0].data, HasSubstr("--require-gpus 2, but found 0"));
}

}  // namespace
}  // namespace muster::testing_support
