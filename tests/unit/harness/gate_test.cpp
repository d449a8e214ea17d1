#include "harness/gate/gate.hpp"

#include <gmock/gmock.h>

#include "core/model/error.hpp"
#include "harness/gate/baseline_file.hpp"
#include "harness/supervise/case_results.hpp"

namespace muster {
namespace {

using namespace testing;

// Users keep baselines, so these texts must stay readable as they are.
const std::string format_one = R"({
  "format": 1,
  "measurements": [
    {"test": "S.a", "measurement": "copy", "world_size": 2, "gpu": "H100", "shared": false, "medians_us": [99.9, 100, 100.1]},
    {"test": "S.b", "measurement": "\"q\"", "world_size": 4, "gpu": "H100", "shared": true, "tolerance": 2.5, "medians_us": [1.2345e+06]}
  ]
}
)";

const std::string format_two = R"({
  "format": 2,
  "measurements": [
    {"test":"S.a","measurement":"copy","binary":"kernels","world_size":2,"gpu":"H100","shared":false,"medians_us":[99.9,100.0,100.1]},
    {"test":"S.a","measurement":"sort","binary":"kernels","world_size":2,"gpu":"H100","shared":false,"processor":"Xeon","tolerance":2.5,"medians_us":[1234500.0]}
  ]
}
)";

const BaselineKey here{"S.a", 2, "H100", false};

TEST(Baseline, FormatTwoIsReadAndWrittenBackUnchanged) {
  const Baseline baseline = parse_baseline(format_two, "b.json");
  EXPECT_THAT(timings_for(baseline, {"S.a", 2, "H100", false, "kernels", "Xeon"}),
              ElementsAre(Key("copy"), Key("sort")));
  EXPECT_THAT(timings_for(baseline, {"S.a", 2, "H100", false, "kernels", "Epyc"}),
              ElementsAre(Key("copy")));
  EXPECT_THAT(timings_for(baseline, {"S.a", 2, "H100", false, "others", "Xeon"}), IsEmpty());
  EXPECT_EQ(baseline_json(baseline), format_two);
}

TEST(Baseline, FormatOneFitsAnyBinaryAndProcessorAndIsSavedWithoutLoss) {
  const Baseline baseline = parse_baseline(format_one, "b.json");
  const Timings timings = timings_for(baseline, {"S.a", 2, "H100", false, "kernels", "Xeon"});
  EXPECT_DOUBLE_EQ(timings.at("copy").medians.at(1), 100e-6);
  EXPECT_EQ(baseline_json(baseline), R"({
  "format": 2,
  "measurements": [
    {"test":"S.a","measurement":"copy","world_size":2,"gpu":"H100","shared":false,"medians_us":[99.9,100.0,100.1]},
    {"test":"S.b","measurement":"\"q\"","world_size":4,"gpu":"H100","shared":true,"tolerance":2.5,"medians_us":[1234500.0]}
  ]
}
)");
}

TEST(Baseline, IsReadAsWindowsSavesIt) {
  std::string wide = "\xFF\xFE";
  for (const char c : format_two)
    wide += c == '\n' ? std::string("\r\0\n\0", 4) : std::string{c, '\0'};
  EXPECT_EQ(baseline_json(parse_baseline(wide, "b.json")), format_two);
  EXPECT_EQ(baseline_json(parse_baseline("\xEF\xBB\xBF" + format_two, "b.json")), format_two);
  EXPECT_THAT([&] { parse_baseline(wide.substr(2), "b.json"); },
              ThrowsMessage<UsageError>(AllOf(HasSubstr("b.json"), HasSubstr("byte order mark"))));
}

TEST(Baseline, DamageIsNamed) {
  const std::vector<std::pair<std::string, std::string>> edits = {
      {"\"format\": 1", "\"format\": 3"},
      {"99.9", "-1"},
      {"99.9, 100, 100.1", ""},
      {"\"gpu\"", "\"gup\""},
      {"\"world_size\": 2", "\"world_size\": \"2\""},
      {"  ]\n}", ""},
      {"  \"measurements", "<<<<<<< HEAD\n  \"measurements"}};
  for (const auto& [from, to] : edits) {
    std::string text = format_one;
    text.replace(text.find(from), from.size(), to);
    EXPECT_THAT([&] { parse_baseline(text, "b.json"); },
                ThrowsMessage<UsageError>(HasSubstr("b.json")))
        << to;
  }
}

TEST(Baseline, AValueThatDoesNotFitIsRefusedByName) {
  for (const auto& [field, from, to] : {std::tuple{"world_size", ": 2,", ": 2.5,"},
                                        {"world_size", ": 2,", ": 4294967298,"},
                                        {"world_size", ": 2,", ": true,"},
                                        {"format", ": 1,", ": 1e300,"},
                                        {"medians_us", "99.9", "1e-320"},
                                        {"medians_us", "99.9", "1e308"},
                                        {"medians_us", "99.9", "\"99,9\""},
                                        {"tolerance", "2.5", "\"2.5%\""},
                                        {"shared", "false", "0"}}) {
    std::string text = format_one;
    text.replace(text.find(from), std::string_view(from).size(), to);
    EXPECT_THAT([&] { parse_baseline(text, "b.json"); },
                ThrowsMessage<UsageError>(HasSubstr(std::string(field) + " must be")))
        << to;
  }
}

class Gating : public Test {
 protected:
  /// Gives the gate a process for each time that it asks for one, and returns how many it took.
  int run(const std::vector<double>& microseconds, MeasurementRecord record = {.name = "copy"}) {
    Gate gate(settings);
    for (int process = 0;; ++process) {
      record.median = microseconds.at(process) * 1e-6;
      const auto found = gate.check(7, here, Outcome::passed, {record});
      if (!found) continue;
      results = judge_attempt({2, RankResult{Outcome::passed}}, *found, {}, false).ranks;
      return process + 1;
    }
  }
  Outcome outcome() const { return outcome_of(results, false); }
  const MeasurementRecord& record() const { return results[0].measurements.at(0); }

  GateSettings settings{.baseline = parse_baseline(format_one, "b.json")};
  std::vector<RankResult> results;
};

TEST_F(Gating, ASpeedUpIsReportedAndPasses) {
  EXPECT_EQ(run({50}), 1);
  EXPECT_EQ(outcome(), Outcome::passed);
  EXPECT_EQ(record().standing->kind, Standing::Kind::faster);
}

TEST_F(Gating, OneSlowProcessIsClearedByFreshOnes) {
  EXPECT_EQ(run({200, 100, 101}), 3);
  EXPECT_EQ(outcome(), Outcome::passed);
  EXPECT_DOUBLE_EQ(record().median, 101e-6);
}

TEST_F(Gating, ASlowdownFailsAfterFiveProcessesAndBlamesTheStraggler) {
  EXPECT_EQ(run({110, 111, 100, 110, 109}, {.name = "copy", .straggler = 1}), 5);
  EXPECT_THAT(results, ElementsAre(Field(&RankResult::outcome, Outcome::passed),
                                   Field(&RankResult::outcome, Outcome::failed)));
  EXPECT_THAT(results[1].cause,
              HasSubstr("\"copy\" is 10.0% slower than its baseline: 110.0 µs against 100.0 µs"));
}

TEST_F(Gating, AMeasurementsOwnToleranceWins) {
  EXPECT_EQ(run({110}, {.name = "copy", .tolerance = 15}), 1);
  EXPECT_EQ(outcome(), Outcome::passed);
}

TEST_F(Gating, AMeasurementThatIsNoLongerMadeFails) {
  EXPECT_EQ(run({100}, {.name = "renamed"}), 1);
  EXPECT_EQ(outcome(), Outcome::failed);
  EXPECT_EQ(record().standing->kind, Standing::Kind::no_baseline);
}

TEST_F(Gating, AnEntryForAnotherWorldSizeFailsUnlessTheRunRenewsIt) {
  settings.baseline = {{{"S.a", 4, "H100", false}, {{"copy", {{100e-6}}}}}};
  EXPECT_EQ(run({100}), 1);
  EXPECT_EQ(outcome(), Outcome::failed);
  EXPECT_THAT(results[0].cause, HasSubstr("nothing for 2 ranks on H100, only for 4 ranks on H100"));
  settings.is_being_renewed = true;
  EXPECT_EQ(run({100}), 1);
  EXPECT_EQ(outcome(), Outcome::passed);
}

TEST_F(Gating, AWhollyNewTestPasses) {
  settings.baseline->erase(here);
  EXPECT_EQ(run({100}), 1);
  EXPECT_EQ(outcome(), Outcome::passed);
  EXPECT_EQ(record().standing->kind, Standing::Kind::no_baseline);
}

TEST_F(Gating, ABaselineSamplesEveryProcess) {
  settings = {.processes = 3};
  EXPECT_EQ(run({3, 1, 2}), 3);
  EXPECT_THAT(record().process_medians, SizeIs(3));
}

}  // namespace
}  // namespace muster
