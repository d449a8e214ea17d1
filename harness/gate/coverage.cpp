#include "harness/gate/coverage.hpp"

#include <algorithm>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

bool has_suite_of(const GatedBinary& binary, const std::string& test) {
  const std::string suite = test.substr(0, test.find('.')) + ".";
  const auto next = binary.tests.lower_bound(suite);
  return next != binary.tests.end() && next->starts_with(suite);
}

bool was_compared(const MeasurementRecord& record) {
  return record.standing && record.standing->kind != Standing::Kind::no_baseline;
}

}  // namespace

bool Coverage::is_for_this_machine(const BaselineKey& key) const {
  const std::string processors = processors_of(machine_);
  const auto is_on = [&](const std::vector<Gpu>& gpus) {
    return key.is_same_machine({.gpu = model_of(gpus), .processor = processors});
  };
  return is_on(machine_.gpus) || std::any_of(machine_.gpus.begin(), machine_.gpus.end(),
                                             [&](const Gpu& gpu) { return is_on({gpu}); });
}

const GatedBinary* Coverage::owner_of(const BaselineKey& key) const {
  const auto owner = std::find_if(binaries_.begin(), binaries_.end(), [&](const GatedBinary& one) {
    // A format 1 entry names no binary, so it is taken to belong to one that has its suite.
    return (key.binary.empty() ? has_suite_of(one, key.test) : key.binary == one.name) &&
           one.is_wanted(key.test);
  });
  return owner != binaries_.end() && is_for_this_machine(key) ? &*owner : nullptr;
}

bool Coverage::exists(const BaselineKey& key) const {
  return std::any_of(binaries_.begin(), binaries_.end(), [&](const GatedBinary& one) {
    return (key.binary.empty() || key.binary == one.name) && one.tests.contains(key.test);
  });
}

Checklist Coverage::entries() const {
  Checklist checklist;
  for (const auto& [key, timings] : baseline_) {
    const GatedBinary* owner = owner_of(key);
    if (owner == nullptr) continue;
    const std::string subject = "baseline of " + key.describe();
    checklist.expect(
        subject,
        owner->name + " has no test " + key.test + ", so nothing gates what it measured. " +
            (key.binary.empty()
                 ? "Delete the entry or, if it is another binary's, save the baseline with that one"
                 : "If that is meant, save the baseline again"));
    if (exists(key)) checklist.found(subject);
  }
  return checklist;
}

std::vector<BaselineKey> Coverage::stale_entries() const {
  std::vector<BaselineKey> stale;
  for (const auto& [key, timings] : baseline_) {
    if (!key.binary.empty() && owner_of(key) != nullptr && !exists(key)) stale.push_back(key);
  }
  return stale;
}

std::string Coverage::former_name(const Report& report, const GatedBinary& binary) const {
  const auto is_in_run = [&](const std::string& name) {
    return std::any_of(binaries_.begin(), binaries_.end(),
                       [&](const GatedBinary& one) { return one.name == name; });
  };
  if (std::any_of(baseline_.begin(), baseline_.end(),
                  [&](const auto& entry) { return entry.first.binary == binary.name; }))
    return {};
  for (const CaseResult& result : report.cases) {
    if (result.info.id.binary != binary.name || result.measurements().empty()) continue;
    for (const auto* entry : entries_of_test(baseline_, {result.info.id.name})) {
      if (!is_in_run(entry->first.binary)) return entry->first.binary;
    }
  }
  return {};
}

std::vector<Gap> Coverage::idle_gates(const Report& report, bool is_part) const {
  bool measured = false;
  bool compared =
      is_part && std::any_of(baseline_.begin(), baseline_.end(),
                             [&](const auto& entry) { return owner_of(entry.first) != nullptr; });
  for (const CaseResult& result : report.cases) {
    const std::vector<MeasurementRecord>& records = result.measurements();
    measured = measured || !records.empty();
    compared = compared || std::any_of(records.begin(), records.end(), was_compared);
  }
  std::vector<Gap> gaps;
  for (const GatedBinary& binary : binaries_) {
    const std::string former = former_name(report, binary);
    if (former.empty()) continue;
    gaps.push_back({"(baseline of " + binary.name + ")",
                    "the baseline has its tests only under the name " + former +
                        ", so nothing of it was compared. Add to it with --save-baseline",
                    binary.name});
  }
  if (!measured || compared || !gaps.empty()) return gaps;
  std::set<std::string> hardware;
  for (const auto& [key, timings] : baseline_) hardware.insert(key.hardware());
  return {
      {"(baseline)",
       "tests measured, but the baseline has an entry for none of them here, so nothing was "
       "compared. " +
           (hardware.empty() ? ""
                             : "It has " + join({hardware.begin(), hardware.end()}, "; ") + ". ") +
           "Add to it with --save-baseline"}};
}

}  // namespace muster
