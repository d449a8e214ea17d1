#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/gate/baseline_file.hpp"
#include "harness/gate/comparison.hpp"
#include "harness/gate/gate.hpp"
#include "harness/results/run_folders.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/github/workflow_commands.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using Kind = Finding::Kind;

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Baseline measurements_in(const std::string& path, AxesOfTests& axes) {
  if (!is_folder(path)) return read_baseline(path);
  std::vector<Report> runs;
  for (const std::string& run : find_runs({path}, std::nullopt))
    runs.push_back(replay(run).so_far());
  std::stable_sort(runs.begin(), runs.end(), [](const Report& a, const Report& b) {
    return std::tie(a.manifest.started, a.manifest.started_nanoseconds) >
           std::tie(b.manifest.started, b.manifest.started_nanoseconds);
  });
  // An output root keeps old runs, which would outvote a test's newest.
  std::set<std::tuple<CaseId, std::string, std::string>> seen;
  Baseline measured;
  for (Report& run : runs) {
    const Machine machine = run.manifest.machine.value_or(Machine{});
    const auto key_of = [&](const CaseResult& result) {
      CaseId id = result.info.id;
      id.repeat = 0;
      return std::tuple(id, model_of(machine.gpus), processors_of(machine));
    };
    std::erase_if(run.cases,
                  [&](const CaseResult& result) { return seen.contains(key_of(result)); });
    for (const CaseResult& result : run.cases) seen.insert(key_of(result));
    add_measurements(run, measured);
    add_axes(run, axes);
  }
  return measured;
}

std::string line_of(const Finding& finding) {
  constexpr std::array labels = {"same    ", "FASTER  ", "SLOWER  ",
                                 "unsure  ", "MISSING ", "new     "};
  std::string remark = finding.kind == Kind::missing ? "is no longer measured"
                       : finding.kind == Kind::added ? "has no baseline"
                                                     : describe(finding.standing);
  if (finding.kind == Kind::unsure)
    remark += ", which one process cannot tell from noise. Measure with --save-baseline";
  const BaselineKey& key = finding.key;
  return printable_line(labels.at(static_cast<int>(finding.kind)) + key.test + "  " +
                        finding.measurement + "   " +
                        (key.binary.empty() ? "" : key.binary + ", ") + key.hardware() + "   " +
                        remark) +
         "\n";
}

}  // namespace

int compare_runs(const Options& options) {
  if (options.operands.size() != 2) throw UsageError("usage: muster compare [OPTIONS] BASE NEW");
  AxesOfTests axes;
  const Baseline base = measurements_in(options.operands[0], axes);
  axes.clear();
  const Baseline now = measurements_in(options.operands[1], axes);
  std::string text;
  int compared = 0;
  int failed = 0;
  for (const Finding& finding : compare_baselines(base, now, is_folder(options.operands[1]),
                                                  options.settings.gate.tolerance)) {
    if (finding.kind == Kind::missing &&
        is_left_out(axes, finding.key, *base.at(finding.key).find(finding.measurement))) {
      text += printable_line("left out " + finding.key.test + "  " + finding.measurement +
                             "   is at a point that the run did not sweep") +
              "\n";
      continue;
    }
    text += line_of(finding);
    compared += finding.kind == Kind::added ? 0 : 1;
    failed += finding.fails() ? 1 : 0;
  }
  if (compared == 0) {
    throw UsageError(
        options.operands[0] + " and " + options.operands[1] +
        " have no measurement in common, of one binary, test, world size and hardware");
  }
  print(without_commands(text) + counted(compared, "measurement") + " compared, " +
        std::to_string(failed) + " slower or missing\n");
  return exit_code(failed > 0 ? Verdict::failed : Verdict::passed);
}

}  // namespace muster
