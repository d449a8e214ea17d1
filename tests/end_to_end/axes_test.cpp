// Axes, --axis, and what they mean for baselines.

#include <regex>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Axes : public MusterRun {
 protected:
  int grid(Words options, const Words& more = {}) {
    options.insert(options.end(), more.begin(), more.end());
    return run("swept", "Swept.Grid", options, 2);
  }

  static Words names_in(const std::string& text, const std::string& field) {
    const std::regex name("\"" + field + "\":\"([^\"]*)\",\"(axes|binary)\"");
    Words names;
    for (std::sregex_iterator at(text.begin(), text.end(), name), end; at != end; ++at)
      names.push_back((*at)[1]);
    return names;
  }
  Words measured() const { return names_in(contents(out / "result.json"), "name"); }
  Words saved() const { return names_in(contents(dir / "base.json"), "measurement"); }

  const Words save = {"--save-baseline", "base.json", "--baseline-processes", "2"};
  /// So wide that no time fails it.
  const Words gate = {"--baseline", "base.json", "--tolerance", "1000000000"};
};

TEST_F(Axes, EachPointIsAMeasurement) {
  ASSERT_EQ(run("swept", "Swept.Grid:Kinds.*:Plain.*", {}, 3), 0);
  EXPECT_THAT(measured(), ElementsAre("step[n=1,kind=ring]", "step[n=1,kind=tree]",
                                      "step[n=2,kind=ring]", "step[n=2,kind=tree]", "after",
                                      "a[share=0.3,shape=2x2]", "b[share=0.3,shape=2x2]", "once"));
  const std::string result = contents(out / "result.json");
  EXPECT_THAT(result, AllOf(HasSubstr(R"("axes":{"n":2,"kind":"tree"})"),
                            HasSubstr(R"("other":"a[share=0.3,shape=2x2]")")));
  EXPECT_THAT(result, AllOf(HasSubstr(R"("axes":[{"name":"n","values":[1,2],"overridden":false})"),
                            Not(ContainsRegex("Plain[^\n]*overridden"))));
  EXPECT_THAT(contents(out / "measurements.csv"),
              AllOf(HasSubstr(",axis.n,axis.kind,axis.share,axis.shape\r\n"),
                    HasSubstr(",2,\"tree\",,\r\n")));
  EXPECT_EQ(muster("report", {out}), 0);
  EXPECT_EQ(contents(out / "result.json"), result);
}

TEST_F(Axes, TheLastOverrideReplacesTheValues) {
  env["MUSTER_FLAGS"] = env["MUSTER_FLAGS"].value_or("") + " --axis n=5";
  ASSERT_EQ(
      run("swept", "Swept.Grid:Kinds.*",
          {"-a", "n[pow2]=[3:5:2]", "--axis=kind=tree", "-a", "shape=4x4", "-a", "share=5e-1"}, 2),
      0);
  EXPECT_THAT(measured(), ElementsAre("step[n=8,kind=tree]", "step[n=32,kind=tree]", "after",
                                      "a[share=0.5,shape=4x4]", "b[share=0.5,shape=4x4]"));
}

TEST_F(Axes, AnInheritedVariableOverridesNothing) {
  env["MUSTER_AXES"] = "n=[9]";
  ASSERT_EQ(grid({}), 0);
  EXPECT_THAT(measured(), SizeIs(5));
}

TEST_F(Axes, ABadOverrideRunsNothing) {
  for (const auto& [given, cause] : std::map<std::string, std::string>{
           {"m=1", "no selected test has an axis m. Their axes are kind, n"},
           {"share=0.5", "no selected test has an axis share"},
           {"n=1.5", "for Swept.Grid: the axis n takes whole numbers"},
           {"kind=rnig", "takes only ring, tree, not 'rnig'"},
           {"n", "expected NAME=VALUES"}}) {
    EXPECT_EQ(grid({"--axis", given}), 2) << given;
    EXPECT_THAT(said, HasSubstr(cause));
  }
  EXPECT_EQ(grid({"--needs", "axis=n"}), 2);
}

TEST_F(Axes, WhatIsNotSweptFails) {
  EXPECT_EQ(run("swept", "Swept.Forgets", {}, 2), 1);
  EXPECT_THAT(entry("Swept.Forgets").message, HasSubstr("measured at none of its points"));
  EXPECT_EQ(grid({"--axis", "n=1,500"}), 1);
  EXPECT_THAT(entry("Swept.Grid").message, HasSubstr("n=[500], where the test measured nothing"));
}

TEST_F(Axes, AFailureNamesItsPointAndCanBeRerun) {
  env["FAIL"] = "1";
  ASSERT_EQ(run("swept", "Swept.Grid:Plain.*", {"--axis", "n=[12:13]"}, 2), 1);
  EXPECT_THAT(entry("Swept.Grid").message, HasSubstr("at n=13,kind=ring"));
  EXPECT_THAT(entry("Swept.Grid").rerun, HasSubstr("--axis 'n=[12:13]'"));
  for (const Entry& failure : entries()) EXPECT_EQ(call({"sh", "-c", failure.rerun}), 1);
}

TEST_F(Axes, OneProcessTakesOverridesToo) {
  const auto alone = [&](const std::string& given) {
    return call({program("swept"), "--in-process", "--gtest_filter=Swept.Grid", "--axis", given});
  };
  EXPECT_EQ(alone("n=3"), 0);
  EXPECT_THAT(said, AllOf(HasSubstr("step[n=3,kind=tree]"), Not(HasSubstr("step[n=1"))));
  EXPECT_EQ(alone("share=1"), 2);
  EXPECT_THAT(said, HasSubstr("no selected test has an axis share"));
}

TEST_F(Axes, SuitesAndCtestEntriesShareAnOverride) {
  EXPECT_EQ(run("swept", "*", {"--entry", "Plain", "--within", "Plain.*", "-a", "n=3"}, 2), 0);
  EXPECT_EQ(run("swept", "*", {"--entry", "Plain", "--within", "Plain.*", "-a", "m=3"}, 2), 2);
  write("muster.toml", "[suites.speed]\nrun = '" + program("swept") +
                           "'\ngtest_filter = 'Swept.Grid:Plain.*'\naxis = ['n=3', 'kind=ring']\n");
  env["FAIL"] = "1";
  EXPECT_EQ(muster("test", {"-o", out}), 1);
  EXPECT_THAT(measured(), ElementsAre("step[n=3,kind=ring]", "after", "once"));
  EXPECT_EQ(call({"sh", "-c", entry("Plain.Measures").rerun}), 1);
}

TEST_F(Axes, TheGateNamesThePointsThatAnOverrideLeavesOut) {
  ASSERT_EQ(grid(save), 0);
  EXPECT_EQ(grid(gate, {"-a", "n=2,3"}), 0);
  const auto names_them = HasSubstr("nothing gates step[n=1,kind=ring], step[n=1,kind=tree]");
  EXPECT_THAT(said, names_them);
  EXPECT_THAT(contents(out / "report.html"), names_them);
  EXPECT_THAT(contents(out / "summary.md"), HasSubstr("## Not compared with the baseline"));
  EXPECT_EQ(muster("compare", {"--tolerance", "1000000000", "base.json", out}), 0);
  EXPECT_THAT(said, HasSubstr("left out Swept.Grid  step[n=1,kind=ring]"));

  env["RENAMED"] = "1";
  EXPECT_EQ(grid(gate, {"-a", "n=2,3"}), 1);
  EXPECT_THAT(entry("Swept.Grid").message,
              AllOf(HasSubstr("\"step[n=2,kind=ring]\", which the test no longer measures"),
                    Not(HasSubstr("n=1"))));
  EXPECT_EQ(muster("compare", {"--tolerance", "1000000000", "base.json", out}), 1);
}

TEST_F(Axes, TheOldBuildSweepsTheSamePoints) {
  std::filesystem::copy_file(program("swept"), dir / "old");
  EXPECT_EQ(grid({"--against", "./old", "--against-time", "0.1", "--tolerance", "1000000000"},
                 {"-a", "n=3", "-a", "kind=tree"}),
            0);
  EXPECT_THAT(said, ContainsRegex("step.n=3,kind=tree.:[^\n]*against the old build"));
}

TEST_F(Axes, SavingKeepsThePointsOfOtherOverrides) {
  ASSERT_EQ(grid(save), 0);
  ASSERT_EQ(grid(save, {"-a", "n=2,3", "-a", "kind=ring"}), 0);
  const Words all = {"after",
                     "step[n=1,kind=ring]",
                     "step[n=1,kind=tree]",
                     "step[n=2,kind=ring]",
                     "step[n=2,kind=tree]",
                     "step[n=3,kind=ring]"};
  EXPECT_EQ(saved(), all);
  EXPECT_EQ(grid(gate), 0);
  EXPECT_THAT(said, HasSubstr("nothing gates step[n=3,kind=ring]"));
  ASSERT_EQ(grid(save), 0);
  EXPECT_EQ(saved(), all);

  // As if the test had once declared that point.
  write("base.json",
        std::regex_replace(contents(dir / "base.json"), std::regex("\"undeclared\":true,"), ""));
  EXPECT_EQ(grid(gate, {"-a", "n=1"}), 1);
  EXPECT_THAT(entry("Swept.Grid").message, HasSubstr("\"step[n=3,kind=ring]\", which the test no"));
  ASSERT_EQ(grid(save), 0);
  EXPECT_THAT(saved(), SizeIs(5));
}

}  // namespace
}  // namespace muster::testing_support
