// Tests that are shaken in the same processes, whose tear-down and exit speak for them all.

#include "tests/shake/shake.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class ShakenInCompany : public Shake, public WithParamInterface<std::tuple<const char*, bool>> {
 protected:
  ShakenInCompany() {
    if (std::get<bool>(GetParam())) env["AT_EXIT"] = "1";
    write("known", "*IsKnownToFail until 9999-01-01\n");
  }

  int shake(const std::string& one, const std::string& other, const std::string& option = "-j1") {
    return run(std::get<0>(GetParam()), "Company." + one + ":Company." + other,
               {"--shake-only=streams", "--quarantine=known", option}, 1);
  }
};
INSTANTIATE_TEST_SUITE_P(, ShakenInCompany, Combine(Values("lucky", "lucky_plain"), Bool()));

TEST_P(ShakenInCompany, TheTestThatCausesAFaultIsBlamedWhateverFollowsIt) {
  for (const auto& [other, outcome] : {std::pair("IsSound", "passed"),
                                       {"NoticesTheShaker", "passed"},
                                       {"IsKnownToFail", "failed"}}) {
    ASSERT_EQ(shake("Races", other), 1) << other;
    EXPECT_THAT(entry("Company.Races").message, HasSubstr("late:\n  set_ones on stream 1"));
    EXPECT_EQ(entry(std::string("Company.") + other).outcome, outcome);
  }
}

TEST_P(ShakenInCompany, TwoTestsThatCauseFaultsOfOneStepClearTheLast) {
  ASSERT_EQ(shake("Races", "RacesToo:Company.IsSound"), 1);
  EXPECT_THAT(outcomes(), UnorderedElementsAre(Pair("Company.Races", Ne("passed")),
                                               Pair("Company.RacesToo", Ne("passed")),
                                               Pair("Company.IsSound", "passed")));
}

TEST_P(ShakenInCompany, ATestThatSkipsByItselfIsShakenAfterTheEarlierOnes) {
  ASSERT_EQ(shake("Prepares", "RacesIfPrepared"), 1);
  EXPECT_THAT(entry("Company.RacesIfPrepared").message, HasSubstr("set_ones on stream 1"));
  EXPECT_EQ(entry("Company.Prepares").outcome, "passed");
}

TEST_P(ShakenInCompany, FaultsThatComeWithoutTheOtherTestsHideNoFurtherOne) {
  ASSERT_EQ(shake("OpensAndRaces", "ClosesAndSkips"), 1);
  EXPECT_THAT(entry("Company.OpensAndRaces").message, HasSubstr("set_ones on stream 1"));
  env["MENDED"] = "1";
  ASSERT_EQ(shake("OpensAndRaces", "ClosesAndSkips"), 0);
  EXPECT_THAT(listed("Company.OpensAndRaces", "left_out"),
              ElementsAre(HasSubstr("without the other tests")));
}

TEST_P(ShakenInCompany, ASoundTestPassesBeforeOneThatFails) {
  ASSERT_EQ(shake("IsSound", "IsKnownToFail", "--fail-on-flaky"), 0);
  EXPECT_THAT(listed("Company.IsSound", "tried"), ElementsAre("stream 1"));
}

TEST_P(ShakenInCompany, AFaultThatTakesTwoTestsFailsTheLast) {
  ASSERT_EQ(shake("LosesForTheNext", "PassesItOn"), 1);
  EXPECT_THAT(entry("Company.PassesItOn").message, HasSubstr("never again when it ran by itself"));
  EXPECT_THAT(said, HasSubstr("--gtest_filter=Company.LosesForTheNext:Company.PassesItOn "));
}

TEST_P(ShakenInCompany, TheQuarantineOfALaterTestDoesNotExcuseTheirFault) {
  write("known", "*LooksOn until 9999-01-01\n");
  ASSERT_EQ(shake("LosesForTheNext", "PassesItOn:Company.LooksOn"), 1);
  EXPECT_THAT(entry("Company.PassesItOn").message, HasSubstr("never again when it ran by itself"));
  EXPECT_EQ(entry("Company.LooksOn").outcome, "passed");
}

TEST_P(ShakenInCompany, AQuarantinedTestsOwnFaultIsNotLaidOnAnEarlierTest) {
  write("known", "*Races until 9999-01-01\n");
  ASSERT_EQ(shake("Prepares", "Races"), 0);
  EXPECT_EQ(entry("Company.Prepares").outcome, "passed");
  EXPECT_THAT(entry("Company.Races").message, HasSubstr("set_ones on stream 1"));
}

}  // namespace
}  // namespace muster::testing_support
