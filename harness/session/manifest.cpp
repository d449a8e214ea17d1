#include <algorithm>
#include <chrono>

#include "core/os/process.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/session/suites.hpp"

namespace muster {
namespace {

/// All that decides what a test does, apart from its seed and world size.
std::string series_of(const Options& options, const std::string& directory) {
  const GoogleTestFlags& flags = options.googletest;
  std::vector<std::string> parts = {
      directory, options.entry, options.config.value_or(""), options.preset.value_or(""),
      std::to_string(flags.shard_index) + " of " + std::to_string(flags.shard_count)};
  std::vector<std::string> rerun_options = options.settings.rerun_options;
  std::erase(rerun_options, "--share-gpus");
  // Each case names its suite of muster.toml, so a run of some suites continues a run of all.
  const bool names_suites = options.command.size() > 1 && options.command[1] == "test";
  for (const auto& words : {names_suites ? std::vector<std::string>() : options.operands,
                            options.arguments, rerun_options, flags.for_ranks})
    parts.push_back(shell_join(words));
  // What one variation fails, a run without that variation must not clear.
  if (const shake::Settings& shaking = options.settings.shake; shaking.is_on) {
    for (const shake::Kind kind : shaking.kinds) parts.push_back(shake::token_of({kind}));
    parts.push_back(shaking.spends_budget ? std::to_string(shaking.budget) : "");
    parts.push_back(shaking.replay ? shake::token_of(*shaking.replay) : "");
  }
  return digest(shell_join(parts));
}

bool shares_gpus(const PlannedCase& one) {
  return !one.placement.gpus.empty() && std::ssize(one.placement.gpus) < one.placement.world_size;
}

}  // namespace

Manifest basic_manifest(const Options& options) {
  std::error_code ignored;
  const std::string directory = options.directory.empty()
                                    ? std::filesystem::current_path(ignored).string()
                                    : options.directory;
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  const Commit commit = current_commit();
  return {.muster_version = MUSTER_VERSION,
          .command = options.command,
          .directory = directory,
          .commit = commit.hash,
          .host = host_name(),
          .started = utc_now("%Y-%m-%dT%H:%M:%SZ"),
          .entry = options.entry,
          .series = series_of(options, directory),
          .started_nanoseconds = now.count(),
          .committed = commit.time};
}

void PlannedRun::complete_manifest() {
  manifest.seed = whole.seed;
  std::set<std::string> launchers;
  for (const Suite& suite : suites) {
    const Work& work = suite.work;
    manifest.ranks = std::max(manifest.ranks, work.plan.ranks);
    manifest.shared_gpus = manifest.shared_gpus ||
                           std::any_of(work.plan.cases.begin(), work.plan.cases.end(), shares_gpus);
    manifest.against = suite.options.against.value_or(manifest.against);
    const LauncherOptions& launcher = suite.options.launcher;
    launchers.insert(launcher.chosen() ? *launcher.name : "");
    if (!manifest.shuffle_seed) manifest.shuffle_seed = suite.settings.shuffle_seed;
    if (work.plan.ranks > 0 &&
        (!manifest.machine ||
         work.machine.nodes.size() > std::max<std::size_t>(1, manifest.machine->nodes.size())))
      manifest.machine = work.machine;
    for (const Binary& binary : work.binaries) {
      if (suite.options.against || suite.options.baseline) manifest.gated.push_back(binary.name);
      for (const auto& version : binary.listing.versions) {
        if (std::count(manifest.versions.begin(), manifest.versions.end(), version) == 0)
          manifest.versions.push_back(version);
      }
    }
  }
  if (launchers.size() == 1) manifest.launcher = *launchers.begin();
}

}  // namespace muster
