#include "harness/gate/paired_gate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text/phrases.hpp"
#include "harness/gate/traced_work.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using Old = PairEvidence::Old;
using Names = std::set<std::string>;

constexpr const char* way_out =
    "If that is meant, leave the test out of this run, or list it in --quarantine";

std::string quoted_names(const Names& names) {
  std::vector<std::string> parts;
  for (const std::string& name : names) parts.push_back("\"" + printable_line(name) + "\"");
  return join(parts, ", ");
}

Names names_of(const std::vector<MeasurementRecord>& records) {
  Names names;
  for (const MeasurementRecord& record : records) names.insert(record.name);
  return names;
}

/// One that it began and did not end counts too, unless the test passed without it.
Names old_names_in(const PairEvidence& evidence) {
  Names names = names_of(evidence.result.measurements());
  if (evidence.result.outcome != Outcome::passed)
    names.insert(evidence.old_names.begin(), evidence.old_names.end());
  return names;
}

/// What a test measured before it skipped is compared too.
bool is_comparable(Outcome outcome, const std::vector<MeasurementRecord>& records) {
  return outcome == Outcome::passed || (outcome == Outcome::skipped && !records.empty());
}

std::string old_outcome_text(const CaseResult& result) {
  const std::string message = case_message(result);
  return "the old build's outcome was \"" + in_words(result.outcome) + "\"" +
         (message.empty() ? "" : ":\n  " + hanging(message, "  "));
}

std::vector<SpeedFault> dropped(Names old_names, const Names& names) {
  std::erase_if(old_names, [&](const std::string& name) { return names.contains(name); });
  if (old_names.empty()) return {};
  return {{"the old build measures " + quoted_names(old_names) + ", and this one does not. " +
           way_out}};
}

/// For a case in which no times can be compared.
std::vector<SpeedFault> faults_without_times(bool has_times, const Names& names,
                                             const PairEvidence& evidence) {
  std::vector<SpeedFault> faults = dropped(old_names_in(evidence), names);
  if (evidence.old == Old::lacks_test || !has_times) return faults;
  const std::string why =
      evidence.old == Old::ran ? old_outcome_text(evidence.result) : evidence.obstacle;
  if (!names.empty()) {
    faults.push_back({quoted_names(names) + " could not be compared, since " + why});
  } else if (evidence.old == Old::ran && evidence.result.outcome == Outcome::not_run) {
    faults.push_back({"what the old build measures here is unknown, since " + why});
  }
  return faults;
}

/// The share of the old build's work that a measurement states, up to 1. It is 0 if it no longer
/// says. The same flops with fewer bytes are no smaller problem.
double share_of_old_work(const MeasurementRecord& ours,
                         const std::vector<MeasurementRecord>& old_records) {
  for (const MeasurementRecord& old : old_records) {
    if (old.name != ours.name || (old.flops == 0 && old.bytes == 0)) continue;
    if (ours.flops > 0 && old.flops > 0) return std::min(1.0, ours.flops / old.flops);
    return old.bytes > 0 ? std::min(1.0, ours.bytes / old.bytes) : 0;
  }
  return 1;
}

}  // namespace

bool PairedGate::Measured::is_open() const {
  return is_shared && (!standing || (standing->uncertain && pairs.size() < most_pairs));
}

std::optional<std::size_t> PairedGate::pairs_of(std::size_t case_index,
                                                const std::string& name) const {
  if (!has_seen(case_index)) return 0;
  if (cases_.at(case_index).is_judged) return std::nullopt;
  for (const Measured& measured : cases_.at(case_index).measurements) {
    if (measured.first.name == name && measured.is_open()) return measured.pairs.size();
  }
  return std::nullopt;
}

bool PairedGate::Measured::is_slower_on_gpu() const {
  return standing && standing->kind == Standing::Kind::slower && first.mode != "host";
}

bool PairedGate::is_traced(std::size_t case_index, const std::string& name) const {
  if (!has_seen(case_index) || !cases_.at(case_index).is_judged) return false;
  const std::vector<Measured>& all = cases_.at(case_index).measurements;
  return std::any_of(all.begin(), all.end(), [&](const Measured& measured) {
    return measured.first.name == name && measured.is_slower_on_gpu();
  });
}

SpeedFindings PairedGate::conclude(std::size_t case_index, const BaselineKey& where,
                                   SpeedFindings findings) {
  cases_.erase(case_index);
  for (MeasurementRecord& record : findings.measurements) {
    label(record, where);
    record.peak_memory = 0;  // the GPU's used memory includes the old build's
  }
  return findings;
}

std::optional<SpeedFindings> PairedGate::abandon(std::size_t case_index, const BaselineKey& where) {
  const auto one = cases_.extract(case_index);
  if (!one || !one.mapped().is_judged) return std::nullopt;
  return conclude(case_index, where, findings_of(one.mapped(), {}));
}

std::optional<SpeedFindings> PairedGate::check(std::size_t case_index, const BaselineKey& where,
                                               Outcome outcome,
                                               std::vector<MeasurementRecord> records,
                                               const PairEvidence& evidence) {
  if (has_seen(case_index) && cases_.at(case_index).is_judged)
    return conclude(case_index, where, findings_of(cases_.at(case_index), evidence));
  if (evidence.old == Old::unfinished) return std::nullopt;
  const Names names = names_of(records);
  const auto conclude_without_times = [&](std::vector<SpeedFault> faults) {
    for (MeasurementRecord& record : records) record.standing.emplace();
    return conclude(case_index, where, {std::move(records), std::move(faults)});
  };
  const bool has_times = is_comparable(outcome, records);
  if (evidence.old != Old::ran || !has_times ||
      !is_comparable(evidence.result.outcome, evidence.result.measurements())) {
    std::vector<SpeedFault> faults = faults_without_times(has_times, names, evidence);
    if (faults.empty() && has_seen(case_index))
      faults.push_back({"nothing was compared, since the test measured only in some processes"});
    return conclude_without_times(std::move(faults));
  }

  const Names old_names = old_names_in(evidence);
  const auto [entry, is_first] = cases_.try_emplace(case_index);
  Case& one = entry->second;
  if (is_first) {
    one.old_names = old_names;
    for (const MeasurementRecord& record : records)
      one.measurements.push_back({record, old_names.contains(record.name),
                                  share_of_old_work(record, evidence.result.measurements())});
  } else {
    ++one.later_pairs;
    one.idle_pairs += evidence.pair_compared_any ? 0 : 1;
    one.cost += evidence.cost;
  }
  Names first_names;
  for (const Measured& measured : one.measurements) first_names.insert(measured.first.name);
  if (names != first_names || old_names != one.old_names) {
    return conclude_without_times(
        {{"nothing was compared, since " + std::string(names != first_names ? "this" : "the old") +
          " build makes other measurements in each process"}});
  }
  add_pair(one, records, evidence);
  if (needs_another_pair(one)) return std::nullopt;
  // The tracer could disturb later times in its process, so it gets a pair of its own.
  one.is_judged = settings_.can_trace &&
                  std::any_of(one.measurements.begin(), one.measurements.end(),
                              [](const Measured& its) { return its.is_slower_on_gpu(); });
  if (one.is_judged) return std::nullopt;
  return conclude(case_index, where, findings_of(one, evidence));
}

void PairedGate::add_pair(Case& one, const std::vector<MeasurementRecord>& records,
                          const PairEvidence& evidence) const {
  for (Measured& measured : one.measurements) {
    const auto pair = evidence.compared.find(measured.first.name);
    if (pair == evidence.compared.end() || !measured.is_open()) continue;
    stats::PairResults& results = measured.pairs.emplace_back(pair->second);
    // A smaller problem would hide a slowdown, so the old time is scaled down to it.
    if (measured.share_of_work > 0) {
      for (stats::PairResult* result : {&results.median, &results.mean}) {
        result->change -= std::log(measured.share_of_work);
        result->old_seconds *= measured.share_of_work;
      }
    }
    measured.records.push_back(*std::find_if(records.begin(), records.end(), [&](const auto& own) {
      return own.name == measured.first.name;
    }));
    if (measured.pairs.size() < stats::fewest_pairs) continue;
    measured.standing = stats::stand_by_median_and_mean(
        measured.pairs, measured.first.tolerance.value_or(settings_.tolerance) / 100);
  }
}

bool PairedGate::needs_another_pair(const Case& one) const {
  constexpr int most_idle_pairs = 2;
  const auto count = [&](auto holds) {
    return std::count_if(one.measurements.begin(), one.measurements.end(), holds);
  };
  if (one.idle_pairs >= most_idle_pairs) return false;
  if (count([](const Measured& its) { return its.is_shared && !its.standing; }) > 0) return true;
  if (count([](const Measured& its) { return its.is_open(); }) == 0) return false;
  // The first pair and the next are taken to cost what the others did.
  const Seconds cost = one.cost / one.later_pairs * (one.later_pairs + 2);
  return cost <= settings_.budget * count([](const Measured& its) { return its.is_shared; });
}

SpeedFindings PairedGate::findings_of(const Case& one, const PairEvidence& evidence) {
  SpeedFindings findings;
  Names names;
  for (const Measured& measured : one.measurements) {
    MeasurementRecord& record = findings.measurements.emplace_back(
        measured.records.empty() ? measured.first : middle_of(measured.records));
    const Standing& standing = record.standing.emplace(measured.standing.value_or(Standing{}));
    names.insert(record.name);
    const std::string name = quoted_names({record.name});
    if (measured.is_shared && !measured.standing) {
      findings.faults.push_back(
          {name + " could not be compared, since the builds took no turns at it"});
    } else if (measured.share_of_work == 0) {
      findings.faults.push_back(
          {name +
           " no longer states the old build's flops or bytes, so its problem may be smaller. " +
           way_out});
    } else if (standing.kind == Standing::Kind::slower) {
      findings.faults.push_back({name + " is " + standing_text(standing) + ", over " +
                                     counted(std::ssize(measured.pairs), "pair") + " of processes",
                                 record.straggler});
      if (measured.share_of_work < 1) {
        findings.faults.back().cause += ". That old time is scaled to the " +
                                        percent_text(measured.share_of_work) +
                                        " of its flops or bytes that this build states";
      }
      if (evidence.old_work.contains(record.name) && evidence.new_work.contains(record.name)) {
        findings.faults.back().cause += "; " + describe_work(evidence.old_work.at(record.name),
                                                             evidence.new_work.at(record.name));
      }
    }
  }
  for (SpeedFault& fault : dropped(one.old_names, names))
    findings.faults.push_back(std::move(fault));
  return findings;
}

std::string fault_of_old_test(const PairEvidence& evidence) {
  if (const Names names = old_names_in(evidence); !names.empty()) {
    return "the old build measures " + quoted_names(names) + " in this test at " +
           counted(std::ssize(evidence.result.ranks), "rank") +
           ", a run that this build has dropped. " + way_out;
  }
  if (!is_bad(evidence.result.outcome)) return {};
  return "only the old build runs this test, and what it measures is unknown, since " +
         old_outcome_text(evidence.result) + "\n" + way_out;
}

}  // namespace muster
