#include "harness/gate/gate.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/stats/regression.hpp"
#include "core/text/phrases.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using Records = std::vector<MeasurementRecord>;

/// For each measurement of the first process: the middle process's record, with all their medians.
Records pooled(const std::vector<Records>& processes) {
  Records records;
  for (const MeasurementRecord& first : processes.front()) {
    Records namesakes;
    for (const Records& process : processes) {
      const auto found = std::find_if(process.begin(), process.end(),
                                      [&](const auto& one) { return one.name == first.name; });
      if (found != process.end()) namesakes.push_back(*found);
    }
    records.push_back(middle_of(std::move(namesakes)));
  }
  return records;
}

std::string in_quotes(const std::string& name) { return "\"" + name + "\""; }

/// The hardware of the entries that the baseline has for this measurement, none of which fits. If
/// it has no entry at all for the test as it ran, those of its other measurements count too.
std::string other_hardware(const Baseline& baseline, const BaselineKey& where,
                           const std::string& measurement, bool has_entry_here) {
  std::set<std::string> hardware;
  for (const auto* entry : entries_of_test(baseline, where)) {
    if (!has_entry_here || entry->second.contains(measurement))
      hardware.insert(entry->first.hardware());
  }
  return join({hardware.begin(), hardware.end()}, "; ");
}

std::vector<SpeedFault> faults_in(const Records& records, const Timings& timings,
                                  const BaselineKey& where, const GateSettings& settings) {
  std::vector<SpeedFault> faults;
  for (const MeasurementRecord& record : records) {
    if (!record.standing || record.standing->kind != Standing::Kind::slower) continue;
    faults.push_back({in_quotes(record.name) + " is " + describe(*record.standing) + ", over " +
                          std::to_string(record.process_medians.size()) + " fresh processes" +
                          (record.shared ? " on a shared GPU" : ""),
                      record.straggler});
  }
  for (const MeasurementRecord& record : records) {
    if (!settings.baseline || timings.contains(record.name) || settings.is_being_renewed) continue;
    const std::string others =
        other_hardware(*settings.baseline, where, record.name, !timings.empty());
    if (others.empty()) continue;
    faults.push_back({in_quotes(record.name) + " was not compared: the baseline has nothing for " +
                      where.hardware() + ", only for " + others +
                      ". Add to it with --save-baseline"});
  }
  return faults;
}

void add_unmeasured(const Records& records, const Timings& timings,
                    std::vector<SpeedFault>& faults) {
  for (const auto& entry : timings) {
    const auto is_it = [&](const MeasurementRecord& record) { return record.name == entry.first; };
    if (std::any_of(records.begin(), records.end(), is_it)) continue;
    faults.push_back(
        {"the baseline has " + in_quotes(entry.first) +
         ", which the test no longer measures. If that is meant, save the baseline again"});
  }
}

}  // namespace

void label(MeasurementRecord& record, const BaselineKey& where) {
  record.name = printable_line(record.name, std::string::npos);
  record.gpu = where.gpu;
  if (record.mode == "host") record.processor = where.processor;
  record.shared = where.shared;
  if (record.process_medians.empty()) record.process_medians = {record.median};
  if (where.shared) record.peak_bytes_per_second = record.peak_flops_per_second = 0;
}

MeasurementRecord middle_of(Records records) {
  std::vector<double> medians;
  for (const MeasurementRecord& record : records) medians.push_back(record.median);
  std::sort(records.begin(), records.end(),
            [](const auto& a, const auto& b) { return a.median < b.median; });
  MeasurementRecord middle = std::move(records[records.size() / 2]);
  middle.process_medians = std::move(medians);
  return middle;
}

std::string describe(const Standing& standing) {
  return percent_text(std::abs(standing.change)) + (standing.change > 0 ? " slower" : " faster") +
         " than its baseline: " + time_text(standing.baseline * (1 + standing.change)) +
         " against " + time_text(standing.baseline) + " (" + percent_text(standing.allowed) +
         " allowed)";
}

std::optional<SpeedFindings> Gate::check(std::size_t case_index, BaselineKey where, Outcome outcome,
                                         Records records) {
  if (records.empty() && !settings_.baseline && taken_.empty()) return SpeedFindings{};
  // Names are spelt as in a baseline file, so that they match its entries.
  where.test = printable_line(where.test, std::string::npos);
  where.binary = printable_line(where.binary, std::string::npos);
  for (MeasurementRecord& record : records) label(record, where);
  std::vector<Records> processes = std::move(taken_[case_index]);
  taken_.erase(case_index);
  const bool skipped_late = outcome == Outcome::skipped && !(records.empty() && processes.empty());
  if (outcome != Outcome::passed && !skipped_late) return SpeedFindings{std::move(records)};
  processes.push_back(records);
  records = pooled(processes);

  const Timings timings = settings_.baseline ? timings_for(*settings_.baseline, where) : Timings();
  bool again = !records.empty() && std::ssize(processes) < settings_.processes;
  for (MeasurementRecord& record : records) {
    if (settings_.baseline) record.standing.emplace();
    const auto timing = timings.find(record.name);
    if (timing == timings.end()) continue;
    const double tolerance = record.tolerance.value_or(settings_.tolerance) / 100;
    record.standing = stats::stand(timing->second.medians, record.process_medians, tolerance);
    again = again ||
            (record.standing->change > tolerance && processes.size() < processes_for_a_suspect);
  }
  if (again) {
    taken_[case_index] = std::move(processes);
    return std::nullopt;
  }
  std::vector<SpeedFault> faults = faults_in(records, timings, where, settings_);
  if (!skipped_late) add_unmeasured(records, timings, faults);
  return SpeedFindings{std::move(records), std::move(faults)};
}

}  // namespace muster
