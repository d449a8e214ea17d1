#include "harness/gate/baseline.hpp"

#include <algorithm>
#include <set>

#include "core/text/phrases.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

bool agree(const std::string& a, const std::string& b) { return a.empty() || b.empty() || a == b; }

}  // namespace

bool BaselineKey::is_same_test(const BaselineKey& other) const {
  return test == other.test && agree(binary, other.binary);
}

bool BaselineKey::is_same_machine(const BaselineKey& other) const {
  return gpu == other.gpu && agree(processor, other.processor);
}

bool BaselineKey::fits(const BaselineKey& other) const {
  return is_same_test(other) && is_same_machine(other) && world_size == other.world_size &&
         shared == other.shared;
}

std::string BaselineKey::hardware() const {
  return counted(world_size, "rank") +
         (gpu.empty() ? " without a GPU" : (shared ? " sharing " : " on ") + gpu) +
         (processor.empty() ? "" : " (" + processor + ")");
}

std::string BaselineKey::describe() const {
  return test + (binary.empty() ? "" : " of " + binary) + ", at " + hardware();
}

std::vector<const Baseline::value_type*> entries_of_test(const Baseline& baseline,
                                                         const BaselineKey& key) {
  std::vector<const Baseline::value_type*> entries;
  for (auto entry = baseline.lower_bound({key.test});
       entry != baseline.end() && entry->first.test == key.test; ++entry) {
    if (entry->first.is_same_test(key)) entries.push_back(&*entry);
  }
  return entries;
}

Timings timings_for(const Baseline& baseline, const BaselineKey& key) {
  Timings timings;
  for (const auto* entry : entries_of_test(baseline, key)) {
    if (!entry->first.fits(key)) continue;
    for (const auto& [name, timing] : entry->second) timings[name] = timing;
  }
  return timings;
}

std::string model_of(const std::vector<Gpu>& gpus) {
  std::set<std::string> models;
  for (const Gpu& gpu : gpus) models.insert(gpu.name.empty() ? "an unknown GPU" : gpu.name);
  return join({models.begin(), models.end()}, " + ");
}

std::string processors_of(const Machine& machine, const std::vector<NodeShare>& nodes) {
  if (machine.nodes.empty()) return machine.processor;
  std::set<std::string> models;
  for (int node = 0; node < std::ssize(machine.nodes); ++node) {
    const auto is_it = [node](const NodeShare& share) { return share.node == node; };
    if (nodes.empty() || std::any_of(nodes.begin(), nodes.end(), is_it))
      models.insert(machine.nodes[node].processor);
  }
  return join({models.begin(), models.end()}, " + ");
}

void add_axes(const Report& report, AxesOfTests& axes) {
  for (const CaseResult& result : report.cases) {
    if (result.info.axes.empty()) continue;
    axes.try_emplace({printable_line(result.info.id.binary, std::string::npos),
                      printable_line(result.info.id.name, std::string::npos)},
                     result.info.axes);
  }
}

bool is_left_out(const AxesOfTests& axes, const BaselineKey& key,
                 const Timings::value_type& entry) {
  const auto found = axes.find({key.binary, key.test});
  return found != axes.end() && is_left_out(found->second, entry.first, entry.second.is_undeclared);
}

void add_measurements(const Report& report, Baseline& baseline) {
  const Machine machine = report.manifest.machine.value_or(Machine{});
  for (const CaseResult& result : report.cases) {
    const CaseId& id = result.info.id;
    const std::string test = printable_line(id.name, std::string::npos);
    const std::string binary = printable_line(id.binary, std::string::npos);
    if (result.measurements().empty() && result.outcome != Outcome::skipped) {
      baseline[{test, id.world_size, model_of(machine.gpus),
                !machine.gpus.empty() && id.world_size > std::ssize(machine.gpus), binary,
                processors_of(machine)}];
    }
    for (const MeasurementRecord& record : result.measurements()) {
      // Every test that ran has an entry that names the processor, though it may stay empty.
      baseline[{test, id.world_size, record.gpu, record.shared, binary, processors_of(machine)}];
      Timing& timing = baseline[{test, id.world_size, record.gpu, record.shared, binary,
                                 record.processor}][record.name];
      timing.medians.insert(timing.medians.end(), record.process_medians.begin(),
                            record.process_medians.end());
      if (record.process_medians.empty()) timing.medians.push_back(record.median);
      timing.tolerance = record.tolerance;
      timing.is_undeclared = !is_declared_point(result.info.axes, record.name);
    }
  }
}

}  // namespace muster
