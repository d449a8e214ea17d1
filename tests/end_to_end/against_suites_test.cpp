// `muster test --against`: what the old checkout's muster.toml measured, and the new one does not.

#include "tests/end_to_end/against.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class AgainstSuites : public Against {
 protected:
  void SetUp() override {
    for (const std::string checkout : {"", "base/"}) {
      build(checkout + "bin/speed", "A.a:x=100 A.b:y=100 A.c:");
      build(checkout + "bin/unit", "U.u:");
    }
  }

  int test(const std::string& old_suites, const std::string& new_suites, const Words& more = {}) {
    const std::string unit = "[suites.unit]\nrun = ['bin/unit']\n";
    write("base/muster.toml", unit + old_suites);
    write("muster.toml", unit + new_suites);
    Words words = {"--against", "base", "-o", out};
    words.insert(words.end(), more.begin(), more.end());
    return muster("test", words);
  }

  static std::string suite(const std::string& name, const std::string& keys = "ranks = 1") {
    return "[suites." + name + "]\nrun = ['bin/speed']\n" + keys + "\n";
  }

  static std::string only(const std::string& name, const std::string& filter) {
    return suite(name, "ranks = 1\ngtest_filter = '" + filter + "'");
  }
};

TEST_F(AgainstSuites, AMeasurementThatNoSuiteMakesAnyMoreIsRed) {
  const std::string preset = "[presets.ci]\nsuites = ";
  for (const auto& [before, now] : std::vector<std::pair<std::string, std::string>>{
           {suite("speed"), ""},
           {suite("speed"), only("speed", "A.a")},
           {suite("speed", "ranks = 2"), suite("speed")},
           {suite("speed") + suite("fp8", "ranks = 1\nenv = {FP8 = '1'}"), suite("speed")}}) {
    SCOPED_TRACE(Message() << before << "became\n" << now);
    EXPECT_EQ(test(before, now), 1);
    EXPECT_THAT(said, HasSubstr("(old A.b)"));
  }
  EXPECT_EQ(test(suite("speed") + preset + "['unit', 'speed']",
                 suite("speed") + preset + "['unit']", {"--preset", "ci"}),
            1);
  EXPECT_EQ(test(suite("speed"), "", {"--against", "base/bin"}), 1);
}

TEST_F(AgainstSuites, RenamingWhatTheCommandNamesHidesNothing) {
  EXPECT_EQ(test(suite("speed"), only("fast", "A.a"), {"fast"}), 1);
  EXPECT_THAT(said, HasSubstr("(old A.b)"));
  EXPECT_EQ(test(suite("speed") + "[presets.ci]", "[presets.gate]", {"--preset", "gate"}), 1);
  EXPECT_THAT(said, HasSubstr("(old A.b)"));
  std::filesystem::rename(dir / "muster.toml", dir / "other.toml");
  EXPECT_EQ(muster("test", {"--config", "other.toml", "--against", "base", "-o", out}), 1);
  EXPECT_THAT(said, HasSubstr("(old A.b)"));
}

TEST_F(AgainstSuites, ARerunIsRedUntilTheSuiteIsBack) {
  EXPECT_EQ(test(suite("speed"), ""), 1);
  EXPECT_EQ(test(suite("speed"), "", {"--rerun-failed"}), 1);
  EXPECT_EQ(test(suite("speed"), suite("speed"), {"--rerun-failed"}), 0);
  EXPECT_EQ(kind("y"), "unchanged");
}

TEST_F(AgainstSuites, SuitesMayBeRenamedSplitAndMergedAndLoseOtherTests) {
  EXPECT_EQ(test(suite("speed"), suite("fast")), 0);
  EXPECT_EQ(test(suite("speed"), only("one", "A.a") + only("two", "A.b")), 0);
  EXPECT_EQ(test(only("one", "A.a") + only("two", "A.b"), suite("speed")), 0);
}

TEST_F(AgainstSuites, TheCommandAndTheQuarantineHoldForOldSuitesToo) {
  EXPECT_EQ(test(suite("speed"), "", {"unit"}), 0);
  EXPECT_EQ(test(suite("speed"), "", {"--gtest_filter=U.*:A.c"}), 0);
  write("quarantine", "A.* until 2999-01-01");
  EXPECT_EQ(test(suite("speed"), "", {"--quarantine", "quarantine"}), 0);
}

}  // namespace
}  // namespace muster::testing_support
