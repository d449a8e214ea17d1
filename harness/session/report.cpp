#include <algorithm>

#include "harness/results/output_folder.hpp"
#include "harness/results/run_folders.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/files.hpp"

namespace muster {
namespace {

/// This command was not interrupted itself, so it does not exit as if it had been.
int exit_code_of(const Report& report, int otherwise) {
  return report.verdict == Verdict::interrupted ? 1 : otherwise;
}

/// Clears the folder of any other run, unless it is one of those being reported. Returns which.
bool clear_unless_among(const OutputFolder& folder, const std::vector<std::string>& runs) {
  folder.drop_withdrawn_reports();
  const bool is_a_run = std::any_of(runs.begin(), runs.end(), [&](const std::string& run) {
    std::error_code missing;
    return std::filesystem::equivalent(run, folder.path(), missing);
  });
  if (!is_a_run) folder.clear_earlier_run();
  return !is_a_run;
}

int report_one(const Options& options, const std::string& run) {
  const RunState state = replay(run);
  const OutputFolder folder(options.output.value_or(run), {});
  const bool is_elsewhere = clear_unless_among(folder, {run});
  if (is_elsewhere) folder.copy_logs_from(run);
  const bool strict = options.strict_junit || state.opened().strict_junit;
  std::vector<RankReport> ranks = state.final_rank_reports();
  write_rank_reports(ranks, folder.path(), strict);
  Report report = state.report(std::move(ranks));
  if (is_elsewhere) report.runs = {run};
  publish(report, folder.path(), strict, read_tables(folder.path()));
  return exit_code_of(report, state.exit_code(report));
}

int report_several(const Options& options, const std::vector<std::string>& runs) {
  GoogleTestFlags flags;
  flags.read_shard_variables();
  flags.choose_shard();
  std::optional<Shard> meant;
  if (flags.shard_count > 1) meant = {flags.shard_index, flags.shard_count};
  auto [report, only_empty_shards] = combine_runs(runs, meant, options.latest);
  const Manifest of_runs = std::exchange(report.manifest, basic_manifest(options));
  report.manifest.ranks = of_runs.ranks;
  report.manifest.shared_gpus = of_runs.shared_gpus;
  report.manifest.machine = of_runs.machine;
  report.manifest.rerun_of = of_runs.rerun_of;
  const OutputFolder folder(options.output, options.output_root);
  clear_unless_among(folder, runs);
  publish(report, folder.path(), options.strict_junit);
  if (report.verdict == Verdict::empty && only_empty_shards) return 0;
  return exit_code_of(report, exit_code(report.verdict));
}

}  // namespace

int report_runs(const Options& options) {
  const std::vector<std::string> runs = find_runs(options.operands, options.output);
  const bool names_one_run = runs.size() == 1 && options.operands == runs;
  return names_one_run ? report_one(options, runs.front()) : report_several(options, runs);
}

}  // namespace muster
