#include <unistd.h>

#include <algorithm>

#include "core/model/error.hpp"
#include "core/protocol/wire.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/inquiries.hpp"
#include "harness/session/ctest/discovery.hpp"
#include "harness/session/launching.hpp"
#include "harness/session/preparation.hpp"
#include "harness/session/pytest.hpp"

namespace muster {
namespace {

/// A tight --timeout is meant for tests, and a listing that takes longer is no fault.
Seconds listing_limit(const Settings& settings) {
  const Seconds limit = settings.timeout * settings.timeout_scale;
  return limit > Seconds::zero() ? std::max(limit, Seconds(10)) : limit;
}

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

/// Where a test without needs of its own runs, as all those of a plain binary do.
PlannedCase usual_case(const Options& options, const Machine& machine) {
  Survey sample{.binaries = {{"", "", {.tests = {{"Any", "test"}}}}}};
  sample.selected = select_tests(sample.binaries, {.needs = options.selection.needs});
  const Plan plan = plan_for(options, sample, machine);
  return plan.cases.at(plan.groups.empty() ? 0 : plan.groups.back().front());
}

Cluster::RemoteCommand on_usual_ranks(const Options& options, const PlannedCase& usual,
                                      const Machine& machine) {
  Cluster::RemoteCommand remote{.variables = options.settings.variables,
                                .world = {.world_size = usual.placement.world_size,
                                          .gpus = gpus_of(usual, machine),
                                          .master_port = free_port()},
                                .limit = listing_limit(options.settings)};
  for (const auto& [name, value] : usual.needs.env) remote.variables[name] = value;
  return remote;
}

std::optional<Listing> list_on_all_ranks(const Options& options, const std::string& path,
                                         const PlannedCase& usual, const Machine& machine,
                                         Cluster* cluster) {
  Cluster::RemoteCommand remote = on_usual_ranks(options, usual, machine);
  // A linked binary then answers in its own way, and gives no list here.
  remote.variables[protocol::list_variable] = std::to_string(STDERR_FILENO);
  if (cluster != nullptr) return list_in_cluster(*cluster, options, path, usual.placement, remote);
  return list_in_world(path, options.arguments, remote.variables,
                       options.googletest.filter.has_value(), remote.world, remote.limit);
}

Gap listing_fault(const Binary& binary, const Captured& ending, Seconds limit) {
  return {listing_entry, "cannot list " + binary.path + ": it " + ending.describe(limit),
          binary.name, ending.exit ? Outcome::crashed : Outcome::timed_out};
}

/// Under ctest. It also tells the selection which entries there are.
std::optional<Discovery> discovery_of(const Options& options, Survey& found) {
  if (options.entry.empty() || options.discovery.empty()) return std::nullopt;
  Discovery discovery = read_discovery(options.discovery);
  found.selection.entries.emplace(discovery.entries.begin(), discovery.entries.end());
  return discovery;
}

void list_python(const Options& options, const Machine& machine, Cluster* cluster, Survey& found) {
  PlannedCase usual = usual_case(options, machine);
  // Its tests will all be skipped, but they are still named.
  if (usual.placement.skip) usual.placement = {.world_size = 1};
  discovery_of(options, found);
  found.world_size = usual.placement.world_size;
  found.binaries.push_back(list_pytest(options, program_names(options).front(),
                                       on_usual_ranks(options, usual, machine), usual.placement,
                                       cluster));
}

void list_binaries(const Options& options, const Machine& machine, Cluster* cluster,
                   Survey& found) {
  const std::vector<std::string>& paths = options.operands;
  const PlannedCase usual = usual_case(options, machine);
  const bool has_peers = !usual.placement.skip && usual.placement.world_size > 1;
  const Seconds limit = listing_limit(options.settings);
  std::optional<Discovery> discovery = discovery_of(options, found);
  // ctest may have allotted fewer GPUs than discovery saw.
  found.world_size =
      discovery && discovery->world_size > 0 ? discovery->world_size : usual.placement.world_size;

  const std::vector<std::string> names = program_names(options);
  for (const std::string& path : paths) {
    if (std::count(paths.begin(), paths.end(), path) > 1)
      throw UsageError(path + " is given twice");
    Binary& binary = found.binaries.emplace_back(Binary{path, names[found.binaries.size()]});
    // Starting MPI is slow, so a plain binary is spared the run that would only tell its kind.
    const bool asks_ranks_first = cluster != nullptr && has_peers && looks_plain(path);
    std::optional<Listing> on_ranks;
    if (asks_ranks_first) on_ranks = list_on_all_ranks(options, path, usual, machine, cluster);
    if (on_ranks && !on_ranks->tests.empty()) {
      binary.listing = std::move(*on_ranks);
      continue;
    }
    // A stale listing hides no test: linked ranks report theirs, and plain ones are listed below.
    const bool is_known = discovery && discovery->stamp == stamp_of(path) &&
                          (traits_of(discovery->listing.kind).is_linked || has_peers);
    Listed listed =
        is_known ? Listed{std::move(discovery->listing)}
                 : list_binary(path, options.arguments, options.settings.variables,
                               options.googletest.filter.has_value(), found.world_size, limit);
    binary.listing = std::move(listed.listing);
    if (listed.failure) binary.fault = listing_fault(binary, *listed.failure, limit);
    if (traits_of(binary.listing.kind).is_linked || !has_peers) continue;
    if (!asks_ranks_first) on_ranks = list_on_all_ranks(options, path, usual, machine, cluster);
    if (on_ranks) {
      binary.listing = std::move(*on_ranks);
      binary.fault.reset();
    } else {
      found.failed_listings.push_back({listing_entry,
                                       path + " gave no list of tests on " +
                                           counted(usual.placement.world_size, "rank") +
                                           ", so tests that exist only there may not have run",
                                       binary.name});
    }
  }
}

}  // namespace

std::vector<std::string> program_names(const Options& options) {
  const std::vector<std::string>& paths = options.operands;
  if (options.kind && options.suite) return {options.suite->name};
  if (options.pytest) return {"pytest"};
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    const auto namesakes = std::count_if(paths.begin(), paths.end(), [&](const std::string& other) {
      return file_name(other) == file_name(path);
    });
    const bool is_shared = options.suite && options.suite->shared_names.contains(file_name(path));
    names.push_back((is_shared ? options.suite->name + "/" : "") +
                    (namesakes > 1 ? path : file_name(path)));
  }
  return names;
}

Survey survey(const Options& options, const Machine& machine, Cluster* cluster) {
  Survey found{.selection = options.selection};
  if (options.pytest) {
    list_python(options, machine, cluster, found);
  } else if (options.kind) {
    const std::string& program = options.operands.front();
    const std::string name = program_names(options).front();
    found.binaries.push_back(
        {program, name, traits_of(*options.kind).list(name, options.arguments)});
  } else {
    for (const std::string& path : options.operands) require_runnable(path);
    list_binaries(options, machine, cluster, found);
  }
  found.selection.filter = options.googletest.filter;
  found.selection.also_disabled = options.kind || options.googletest.also_disabled;
  for (const Binary& binary : found.binaries) {
    // Alone, such a binary gives the verdict `empty`. Among others, it would go unnoticed.
    if (found.binaries.size() > 1 && binary.listing.tests.empty() && !binary.fault)
      throw UsageError(binary.path +
                       " has no tests. Were its sources linked from a static library?");
  }
  found.selected = select_tests(found.binaries, found.selection);
  return found;
}

void require_listings(const std::vector<Binary>& binaries) {
  for (const Binary& binary : binaries) {
    if (binary.fault) throw UsageError(binary.fault->cause);
  }
}

}  // namespace muster
