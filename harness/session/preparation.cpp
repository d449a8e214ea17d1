#include "harness/session/preparation.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/cluster/cluster.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/session/ctest/resources.hpp"
#include "harness/topology/saved.hpp"

namespace muster {
namespace {

/// It is probed once, however many suites ask.
const Machine& this_machine(Seconds limit) {
  static const Machine probed = probe_machine(limit);
  return probed;
}

}  // namespace

Machine whole_machine(const Options& options, Cluster* cluster) {
  const auto visible = variable("CUDA_VISIBLE_DEVICES");
  std::optional<Machine> saved;
  if (options.topology) saved = read_topology(*options.topology, visible);
  Machine machine = cluster != nullptr ? cluster->survey(saved, options.probe_timeout)
                    : saved            ? *saved
                                       : this_machine(options.probe_timeout);
  if (cluster == nullptr) machine.processor = processor_model();
  if (const auto found = static_cast<int>(machine.gpus.size()); found < options.require_gpus) {
    throw MachineError("--require-gpus " + std::to_string(options.require_gpus) + ", but found " +
                       counted(found, "GPU") +
                       (visible ? " with CUDA_VISIBLE_DEVICES=" + shell_quote(*visible) : ""));
  }
  return machine;
}

Machine find_machine(const Options& options, Cluster* cluster) {
  Machine machine = whole_machine(options, cluster);
  if (cluster == nullptr) return allotted_part(std::move(machine));
  // ctest allots only the GPUs of its own machine.
  if (!cluster->is_only_here()) return machine;
  return cluster_of({machine.nodes.front().name}, {allotted_part(nodes_of(machine).front())});
}

Plan plan_for(const Options& options, const Survey& found, const Machine& machine, int jobs) {
  std::optional<int> ranks = options.ranks;
  // ctest allots only the GPUs that the entry's tests use, which may be fewer than --ranks.
  if (ranks > std::ssize(machine.gpus) && options.entry_ranks &&
      variable("CTEST_RESOURCE_GROUP_COUNT"))
    ranks = std::min(*ranks, *options.entry_ranks);
  return make_plan(found.binaries, found.selected.tests, machine, ranks, options.share_gpus, jobs);
}

Quarantine quarantine_of(const Options& options) {
  return options.quarantine ? read_quarantine(*options.quarantine) : Quarantine();
}

void print(const std::string& text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE)
    throw MachineError("cannot write the output: " + last_error());
}

}  // namespace muster
