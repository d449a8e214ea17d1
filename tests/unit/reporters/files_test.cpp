#include "reporters/files.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "core/model/error.hpp"
#include "reporters/data/json.hpp"
#include "reporters/markdown/summary.hpp"
#include "tests/unit/reporters/measured_samples.hpp"

namespace muster::samples {
namespace {

namespace fs = std::filesystem;
using enum Outcome;
using nlohmann::json;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(folder));
  }
  return names;
}

TEST(Files, WritesTheReportsAndTheirFolders) {
  const ScratchFolder folder;
  write_reports({report({result("S.t", {pass})})}, folder.path() / "out");
  write_rank_reports({{.rank = 10}}, folder.path() / "out", false);
  EXPECT_THAT(files_in(folder.path()),
              UnorderedElementsAre("out/junit.xml", "out/summary.md", "out/result.json",
                                   "out/report.html", "out/ranks/rank-10.xml"));
}

TEST(Files, WritesNoVerdictIfAnotherReportFails) {
  const ScratchFolder folder;
  fs::create_directory(folder.path() / "summary.md");
  EXPECT_THAT([&] { write_reports({Report{}}, folder.path()); },
              testing::ThrowsMessage<MachineError>(HasSubstr("summary.md")));
  EXPECT_THAT(files_in(folder.path()), UnorderedElementsAre("junit.xml"));
}

TEST(FilesDeathTest, AFailedWriteKeepsTheOldFileAndLeavesNothing) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "a.txt";
  write_file(file, "old");
  const auto write_too_much = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    try {
      write_file(file, std::string(10000, 'x'));
    } catch (const MachineError& error) {
      std::fputs(error.what(), stderr);
      _exit(3);
    }
  };
  EXPECT_EXIT(write_too_much(), testing::ExitedWithCode(3), "a.txt: File too large");
  EXPECT_EQ(content_of(file), "old");
  EXPECT_THAT(files_in(folder.path()), UnorderedElementsAre("a.txt"));
}

TEST(Files, WritesThroughLinksAndIntoPipes) {
  const ScratchFolder folder;
  write_file(folder.path() / "target", "old");
  fs::create_symlink("target", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  EXPECT_EQ(content_of(folder.path() / "target"), "new");

  const fs::path fifo = folder.path() / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const int reader = open(fifo.c_str(), O_RDONLY | O_NONBLOCK);
  write_file(fifo, "x");
  char byte = 0;
  EXPECT_EQ(::read(reader, &byte, 1), 1);
  close(reader);
}

TEST(Files, LeavesNoEarlierRunsMeasurements) {
  const ScratchFolder folder;
  write_reports({report({measuring("S.t", {full_record()})})}, folder.path());
  EXPECT_THAT(content_of(folder.path() / "measurements.csv"), HasSubstr("ring"));
  write_reports({report({result("S.t", {pass})})}, folder.path());
  EXPECT_FALSE(fs::exists(folder.path() / "measurements.csv"));
}

TEST(Files, ShowTheLogsAndTablesThatTheyAreHandedAndNoOthers) {
  const ScratchFolder folder;
  write_file(folder.path() / "ranks/rank-0.log", "log on disk");
  write_tables({{"kernels", "table on disk"}}, folder.path());
  const Report run{.manifest = {.command = {"muster", "profile"}}};
  write_reports({run, false, {{0, 10, "log given"}}, {{"kernels", "table given"}}}, folder.path());
  const auto has_only_the_given =
      testing::AllOf(HasSubstr("table given"), testing::Not(HasSubstr("on disk")));
  EXPECT_THAT(content_of(folder.path() / "summary.md"), has_only_the_given);
  EXPECT_THAT(content_of(folder.path() / "report.html"),
              testing::AllOf(has_only_the_given, HasSubstr("log given")));
}

TEST(Tables, AreReadFromMustersOwnProfileAlone) {
  const ScratchFolder folder;
  write_tables({{"kernels", "Kernels"}}, folder.path());
  EXPECT_EQ(read_tables(folder.path()).at(0).title, "Kernels");
  write_file(folder.path() / profile_file, R"({"traceEvents": []})");
  EXPECT_TRUE(read_tables(folder.path()).empty());
  write_file(folder.path() / profile_file, R"({"format": 1, "tab)");
  EXPECT_THAT(read_tables(folder.path()).at(0).note, HasSubstr("Cannot read profile.json"));
}

TEST(ResultJson, HoldsEveryFieldOfAMeasurementAndItsRates) {
  const Report run = report({measuring("S.t", {full_record(), timed(hostile_text(), 1)})});
  const json measurements = json::parse(result_json(run))["tests"][0]["measurements"];
  EXPECT_EQ(measurements[0].dump(), json::parse(R"({
    "axes": {},
    "name": "ring", "mode": "hot", "gpu": "H100", "shared": true, "samples": 20, "median": 0.002,
    "low": 0.00198, "high": 0.00202, "p95": 0.0025, "spread": 0.125,
    "process_medians": [0.001, 0.002, 0.003], "bytes": 4e6, "flops": 8e9, "bus_factor": 1.5,
    "peak_bytes_per_second": 8e9, "peak_flops_per_second": 8e12, "bytes_per_second": 2e9,
    "bus_bytes_per_second": 3e9, "flops_per_second": 4e12, "share_of_peak_bandwidth": 0.25,
    "share_of_peak_flops": 0.5, "peak_memory": 1572864, "straggler": 1, "throttled": 3,
    "includes_launch": true, "tolerance": 2.0, "processor": "Xeon",
    "pairing": {"other": "tree", "speedup": 1.5, "low": 1.4, "high": 1.6},
    "standing": {"kind": "faster", "baseline": 0.004, "change": -0.5, "allowed": 0.05,
                 "low": null, "high": null, "uncertain": false, "of_mean": false,
                 "doubtful_mean": null}})")
                                        .dump());
  for (const char* field : {"straggler", "tolerance", "pairing", "standing"}) {
    EXPECT_TRUE(measurements[1].at(field).is_null()) << field;
  }
}

TEST(ResultJson, HoldsTheCaseItsRanksAndItsAttempts) {
  RankResult dying = share(crashed, {{.text = "killed by SIGSEGV"}});
  dying.earlier = {share(failed)};
  dying.properties = {{"tile", "64"}};
  dying.duration = Seconds(0.5);
  RankResult waiting = held_up(crashed);
  waiting.earlier = {pass};
  Report run = report({result("S.t", {waiting, dying})});
  run.cases[0].info = {{"bin", "S.t", 2, 1}, "S", true, "a.cu", 4, "bin -n 2"};

  const json parsed = json::parse(result_json(run));
  EXPECT_EQ(parsed["format"].dump() + parsed["verdict"].dump(), R"(1"failed")");
  EXPECT_EQ(parsed["totals"]["crashed"].get<int>(), 1);
  EXPECT_EQ(parsed["tests"].dump(), json::parse(R"([{
    "binary": "bin", "name": "S.t", "world_size": 2, "repeat": 1, "outcome": "crashed",
    "blamed_ranks": [1], "held_up_ranks": [0], "rank_outcomes": ["crashed", "crashed"],
    "message": "rank 1 killed by SIGSEGV\nrank 0 held up\nattempt 1 failed on rank 1\nrerun bin -n 2",
    "duration": 0.5, "excused": false, "file": "a.cu", "line": 4, "rerun": "bin -n 2",
    "seed": null, "quarantined_until": null, "passed_repeats": 0,
    "properties": {"tile": "64"}, "measurements": [],
    "earlier_attempts": [{"outcome": "failed", "blamed_ranks": [1], "held_up_ranks": [],
                          "rank_outcomes": ["passed", "failed"], "duration": 0.0,
                          "message": "rank 1 failed\nrank 0 passed"}]}])")
                                        .dump());
}

TEST(ResultJson, KeepsTheWholeSeedAndTakesAnyBytes) {
  const std::string bad = hostile_text();
  const Machine machine{{{3, bad, bad}, {5}}, {{{}, {true, true}}, {{true, true}, {}}}, bad, bad};
  Report run{.problems = {bad}};
  run.manifest = {bad, {bad}, bad, bad, bad, bad, 2, true, ~0ULL, 7, machine, {{bad, bad}}};
  const json parsed = json::parse(result_json(run));
  EXPECT_EQ(parsed["manifest"]["seed"].get<std::string>(), "18446744073709551615");
  EXPECT_EQ(parsed["manifest"]["machine"]["nvlink_pairs"].dump(), "[[3,5]]");
  EXPECT_EQ(parsed["tests"].dump(), "[]");
}

TEST(Summary, TellsVerdictFailuresSkipsAndTotals) {
  const RankResult no_link = because(skipped, "needs NVLink");
  Report run = report({result("S.a", {no_link}), result("S.b", {pass}), result("S.c", {no_link}),
                       result("S.`d`|<b>", {share(failed, {{"a.cu", 4, "```\n<script>"}})})});
  run.manifest = {.ranks = 4,
                  .shared_gpus = true,
                  .machine = Machine{.gpus = {{}}, .topology_file = "my_topo.txt"}};
  EXPECT_EQ(summary_markdown(run), R"(# muster: failed

4 tests: 1 passed, 2 skipped, 1 failed, in 0.00 s.

Run with 4 ranks sharing 1 GPU, topology from the file my\_topo.txt.

## Failures

### S.\`d\`\|\<b\> (1 rank): failed

    rank 0 a.cu:4
      ```
      <script>

## Skipped

2 tests: `S.a`, `S.c`

    needs NVLink

## Totals

| Outcome | Tests |
|---|--:|
| passed | 1 |
| skipped | 2 |
| failed | 1 |
| all | 4 |
)");
}

TEST(Summary, IsBoundedForTenThousandFailures) {
  std::vector<CaseResult> cases(10000, result("S.t", {because(failed, std::string(1000, 'x'))}));
  for (int i = 0; i < 1000; ++i)
    cases.push_back(result("S.s", {because(skipped, std::to_string(i))}));
  const std::string page = summary_markdown(report(cases));
  EXPECT_LT(page.size(), 100000U);
  EXPECT_THAT(page, HasSubstr(" and 9900 more."));
  EXPECT_THAT(page, HasSubstr("950 more reasons"));
}

}  // namespace
}  // namespace muster::samples
