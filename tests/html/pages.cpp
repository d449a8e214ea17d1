// Writes the reports that the browser is shown, a folder each.
// usage: html_pages FOLDER

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <string>

#include "core/text/phrases.hpp"
#include "harness/results/history.hpp"
#include "harness/results/output_folder.hpp"
#include "reporters/files.hpp"
#include "tests/unit/reporters/measured_samples.hpp"

namespace muster::samples {
namespace {

using enum Outcome;

/// NVLink joins all the GPUs of each island.
Machine machine(int gpus, int island) {
  Machine made{.driver_version = "580.65"};
  for (int a = 0; a < gpus; ++a) {
    made.gpus.push_back({.index = a, .name = "NVIDIA H100"});
    made.links.emplace_back(gpus);
    for (int b = 0; b < gpus; ++b) made.links[a][b].nvlink = a != b && a / island == b / island;
  }
  return made;
}

CaseResult all_reduce(int step) {
  const double bytes = 1024 * std::pow(4, step);
  std::vector<MeasurementRecord> records = {
      timed("direct, in place", 12e-6 + bytes / 2e11, bytes),
      timed("scatter + gather, in place", 25e-6 + bytes / 1.8e11, bytes),
      timed("one shot, in place", 5e-6 + bytes / 6e10, bytes)};
  for (MeasurementRecord& record : records) {
    record.bus_factor = 1;
    record.peak_memory = static_cast<std::uint64_t>(2 * bytes);
  }
  const double change = step == 9 ? 0.25 : step == 8 ? -0.15 : 0.01 * (step - 4);
  using enum Standing::Kind;
  const Standing::Kind kind = step == 9 ? slower : step == 8 ? faster : unchanged;
  records[0].standing = Standing{kind, records[0].median / (1 + change), change, 0.05};
  return measuring("AllReduceSpeed.InPlace/" + std::to_string(step), records);
}

/// Made-up figures, near those of an H200.
MeasurementRecord on_gpu(const std::string& name, double bytes, double flops, double efficiency) {
  constexpr double bandwidth = 4.8e12;
  constexpr double arithmetic = 1e15;
  const double least = std::max(bytes / bandwidth, flops / arithmetic);
  MeasurementRecord record = timed(name, least / efficiency, bytes);
  record.flops = flops;
  record.peak_bytes_per_second = bandwidth;
  record.peak_flops_per_second = arithmetic;
  record.gpu = "NVIDIA H200";
  return record;
}

CaseResult gemm_sweep(const std::string& test, int sizes, double slowdown = 1) {
  constexpr double weights = 8192.0 * 8192;
  std::vector<MeasurementRecord> records;
  for (int power = 0; power < sizes; ++power) {
    const int rows = 1 << power;
    for (const auto& [type, size] : {std::pair("bf16", 2), {"fp8", 1}}) {
      const std::string point = "[rows=" + std::to_string(rows) + ",type=" + type + "]";
      const double bytes = size * (weights + 16384.0 * rows);
      const double speedup = 1.3 - 0.05 * power;
      records.push_back(on_gpu("library" + point, bytes, 2 * weights * rows, 0.5 / slowdown));
      records.push_back(on_gpu("ours" + point, bytes, 2 * weights * rows, 0.5 * speedup));
      records.back().pairing = Pairing{"library" + point, speedup, speedup - 0.02, speedup + 0.03};
    }
  }
  return measuring(test, records);
}

Report few() {
  MeasurementRecord no_peak = on_gpu("no peak", 1e6, 1e9, 0.5);
  no_peak.peak_flops_per_second = 0;
  no_peak.standing = Standing{Standing::Kind::slower, 1e-6, 0.03, 0.02, 0.01, 0.05, true};
  MeasurementRecord unsure = on_gpu("half the roof", 1e9, 1e10, 0.5);
  unsure.pairing = Pairing{"on the ridge", {}, 0.8, 1.25};
  return report(
      {measuring("Few.Kernels", {on_gpu("on the ridge", 4.8e6, 1e9, 1), unsure, no_peak})});
}

Report swept(int tests) {
  std::vector<CaseResult> cases;
  cases.reserve(tests);
  for (int i = 0; i < tests; ++i) cases.push_back(gemm_sweep("Gemm.Speed" + std::to_string(i), 10));
  return report(cases);
}

/// Two hosts take turns, and the seventh commit slows the library down.
Report over_commits() {
  HistoryBuilder history;
  Report run;
  for (int commit = 0; commit < 12; ++commit) {
    run = report({gemm_sweep("Gemm.Speed", 2, (commit < 6 ? 1 : 1.2) + 0.004 * (commit % 5))});
    if (commit == 6) run.cases[0].outcome = failed;
    run.manifest.commit = digest(std::to_string(commit));
    run.manifest.committed = 1700000000 + 3600 * commit;
    run.manifest.host = commit % 3 == 2 ? "spare" : "usual";
    history.add(run);
  }
  run.history = history.finish();
  return run;
}

Report mixed() {
  const RankResult waiting = held_up(crashed);
  const RankResult dying =
      share(crashed, {{.text = "killed by SIGSEGV, in:\n#0 pack() at gemm.cu:12"}});
  RankResult retried = share(flaky);
  retried.earlier = {share(failed, {{"copy_test.cu", 9, "stale data"}})};
  const RankResult wrong = share(failed, {{"sum_test.cu", 48, "3 of 1048576 elements differ"}});
  std::vector cases = {result("Copy.Aligned", Shares(4, pass)),
                       result("Copy.Retried", Shares(4, retried)),
                       result("Copy.OverNvlink", Shares(4, because(skipped, "needs NVLink"))),
                       result("AllReduce.Sums/bf16", {pass, pass, wrong, pass}),
                       result("Gemm.Packs", {waiting, dying, waiting, waiting})};
  for (int step = 0; step < 10; ++step) cases.push_back(all_reduce(step));
  Report run = report(cases);
  run.manifest = {"0.1.0", {"kernel_tests", "-n", "4"}, "/src", "0123abc", "node1"};
  run.manifest.ranks = 4;
  run.manifest.machine = machine(8, 4);
  return run;
}

/// Every seventh test fails, on the last rank.
Report large(int tests, int ranks) {
  std::vector<CaseResult> cases;
  for (int i = 0; i < tests; ++i) {
    Shares shares(ranks, pass);
    if (i % 7 == 6) shares.back() = share(failed, {{"a.cu", i, "wrong"}});
    cases.push_back(result("Many.Case/" + std::to_string(i), shares));
  }
  Report run = report(std::move(cases));
  run.manifest.ranks = ranks;
  run.manifest.machine = machine(std::min(ranks, 72), 36);
  run.manifest.shared_gpus = ranks > 72;
  return run;
}

/// Each piece would set `ran` or make an element if it were taken as HTML.
std::string markup() {
  return "</script><script>ran=1</script></pre><img src=x onerror='ran=1'>\" onfocus=\"ran=1\" "
         "\xE2\x80\xA8 \\\"]; &lt; " +
         hostile_text() + "<!--<script> the real cause";
}

Report hostile() {
  const std::string bad = markup();
  std::vector<CaseResult> cases;
  for (const double bytes : {1024, 4096}) {
    MeasurementRecord record = full_record();
    record.name = record.mode = record.gpu = record.pairing->other = bad;
    record.bytes = bytes;
    MeasurementRecord point = record;
    point.name = bad + "[n=1,k=<img src=x>]";
    const std::string along = bad + "[k=<\"&'>,constructor=";
    cases.push_back(
        measuring(bad + ".t", {record, timed("void", NAN, bytes), point,
                               timed(along + "-1e300]", 1), timed(along + "0]", 1e-300)}));
    cases.back().info.baseline_left_out = {bad};
  }
  cases.push_back(result(bad, {share(failed, {{bad, 1, bad}, {.text = "exited, in:\n" + bad}})}));
  cases.push_back(result(bad, {because(not_run, bad)}));
  for (CaseResult& entry : cases) entry.info.id.binary = entry.info.rerun = bad;
  Report run = report(cases);
  run.problems = {bad};
  run.history = {{{bad, 0}, {bad, INT64_MAX}},
                 {{{bad, bad, bad, 1, 1, bad, bad, bad}, {{0, bad, 1, NAN, NAN}, {1, bad, 2}}}}};
  const Machine one{{{0, bad, bad}}, {{{}}}, bad, bad};
  run.manifest = {bad, {bad}, bad, bad, bad, bad, 2, true, 1, 1, one, {{bad, bad}}};
  return run;
}

void write_pages(const std::filesystem::path& root) {
  write_file(root / "mixed/ranks/rank-0.log", "rank 0 speaks\n");
  write_file(root / "mixed/ranks/rank-1.log", "rank 1 speaks\n");
  write_reports({mixed(), false, log_excerpts(root / "mixed")}, root / "mixed");
  write_file(root / "hostile/ranks/rank-0.log", markup());
  write_reports({hostile(), false, log_excerpts(root / "hostile")}, root / "hostile");
  write_reports({few()}, root / "few");
  write_reports({swept(1)}, root / "swept");
  write_reports({swept(50)}, root / "many");
  write_reports({over_commits()}, root / "commits");
  write_reports({large(10000, 8)}, root / "long");
  write_reports({large(100, 256)}, root / "wide");
}

}  // namespace
}  // namespace muster::samples

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  muster::samples::write_pages(argv[1]);
}
