#include "harness/cli/preparation.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/cli/ctest_resources.hpp"
#include "harness/cli/launching.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/run/output_folder.hpp"
#include "harness/topology/saved.hpp"

namespace muster {
namespace {

/// A tight --timeout is meant for tests, and a listing that takes longer is no fault.
Seconds listing_limit(const Settings& settings) {
  const Seconds limit = settings.timeout * settings.timeout_scale;
  return limit > Seconds::zero() ? std::max(limit, Seconds(10)) : limit;
}

}  // namespace

Machine whole_machine(const Options& options, Cluster* cluster) {
  const auto visible = variable("CUDA_VISIBLE_DEVICES");
  std::optional<Machine> saved;
  if (options.topology) saved = read_topology(*options.topology, visible);
  Machine machine = cluster != nullptr ? cluster->survey(saved, options.probe_timeout)
                    : saved            ? *saved
                                       : probe_machine(options.probe_timeout);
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

Plan plan_for(const Options& options, const Survey& found, const Machine& machine) {
  std::optional<int> ranks = options.ranks;
  // ctest allots only the GPUs that the entry's tests use, which may be fewer than --ranks.
  if (ranks > std::ssize(machine.gpus) && options.entry_ranks &&
      variable("CTEST_RESOURCE_GROUP_COUNT"))
    ranks = std::min(*ranks, *options.entry_ranks);
  return make_plan(found.binaries, found.selected.tests, machine, ranks, options.share_gpus,
                   options.settings.debugged_rank ? 1 : options.settings.jobs);
}

Survey survey(const Options& options, const std::vector<std::string>& paths) {
  const auto file_name = [](const std::string& path) {
    return std::filesystem::path(path).filename().string();
  };
  Survey found{.selection = options.selection};
  for (const std::string& path : paths) {
    if (std::count(paths.begin(), paths.end(), path) > 1)
      throw UsageError(path + " is given twice");
    const auto namesakes = std::count_if(paths.begin(), paths.end(), [&](const std::string& other) {
      return file_name(other) == file_name(path);
    });
    Listing listing =
        list_binary(path, options.arguments, options.settings.variables,
                    options.googletest.filter.has_value(), listing_limit(options.settings));
    found.binaries.push_back({path, namesakes > 1 ? path : file_name(path), std::move(listing)});
  }
  found.selection.filter = options.googletest.filter;
  found.selection.also_disabled = options.googletest.also_disabled;
  found.selection.shard_index = options.googletest.shard_index;
  found.selection.shard_count = options.googletest.shard_count;
  found.selected = select_tests(found.binaries, found.selection);
  return found;
}

void survey_in_world(const Options& options, const Machine& machine, Cluster* cluster,
                     Survey& found) {
  const auto is_plain = [](const Binary& binary) {
    return binary.listing.kind == ProgramKind::plain;
  };
  if (std::none_of(found.binaries.begin(), found.binaries.end(), is_plain)) return;
  // All tests of plain binaries have the same needs, so any one shows where they will run.
  Survey sample{.binaries = {{"", "", {.tests = {{"Any", "test"}}}}}};
  sample.selected = select_tests(sample.binaries, {.needs = found.selection.needs});
  const Plan plan = plan_for(options, sample, machine);
  if (plan.groups.empty()) return;
  const PlannedCase& largest = plan.cases[plan.groups.back().front()];
  Seating seating{.world_size = largest.placement.world_size, .gpus = gpus_of(largest, machine)};
  Environment variables = options.settings.variables;
  for (const auto& [name, value] : largest.needs.env) variables[name] = value;
  for (Binary& binary : found.binaries) {
    if (!is_plain(binary) || seating.world_size == 1) continue;
    seating.master_port = free_port();
    const Seconds limit = listing_limit(options.settings);
    auto listing = cluster != nullptr
                       ? list_in_cluster(*cluster, options, binary.path, largest.placement,
                                         {{}, variables, seating, limit})
                       : list_in_world(binary.path, options.arguments, variables,
                                       options.googletest.filter.has_value(), seating, limit);
    if (listing) binary.listing = std::move(*listing);
  }
  found.selected = select_tests(found.binaries, found.selection);
}

Manifest basic_manifest(const Options& options) {
  std::error_code ignored;
  return {.muster_version = MUSTER_VERSION,
          .command = options.command,
          .directory = std::filesystem::current_path(ignored),
          .commit = current_commit(),
          .host = host_name(),
          .started = utc_now("%Y-%m-%dT%H:%M:%SZ")};
}

Ledger replay(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / journal_name;
  std::ifstream lines(path);
  if (!lines) throw UsageError("cannot read " + path.string() + ": " + last_error());
  Ledger ledger;
  read_journal(lines, path, [&](Record record) { ledger.apply(std::move(record)); });
  return ledger;
}

void print(const std::string& text) {
  if (!write_all(STDOUT_FILENO, text) && errno != EPIPE)
    throw MachineError("cannot write the output: " + last_error());
}

}  // namespace muster
