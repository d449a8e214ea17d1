#include "harness/session/axes.hpp"

#include <algorithm>
#include <set>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

std::set<std::string> selected_axis_names(const Suite& suite) {
  // Each of ctest's entries gets the same options, for its part of the selection.
  Selection selection = suite.found.selection;
  if (!suite.options.entry.empty()) selection.within = "*";
  std::set<std::string> names;
  for (const SelectedTest& test : select_tests(suite.found.binaries, selection).tests) {
    if (test.disabled) continue;
    for (const Axis& axis : test.needs.axes) names.insert(axis.name);
  }
  return names;
}

/// Such a run is red for a better reason, and the axis may be among what was not listed.
bool lacks_part_of_its_listing(const Suite& suite) {
  const auto& binaries = suite.found.binaries;
  const auto& tests = suite.found.selected.tests;
  return std::any_of(binaries.begin(), binaries.end(),
                     [](const Binary& one) { return one.fault.has_value(); }) ||
         std::any_of(tests.begin(), tests.end(),
                     [](const SelectedTest& one) { return one.test.is_error; });
}

void override_axes_of(Suite& suite) {
  for (SelectedTest& selected : suite.found.selected.tests) {
    try {
      apply_overrides(suite.options.settings.axes, selected.needs.axes);
    } catch (const UsageError& error) {
      throw UsageError("--axis, for " + selected.test.name() + ": " + error.what());
    }
  }
}

std::set<std::string> take_points_left_out(const PlannedCase& one, Baseline& baseline) {
  const CaseId& id = one.info.id;
  const BaselineKey test{.test = printable_line(id.name, std::string::npos),
                         .binary = printable_line(id.binary, std::string::npos)};
  std::set<std::string> names;
  for (const auto* entry : entries_of_test(baseline, test)) {
    const BaselineKey key = entry->first;
    if (key.world_size != id.world_size) continue;
    Timings& timings = baseline.at(key);
    std::erase_if(timings, [&](const auto& timing) {
      const bool goes = is_left_out(one.needs.axes, timing.first, timing.second.is_undeclared);
      if (goes) names.insert(timing.first);
      return goes;
    });
    if (timings.empty()) baseline.erase(key);
  }
  return names;
}

}  // namespace

void override_axes(PlannedRun& run) {
  std::set<std::string> known;
  std::map<std::string, bool> is_used;
  bool is_certain = true;
  for (Suite& suite : run.suites) {
    if (suite.options.settings.axes.empty()) continue;
    within(suite, [&] { override_axes_of(suite); });
    is_certain = is_certain && !lacks_part_of_its_listing(suite);
    const std::set<std::string> names = selected_axis_names(suite);
    known.insert(names.begin(), names.end());
    for (const AxisOverride& given : suite.options.settings.axes) {
      // A rerun command reads the file again, for one test that may have no axes.
      const bool is_optional = given.is_from_file && suite.options.suite->is_narrowed;
      is_used[given.name] = is_used[given.name] || is_optional || names.contains(given.name);
    }
  }
  for (const auto& [name, used] : is_used) {
    if (used || !is_certain) continue;
    throw UsageError(
        "--axis: no selected test has an axis " + name +
        (known.empty() ? "" : ". Their axes are " + join({known.begin(), known.end()}, ", ")));
  }
}

void settle_axes(Work& work, GateSettings& gate) {
  for (PlannedCase& one : work.plan.cases) {
    one.info.axes = one.needs.axes;
    if (!gate.baseline || one.needs.axes.empty() || one.disabled || one.placement.skip) continue;
    const std::set<std::string> names = take_points_left_out(one, *gate.baseline);
    one.info.baseline_left_out.assign(names.begin(), names.end());
  }
}

void tell_of_points_left_out(const Work& work, Console& console) {
  for (const PlannedCase& one : work.plan.cases) {
    if (!one.info.baseline_left_out.empty()) console.notice(left_out_text(one.info));
  }
}

}  // namespace muster
