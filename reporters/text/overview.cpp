#include "reporters/text/overview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/model/verdict.hpp"
#include "core/text/phrases.hpp"
#include "reporters/text/case_message.hpp"
#include "reporters/text/printable.hpp"
#include "reporters/text/shake_text.hpp"

namespace muster {
namespace {

std::string gpus_of(const Machine& machine) {
  std::vector<std::string> models;
  for (const Gpu& gpu : machine.gpus) {
    if (!gpu.name.empty() && std::count(models.begin(), models.end(), gpu.name) == 0) {
      models.push_back(gpu.name);
    }
  }
  const std::string count = counted(std::ssize(machine.gpus), "GPU");
  return models.empty() ? count : count + " (" + join(models, ", ") + ")";
}

std::string names_of(const std::vector<Node>& nodes) {
  constexpr std::size_t most = 8;
  if (nodes.size() <= 1) return nodes.empty() ? "" : nodes.front().name;
  std::vector<std::string> names;
  for (std::size_t at = 0; at < std::min(nodes.size(), most); ++at) names.push_back(nodes[at].name);
  if (nodes.size() > most) names.emplace_back("...");
  return counted(std::ssize(nodes), "node") + " (" + join(names, ", ") + ")";
}

}  // namespace

std::string in_seconds(Seconds duration) { return fmt::format("{:.2f} s", duration.count()); }

std::string size_of(const CaseId& id) {
  const std::string ranks = counted(id.world_size, "rank");
  return id.repeat == 0 ? ranks : fmt::format("{}, repeat {}", ranks, id.repeat);
}

bool was_left_out(const CaseResult& result) {
  return result.outcome == Outcome::skipped ||
         (result.outcome == Outcome::not_run && result.blamed_ranks.empty());
}

CaseSections::CaseSections(const Report& report) : folds(report) {
  std::set<std::pair<std::string, std::string>> shown;
  const auto show = [&](const CaseResult& result) {
    const bool is_new = shown.emplace(result.info.id.binary, result.info.id.name).second;
    if (is_new || is_quarantined_failure(result)) quarantined.push_back(&result);
  };
  for (const CaseResult& result : report.cases) {
    if (result.outcome == Outcome::passed || folds.hides(result)) continue;
    if (is_quarantined_failure(result)) {
      show(result);
      continue;
    }
    Cases& section = result.outcome == Outcome::flaky     ? flaky
                     : result.outcome == Outcome::skipped ? skipped
                     : was_left_out(result)               ? not_run
                                                          : failed;
    section.push_back(&result);
  }
  for (const CaseResult& result : report.cases) {
    if (!result.info.quarantined_until.empty() && !is_quarantined_failure(result)) show(result);
  }
}

std::string CaseSections::about(const CaseResult& result) const {
  const std::string tally = folds.tally_of(result);
  const CaseId& id = result.info.id;
  return tally.empty() ? size_of(id) : counted(id.world_size, "rank") + "; " + tally;
}

std::string scope_of(const Manifest& manifest) {
  if (manifest.rerun_of.empty()) return "";
  std::string text = "only what did not pass in " + printable_line(manifest.rerun_of);
  if (manifest.failures_left_out == 0) return text;
  return text + ", less " + counted(manifest.failures_left_out, "failure") + " not selected here";
}

std::string totals_of(const Report& report) {
  const std::vector<CaseResult>& cases = report.cases;
  if (cases.empty()) return "no tests";
  std::vector<std::string> parts;
  for (const Outcome outcome : all_outcomes) {
    const std::size_t count = count_of(outcome, cases);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, in_words(outcome)));
  }
  std::string text = counted(std::ssize(cases), "test") + ": " + join(parts, ", ");
  if (const auto count = std::count_if(cases.begin(), cases.end(), is_quarantined_failure))
    text += " (" + counted(count, "failure") + " in quarantine)";
  if (const std::string shaking = shaking_totals(report); !shaking.empty()) text += "; " + shaking;
  std::int64_t repeats = 0;
  for (const CaseResult& result : cases) repeats += result.info.passed_repeats;
  return repeats == 0 ? text : text + "; " + counted(repeats, "more repeat") + " passed";
}

std::string setting_of(const Manifest& manifest) {
  std::vector<std::string> parts;
  std::string ranks = manifest.ranks > 0 ? counted(manifest.ranks, "rank") : "ranks";
  const std::optional<Machine>& machine = manifest.machine;
  const std::string nodes = machine ? names_of(machine->nodes) : "";
  if (machine && machine->gpus.empty()) {
    ranks += " on " + (nodes.empty() ? "the host" : nodes) + ", with no GPU";
  } else if (manifest.shared_gpus) {
    ranks += " sharing " + (machine ? gpus_of(*machine) : "GPUs");
  } else if (machine) {
    ranks += " on " + gpus_of(*machine);
  }
  if (!nodes.empty() && !machine->gpus.empty()) ranks += " of " + nodes;
  if (ranks != "ranks") parts.push_back(ranks);
  if (!manifest.launcher.empty()) parts.push_back("started by " + manifest.launcher);
  if (machine && !machine->topology_file.empty()) {
    parts.push_back("topology from the file " + machine->topology_file);
  }
  if (!manifest.against.empty()) parts.push_back("timed against " + manifest.against);
  if (manifest.seed) parts.push_back(fmt::format("seed {}", *manifest.seed));
  if (manifest.shuffle_seed)
    parts.push_back(fmt::format("shuffle seed {}", *manifest.shuffle_seed));
  if (!manifest.rerun_of.empty()) parts.push_back("covering " + scope_of(manifest));
  return printable_line(join(parts, ", "));
}

}  // namespace muster
