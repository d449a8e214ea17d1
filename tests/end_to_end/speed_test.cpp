// Measurements, baselines and the gate.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Speed : public MusterRun {
 protected:
  int gated(const std::string& nap, const Words& options, int ranks = 2) {
    env["NAP_MS"] = nap;
    return run("timed", "Gated.*", options, ranks);
  }
  const Words save = {"--save-baseline", "base.json", "--baseline-processes", "3"};
  /// Wide, so that only the large differences of these tests count.
  const Words gate = {"--baseline", "base.json", "--tolerance", "50"};
};

TEST_F(Speed, MeasuringWorksAsItsAuthorExpects) {
  EXPECT_EQ(run("timed", "Measure.*"), 0);
  EXPECT_THAT(contents(out / "measurements.csv"), HasSubstr("uneven"));
  const std::string before = contents(out / "summary.md");
  EXPECT_EQ(muster("report", {out}), 0);
  EXPECT_EQ(contents(out / "summary.md"), before);
}

TEST_F(Speed, AFaultWhileMeasuringIsBlamedOnItsRank) {
  EXPECT_EQ(run("timed", "Faulty.*"), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Faulty.MeasuresAnotherName", "diverged"},
                                  {"Faulty.ThrowsWhileMeasured", "failed"},
                                  {"Faulty.WritesItsOutputOnlyOnce", "failed"}}));
  EXPECT_THAT(entries(), Each(Field(&Entry::blamed, ElementsAre(1))));
}

TEST_F(Speed, TheGateFollowsTheSlowestRank) {
  ASSERT_EQ(gated("10", save), 0);
  EXPECT_THAT(log(0), AllOf(HasSubstr("attempt 3"),
                            Not(ContainsRegex("MeasuresNothing.*attempt 2.*MeasuresNothing"))));
  EXPECT_EQ(gated("1", gate), 0);
  EXPECT_EQ(muster("compare", {"base.json", out}), 0);

  EXPECT_EQ(gated("60", gate), 1);
  EXPECT_THAT(entry("Gated.Nap").blamed, ElementsAre(1));
  EXPECT_THAT(entry("Gated.Nap").message,
              ContainsRegex("\"nap\" is .* slower .* over 5 fresh processes"));
  EXPECT_THAT(entry("Gated.Nap").rerun, HasSubstr("--baseline base.json"));
  EXPECT_EQ(muster("compare", {"base.json", out}), 1);

  EXPECT_EQ(gated("none", gate), 1);
  EXPECT_THAT(entry("Gated.Nap").message, HasSubstr("no longer measures"));
  EXPECT_EQ(muster("compare", {"base.json", out}), 1);
  EXPECT_EQ(run("timed", "Gated.MeasuresNothing", gate, 2), 0);
}

TEST_F(Speed, SavingKeepsOtherEntriesAndSparesTheFileOfAFailedRun) {
  ASSERT_EQ(gated("1", save), 0);
  EXPECT_EQ(gated("1", gate, 3), 1);
  EXPECT_THAT(entry("Gated.Nap").message, HasSubstr("has nothing for 3 ranks without a GPU"));
  ASSERT_EQ(gated("1", save, 3), 0);
  const std::string both = contents(dir / "base.json");
  EXPECT_THAT(both, ContainsRegex("\"world_size\":2.*\"world_size\":3"));
  EXPECT_EQ(run("timed", "Gated.*:Faulty.*", save, 2), 1);
  EXPECT_EQ(contents(dir / "base.json"), both);
  ASSERT_EQ(gated("none", save, 3), 0);
  EXPECT_THAT(contents(dir / "base.json"),
              AllOf(HasSubstr("\"world_size\":2"), Not(HasSubstr("\"world_size\":3"))));
}

TEST_F(Speed, ABadBaselineIsNamedAndNotOverwritten) {
  EXPECT_EQ(gated("1", gate), 2);
  EXPECT_THAT(said, HasSubstr("base.json"));
  write("base.json", "{");
  for (const Words& options : {gate, save}) {
    EXPECT_EQ(gated("1", options), 2);
    EXPECT_THAT(said, HasSubstr("base.json is damaged"));
  }
  EXPECT_EQ(muster("compare", {"base.json", "base.json"}), 2);
  EXPECT_EQ(contents(dir / "base.json"), "{");
}

}  // namespace
}  // namespace muster::testing_support
