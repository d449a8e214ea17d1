#include <algorithm>
#include <iterator>
#include <set>

#include "harness/cli/preparation.hpp"
#include "harness/cli/publish.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/run/output_folder.hpp"
#include "reporters/files.hpp"

namespace muster {
namespace {

/// This command was not interrupted itself, so it does not exit as if it had been.
int exit_code_of(const Report& report, int otherwise) {
  return report.verdict == Verdict::interrupted ? 1 : otherwise;
}

int report_one(const Options& options) {
  const Ledger ledger = replay(options.operands.front());
  const OutputFolder folder(options.output.value_or(options.operands.front()), {});
  const bool strict = options.strict_junit || ledger.opened().strict_junit;
  std::vector<RankReport> ranks = ledger.final_rank_reports();
  write_rank_reports(ranks, folder.path(), strict);
  const Report report = ledger.report(std::move(ranks));
  publish(report, folder.path(), strict);
  return exit_code_of(report, ledger.exit_code(report));
}

/// A pass outweighs runs that skipped or selected nothing, and any trouble outweighs a pass.
Verdict graver(Verdict a, Verdict b) {
  for (const Verdict verdict :
       {Verdict::error, Verdict::failed, Verdict::interrupted, Verdict::passed, Verdict::skipped}) {
    if (a == verdict || b == verdict) return verdict;
  }
  return Verdict::empty;
}

int report_several(const Options& options) {
  Report all{.manifest = basic_manifest(options)};
  for (const std::string& run : options.operands) {
    const Ledger ledger = replay(run);
    Report report = ledger.report(ledger.rank_reports());
    all.verdict = graver(all.verdict, report.verdict);
    all.duration += report.duration;
    all.manifest.ranks = std::max(all.manifest.ranks, report.manifest.ranks);
    all.manifest.shared_gpus = all.manifest.shared_gpus || report.manifest.shared_gpus;
    // Under ctest, each run knows only of the GPUs that it was allotted.
    const auto& machine = report.manifest.machine;
    if (machine &&
        (!all.manifest.machine || machine->gpus.size() > all.manifest.machine->gpus.size()))
      all.manifest.machine = machine;
    std::move(report.cases.begin(), report.cases.end(), std::back_inserter(all.cases));
    for (const std::string& problem : report.problems)
      all.problems.push_back((run + ": ").append(problem));
  }
  const OutputFolder folder(options.output, options.output_root);
  publish(all, folder.path(), options.strict_junit);
  return exit_code_of(all, exit_code(all.verdict));
}

/// The folder itself, or the runs in it if it is an --output-root. Folders of `merge` and `report`
/// have a result and no journal, and are no runs.
std::vector<std::string> runs_in(const std::filesystem::path& folder) {
  std::error_code ignored;
  const auto has = [&](const std::filesystem::path& place, const char* name) {
    return std::filesystem::exists(place / name, ignored);
  };
  std::vector<std::string> runs;
  if (!has(folder, journal_name)) {
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
      if (has(entry, journal_name) || (has(entry, "ranks") && !has(entry, "result.json")))
        runs.push_back(entry.path());
    }
  }
  std::sort(runs.begin(), runs.end());
  return runs.empty() ? std::vector{folder.string()} : runs;
}

int report(const Options& given) {
  Options options = given;
  options.operands.clear();
  std::set<std::filesystem::path> seen;
  for (const std::string& folder : given.operands) {
    for (std::string& run : runs_in(folder)) {
      std::error_code missing;
      const auto place = std::filesystem::canonical(run, missing);
      if (missing || seen.insert(place).second) options.operands.push_back(std::move(run));
    }
  }
  const bool one_run = given.operands.size() == 1 && options.operands == given.operands;
  return one_run ? report_one(options) : report_several(options);
}

}  // namespace

const Subcommand report_subcommand = {
    "report",
    "Rebuild the reports of a run from its journal, or give one verdict over several runs",
    "DIR...",
    "One run's reports go to its own folder, unless --output names another.\n"
    "It exits as the run would, or 1 if the run was cut short.\n"
    "An --output-root stands for all the runs in it.\n\n"
    "Example:\n"
    "  MUSTER_FLAGS=\"--output-root $PWD/runs\" ctest -j 8; muster report runs -o verdict",
    output_options,
    report};

}  // namespace muster
