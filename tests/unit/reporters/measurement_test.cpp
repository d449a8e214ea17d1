#include <gmock/gmock.h>

#include <cmath>

#include "core/text/phrases.hpp"
#include "reporters/data/csv.hpp"
#include "reporters/junit/writer.hpp"
#include "reporters/markdown/summary.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/sweeps.hpp"
#include "tests/unit/reporters/measured_samples.hpp"

namespace muster::samples {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(MeasurementLine, HasEachPartOnlyWhereItApplies) {
  EXPECT_EQ(measurement_line(timed("spin\n", 1e-4)),
            "spin\\x0A: 100.0 µs [99.00 µs, 101.0 µs], P95 125.0 µs");
  EXPECT_EQ(measurement_line(full_record()),
            "ring: 2.000 ms (shared GPU) [1.980 ms, 2.020 ms], P95 2.500 ms, "
            "2.00 GB/s (25.0% of peak), bus 3.00 GB/s, 4.00 TFLOP/s (50.0% of peak), "
            "peak memory 1.50 MiB, speed-up 1.50x over \"tree\" [1.40x, 1.60x], "
            "faster: -50.0% against the baseline's 4.000 ms (5.0% allowed), straggler rank 1, "
            "throttled in 3 samples, launch delay included");
}

TEST(MeasurementLine, MakesUpNoRatioAndNoChange) {
  MeasurementRecord record = timed("a", 1);
  record.pairing = Pairing{"b", {}, 0.5, 2};
  record.standing = Standing{};
  EXPECT_EQ(remarks_text(record), "inconclusive against \"b\" [0.500x, 2.00x], no baseline");
}

TEST(MeasurementSummary, PutsSlowdownsFirstAndLeavesOutTheUnchanged) {
  MeasurementRecord slower = timed("a|b", 0.00125);
  slower.standing = Standing{Standing::Kind::slower, 0.001, 0.25, 0.05};
  MeasurementRecord same = timed("same", 0.001);
  same.standing = Standing{Standing::Kind::unchanged, 0.001, 0, 0.05};
  EXPECT_THAT(summary_markdown(report({measuring("S.t", {same, full_record(), slower})})),
              HasSubstr(R"(2 of 3 compared measurements changed by more than is allowed.

| Test | Measurement | Is | Change | Allowed | Median | Baseline |
|---|---|---|--:|--:|--:|--:|
| S.t (2 ranks) | a\|b | slower | +25.0% | 5.0% | 1.250 ms | 1.000 ms |
| S.t (2 ranks, H100) | ring | faster | -50.0% | 5.0% | 2.000 ms (shared GPU) | 4.000 ms |

## Measurements

Times marked "shared GPU")"));
}

TEST(MeasurementSummary, HasARowPerSizeAndAColumnPerRecurringName) {
  const auto test = [](const std::string& name, double median, double bytes) {
    MeasurementRecord record = timed(name, median, bytes);
    record.bus_factor = 1;
    record.peak_memory = static_cast<std::uint64_t>(2 * bytes);
    return measuring("S.t", {record});
  };
  CaseResult other_world = test("direct", 1, 4096);
  other_world.info.id.world_size = 4;
  const Report run =
      report({test("direct", 1e-3, 1 << 20), test("direct", 1e-6, 1024), test("once", 1, 512),
              test("ring", 1e-6, 2048), test("ring", 2e-6, 1024), other_world,
              measuring("T.t", {timed("direct", 1, 8192)})});
  EXPECT_THAT(summary_markdown(run), HasSubstr(R"(## Sweeps

### S (2 ranks)

Median and bus bandwidth:

| Size | direct | ring |
|--:|--:|--:|
| 1 KiB | 1.000 µs, 1.02 GB/s | 2.000 µs, 0.512 GB/s |
| 2 KiB |  | 1.000 µs, 2.05 GB/s |
| 1 MiB | 1.000 ms, 1.05 GB/s |  |

Peak memory:

| Size | direct | ring |
|--:|--:|--:|
| 1 KiB | 2 KiB | 2 KiB |
| 2 KiB |  | 4 KiB |
| 1 MiB | 2 MiB |  |

## Totals)"));
}

TEST(MeasurementSummary, GivesTheRangeOfTestsThatFallInOneCell) {
  const Report run =
      report({measuring("S.t/a", {timed("m", 2, 1)}), measuring("S.t/b", {timed("m", 1, 1)}),
              measuring("S.t/c", {timed("m", 3, 2)})});
  EXPECT_THAT(summary_markdown(run), HasSubstr("| 1 B | 1.000 s to 2.000 s in 2 tests |\n"));
  EXPECT_FALSE(sweeps_of(measurements_of(run)).at(0).series.at(0).is_curve());
}

TEST(MeasurementSummary, JoinsNoPointsOfDifferentTests) {
  std::vector cases = {measuring("S.a/0", {timed("m", 1, 1)}),
                       measuring("S.b/0", {timed("m", 2, 2)})};
  EXPECT_THAT(summary_markdown(report(cases)), Not(HasSubstr("| Size |")));
  cases.push_back(measuring("S.a/1", {timed("m", 3, 2)}));
  cases.push_back(measuring("S.b/1", {timed("m", 4, 4)}));
  EXPECT_THAT(summary_markdown(report(cases)), HasSubstr(R"(| Size | S.a\: m | S.b\: m |
|--:|--:|--:|
| 1 B | 1.000 s |  |
| 2 B | 3.000 s | 2.000 s |
| 4 B |  | 4.000 s |
)"));
}

TEST(Sweeps, JoinOnlyOneFunctionOfPythonOnOneGpuAtOneCommit) {
  Report run = report({measuring("a", {timed("m", 1, 1)}), measuring("b", {timed("m", 1, 2)})});
  const auto sweeps_with = [&](const std::string& second) {
    run.cases[0].info = {{"pytest", "d/f.py::test_a[1]", 2}};
    run.cases[1].info.id = {"pytest", second, 2};
    run.cases[1].info.suite = "";
    return sweeps_of(measurements_of(run)).size();
  };
  EXPECT_EQ(sweeps_with("d/f.py::test_b[2]"), 0U);
  EXPECT_EQ(sweeps_with("d/f.py::test_a[2]"), 1U);
  run.cases[1].info.commit = "other";
  EXPECT_EQ(sweeps_with("d/f.py::test_a[2]"), 0U);
  run.cases[1].info.commit = "";
  run.cases[1].ranks[0]->measurements[0].gpu = "other";
  EXPECT_EQ(sweeps_with("d/f.py::test_a[2]"), 0U);
}

TEST(MeasurementSummary, HasAColumnForEachAxisAndKnownFigure) {
  const std::string page = summary_markdown(report({measuring(
      "S.t", {timed("m[k=a|b,n=10]", 1, 1e9), timed("m[k=a|b,n=9]", 2), timed("m[k=c,n=9]", 4)})}));
  EXPECT_THAT(page, HasSubstr(R"(
| Test | Measurement | k | n | Ranks | Median | 95% interval | Bandwidth | P95 |
|---|---|--:|--:|--:|--:|--:|--:|--:|
| S.t | m | a\|b | 10 | 2 | 1.000 s | 990.0 ms to 1.010 s | 1.00 GB/s | 1.250 s |
)"));
  EXPECT_THAT(page, HasSubstr(R"(| n | m\[k=a\|b\] | m\[k=c\] |
|--:|--:|--:|
| 9 | 2.000 s | 4.000 s |
| 10 | 1.000 s |  |
)"));
}

TEST(MeasurementCsv, KeepsAnAxisValueANumberOrText) {
  EXPECT_THAT(measurements_csv(report({measuring("S.t", {timed("m[n=-1,k=@a]", 1)})})),
              testing::EndsWith(",-1,\"'@a\"\r\n"));
}

TEST(MeasurementSummary, IsBounded) {
  std::vector<MeasurementRecord> records(2000, full_record());
  for (int i = 0; i < 2000; ++i) {
    records[i].name = std::to_string(i % 20);
    records[i].bytes = 1 + i;
  }
  const std::string page = summary_markdown(report({measuring("S.t", records)}));
  EXPECT_LT(page.size(), 100000U);
  for (const char* rest :
       {"1950 more changes", "1800 more measurements", "1550 more sizes", "4 more names"}) {
    EXPECT_THAT(page, HasSubstr(rest));
  }
}

TEST(MeasurementCsv, HasAHeaderAndALinePerMeasurement) {
  EXPECT_EQ(measurements_csv(report({result("S.t", {pass})})), "");
  EXPECT_THAT(
      split(measurements_csv(report({measuring("S.t", {full_record(), timed("a", NAN)})})), '\n'),
      testing::ElementsAre(
          "format,binary,test,world_size,repeat,outcome,name,mode,gpu,shared,samples,median,low,"
          "high,p95,spread,bytes,flops,bytes_per_second,bus_bytes_per_second,flops_per_second,"
          "share_of_peak_bandwidth,share_of_peak_flops,peak_memory,straggler,throttled,"
          "includes_launch,paired_with,speedup,speedup_low,speedup_high,standing,baseline,change,"
          "allowed,change_low,change_high,uncertain,commit\r",
          R"(1,"","S.t",2,0,passed,"ring","hot","H100",true,20,0.002,0.00198,0.00202,0.0025,0.125,)"
          R"(4e+06,8e+09,2e+09,3e+09,4e+12,0.25,0.5,1572864,1,3,true,"tree",1.5,1.4,1.6,faster,)"
          "0.004,-0.5,0.05,,,false,\"\"\r",
          R"(1,"","S.t",2,0,passed,"a","hot","",false,20,,,,,0.125,,,,,,,,,,0,false,,,,,,,,,,,,"")"
          "\r",
          ""));
}

TEST(MeasurementCsv, HasNoLiveFormula) {
  MeasurementRecord record = timed("=1+1,\"a\"", 1);
  record.mode = " -1";
  record.gpu = "\t=1;+2";
  record.pairing = Pairing{"+1"};
  EXPECT_THAT(measurements_csv(report({measuring("@S.t", {record})})),
              testing::AllOf(HasSubstr(R"("'@S.t")"), HasSubstr(R"("'+1")"),
                             HasSubstr(R"("'=1+1,""a"""," '-1","\x09=1;'+2")")));
}

TEST(MeasurementJunit, KeepsSharedTimesUnderAnotherName) {
  const Report run = report({measuring("S.t", {timed("a\x1b", 0.5), full_record()})});
  const std::string xml = merged_junit(run, false);
  EXPECT_THAT(xml, HasSubstr(R"(name="a\x1B.median_seconds" value="0.5")"));
  EXPECT_THAT(xml, HasSubstr(R"(name="ring.median_seconds_on_shared_gpu" value="0.002")"));
  EXPECT_THAT(xml, Not(HasSubstr(R"("ring.median_seconds")")));
  EXPECT_THAT(merged_junit(run, true), HasSubstr(R"(name="t.a\x1B.median_seconds")"));
}

}  // namespace
}  // namespace muster::samples
