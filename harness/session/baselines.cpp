#include "harness/session/baselines.hpp"

#include <algorithm>

#include "core/model/verdict.hpp"
#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"
#include "harness/gate/baseline_file.hpp"
#include "harness/gate/coverage.hpp"
#include "harness/gate/save.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

/// With their names as a baseline spells them.
std::vector<GatedBinary> gated_binaries(const Work& work) {
  std::vector<GatedBinary> binaries;
  for (const Binary& binary : work.binaries) {
    if (binary.fault || !traits_of(binary.listing.kind).is_linked) continue;
    const Filter filter(work.selection.filter.value_or(binary.listing.default_filter));
    GatedBinary& gated = binaries.emplace_back();
    gated.name = printable_line(binary.name, std::string::npos);
    gated.is_wanted = [filter, &binary](const std::string& test) {
      return filter.matches(test) && binary.listing.would_hold(test);
    };
    for (const ListedTest& test : binary.listing.tests)
      gated.tests.insert(printable_line(test.name(), std::string::npos));
  }
  return binaries;
}

/// The cases of this suite, less those whose failure has been excused.
Report share_of(const Work& work, Report report) {
  std::erase_if(report.cases, [&](const CaseResult& result) {
    const auto has_it = [&](const Binary& one) { return one.name == result.info.id.binary; };
    return is_quarantined_failure(result) ||
           std::none_of(work.binaries.begin(), work.binaries.end(), has_it);
  });
  return report;
}

/// A run that saves to its own baseline brings that up to date, so it cannot be out of date.
bool renews_baseline(const Options& options) {
  std::error_code missing;
  return options.save_baseline &&
         std::filesystem::equivalent(*options.baseline, *options.save_baseline, missing);
}

}  // namespace

GateSettings gate_settings(const Options& options) {
  GateSettings gate = options.settings.gate;
  if (options.save_baseline) {
    baseline_to_extend(*options.save_baseline);
    gate.processes = options.baseline_processes;
  }
  // Turns cancel most of the noise that a stored baseline must allow for.
  if (options.against && !options.was_given("--tolerance")) gate.tolerance = 2;
  gate.can_trace = !options.pytest;
  if (!options.baseline) return gate;
  gate.baseline = read_baseline(*options.baseline);
  gate.is_being_renewed = renews_baseline(options);
  return gate;
}

Checklist expected_of_baseline(const Work& work, const GateSettings& gate) {
  if (!gate.baseline || gate.is_being_renewed) return {};
  return Coverage(*gate.baseline, gated_binaries(work), work.machine).entries();
}

std::vector<Gap> idle_gates(const Work& work, const GateSettings& gate, const Report& report) {
  if (!gate.baseline || gate.is_being_renewed) return {};
  const bool is_part = work.selection.within != "*" || work.selection.is_part;
  return Coverage(*gate.baseline, gated_binaries(work), work.machine)
      .idle_gates(share_of(work, report), is_part);
}

void save_baseline_if_asked(const Options& options, const Work& work, const RunState& state,
                            Console& console) {
  if (!options.save_baseline) return;
  const std::string& path = *options.save_baseline;
  const Report report = state.so_far();
  if (report.verdict == Verdict::failed)
    return console.notice(path + " is not saved, since the run failed");
  const auto measured_if = [&](bool has_skipped) {
    Report part = share_of(work, report);
    std::erase_if(part.cases, [&](const CaseResult& result) {
      return (result.outcome == Outcome::skipped) != has_skipped;
    });
    Baseline found;
    add_measurements(part, found);
    return found;
  };
  const Baseline measured = measured_if(false);
  const Baseline skipped = measured_if(true);
  const Baseline before = baseline_to_extend(path);
  const auto stale = Coverage(before, gated_binaries(work), work.machine).stale_entries();
  long long count = 0;
  bool drops_some = !stale.empty();
  for (const auto& [where, timings] : measured) {
    count += std::ssize(timings);
    drops_some = drops_some || !timings_for(before, where).empty();
  }
  for (const auto& [where, timings] : skipped) count += std::ssize(timings);
  if (count == 0 && !drops_some)
    return console.notice(path + " is not saved, since no test measured anything");
  AxesOfTests axes;
  add_axes(report, axes);
  save_baseline(path, measured, stale, axes, skipped);
  for (const BaselineKey& key : stale)
    console.notice("dropped " + key.describe() + ", since that test is gone");
  console.notice("saved " + counted(count, "measurement") + " to " + path);
}

}  // namespace muster
