#include "harness/cli/baselines.hpp"

#include "core/model/merge.hpp"
#include "core/text/phrases.hpp"
#include "harness/gate/save.hpp"

namespace muster {

GateSettings gate_settings(const Options& options, const Work& work) {
  GateSettings gate = options.settings.gate;
  if (options.save_baseline) {
    baseline_to_extend(*options.save_baseline);
    gate.processes = options.baseline_processes;
  }
  if (!options.baseline) return gate;
  gate.baseline = read_baseline(*options.baseline);
  std::vector<Circumstance> planned;
  for (const PlannedCase& one : work.plan.cases) {
    if (!one.placement.skip) planned.push_back(circumstance_of(one, work.machine));
  }
  check_applies(*gate.baseline, *options.baseline, work.machine, planned);
  return gate;
}

void save_baseline_if_asked(const Options& options, const Ledger& ledger, Console& console) {
  if (!options.save_baseline) return;
  const std::string& path = *options.save_baseline;
  Report report = merge(ledger.rank_reports(), ledger.opened().policy);
  if (report.verdict == Verdict::failed)
    return console.notice(path + " is not saved, since the run failed");
  report.manifest = ledger.opened().manifest;
  const Baseline measured = baseline_of(report);
  const Baseline before = baseline_to_extend(path);
  long long count = 0;
  bool drops_some = false;
  for (const auto& [where, timings] : measured) {
    count += std::ssize(timings);
    drops_some = drops_some || before.contains(where);
  }
  if (count == 0 && !drops_some)
    return console.notice(path + " is not saved, since no test measured anything");
  save_baseline(path, measured);
  console.notice("saved " + counted(count, "measurement") + " to " + path);
}

}  // namespace muster
