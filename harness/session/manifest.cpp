
#include <algorithm>

#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/session/preparation.hpp"

namespace muster {
namespace {

/// Shards add up only if they divide the same tests, and run them in the same way.
Shard shard_of(const Options& options, const SelectedTests& selected) {
  std::vector<std::string> parts = selected.in_all_shards;
  parts.insert(parts.end(), {options.entry, std::to_string(options.ranks.value_or(0))});
  if (options.kind) parts.push_back(std::filesystem::path(options.operands[0]).filename());
  parts.insert(parts.end(), options.arguments.begin(), options.arguments.end());
  for (const Need& need : options.selection.needs) parts.push_back(need.name + "=" + need.value);
  Environment variables = options.settings.variables;
  const GoogleTestFlags& flags = options.googletest;
  for (const auto& [name, value] : selection_variables(flags.shard_index, flags.shard_count))
    variables.erase(name);
  for (const auto& [name, value] : variables) parts.push_back((name + "=").append(value));
  return {options.googletest.shard_index, options.googletest.shard_count,
          digest(shell_join(parts))};
}

}  // namespace

Manifest basic_manifest(const Options& options) {
  std::error_code ignored;
  return {.muster_version = MUSTER_VERSION,
          .command = options.command,
          .directory = std::filesystem::current_path(ignored),
          .commit = current_commit(),
          .host = host_name(),
          .started = utc_now("%Y-%m-%dT%H:%M:%SZ")};
}

Manifest manifest_of(const Options& options, const Work& work, const Settings& settings,
                     const SelectedTests& selected) {
  Manifest manifest = basic_manifest(options);
  if (options.googletest.shard_count > 1) manifest.shard = shard_of(options, selected);
  manifest.ranks = work.plan.ranks;
  manifest.shared_gpus =
      std::any_of(work.plan.cases.begin(), work.plan.cases.end(), [](const PlannedCase& one) {
        return !one.placement.gpus.empty() &&
               static_cast<int>(one.placement.gpus.size()) < one.placement.world_size;
      });
  if (options.launcher.chosen()) manifest.launcher = *options.launcher.name;
  manifest.seed = settings.seed;
  manifest.shuffle_seed = settings.shuffle_seed;
  if (work.plan.ranks > 0) manifest.machine = work.machine;
  for (const Binary& binary : work.binaries) {
    for (const auto& version : binary.listing.versions) {
      if (std::count(manifest.versions.begin(), manifest.versions.end(), version) == 0)
        manifest.versions.push_back(version);
    }
  }
  return manifest;
}

}  // namespace muster
