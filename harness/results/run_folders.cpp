#include "harness/results/run_folders.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>

#include "core/model/error.hpp"
#include "core/model/old_build_tally.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/history.hpp"
#include "harness/results/journal.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/results/present_state.hpp"
#include "reporters/files.hpp"

namespace muster {
namespace {

namespace fs = std::filesystem;

bool has(const fs::path& folder, const char* name) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(folder / name, ignored));
}

/// Whether it only repeats runs, or is a merge in which nothing failed.
bool adds_nothing(const fs::path& folder) {
  using Json = nlohmann::json;
  const Json result = Json::parse(std::ifstream(folder / "result.json"), nullptr, false);
  try {
    const Json& subcommand = result.at("manifest").at("command").at(1);
    const Json& verdict = result.at("verdict");
    return subcommand == "report" || !result.value("runs", Json::array()).empty() ||
           (subcommand == "merge" && (verdict == "passed" || verdict == "skipped"));
  } catch (const Json::exception&) {
    return false;
  }
}

class RunFinder {
 public:
  explicit RunFinder(const std::optional<fs::path>& output) : output_(output.value_or("")) {}

  /// Returns whether it holds a run, even one that had been found before.
  bool search(const fs::path& folder, int depth, bool within_run) {
    std::error_code error;
    const auto [visit, is_new] = visited_.try_emplace(fs::weakly_canonical(folder, error), false);
    if (!is_new) return visit->second;
    std::vector<fs::path> children;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
      std::error_code dangling;
      // A link that leads nowhere may have been a run's.
      const bool is_lost = !within_run && entry.is_symlink(dangling) && !entry.exists(dangling);
      if (is_lost || entry.is_directory(dangling)) children.push_back(entry.path());
    }
    const bool is_run =
        error || has(folder, journal_name) || lacks_journal(folder, depth, within_run);
    if (is_run) runs.push_back(folder);
    bool any = is_run;
    std::sort(children.begin(), children.end());
    for (const fs::path& child : children) {
      if (is_run && child.filename() == warm_up_folder_name) continue;
      any = search(child, depth + 1, within_run || is_run) || any;
    }
    if (!any && !within_run && is_remnant_of_a_run(folder)) {
      runs.push_back(folder);
      any = true;
    }
    return visit->second = any;
  }

  std::vector<std::string> runs;

 private:
  bool lacks_journal(const fs::path& folder, int depth, bool within_run) const {
    std::error_code ignored;
    if (fs::equivalent(folder, output_, ignored)) return false;
    // Within a run, the ranks may have written anything.
    const bool has_results = has(folder, "ranks") || (!within_run && has(folder, "result.json"));
    const bool is_empty_job = depth <= 1 && !within_run && fs::is_empty(folder, ignored);
    return is_empty_job || (has_results && !adds_nothing(folder));
  }

  /// Other tools use these names too, so they count only in a folder that has no run below it.
  bool is_remnant_of_a_run(const fs::path& folder) const {
    std::error_code ignored;
    const auto is_there = [&](const ReportFile& file) { return has(folder, file.name); };
    return !fs::equivalent(folder, output_, ignored) &&
           std::ranges::any_of(report_files(), is_there) && !adds_nothing(folder);
  }

  fs::path output_;
  std::map<fs::path, bool> visited_;
};

/// A pass outweighs runs that skipped or had an empty shard, and any trouble outweighs a pass.
Verdict graver(Verdict a, Verdict b) {
  for (const Verdict verdict :
       {Verdict::error, Verdict::failed, Verdict::interrupted, Verdict::passed, Verdict::skipped}) {
    if (a == verdict || b == verdict) return verdict;
  }
  return Verdict::empty;
}

void add_run(const std::string& run, Report&& report, Report& all) {
  all.verdict = graver(all.verdict, report.verdict);
  all.duration += report.duration;
  all.manifest.ranks = std::max(all.manifest.ranks, report.manifest.ranks);
  all.manifest.shared_gpus = all.manifest.shared_gpus || report.manifest.shared_gpus;
  if (!report.manifest.rerun_of.empty()) all.manifest.rerun_of = report.manifest.rerun_of;
  // Under ctest, each run knows only of the GPUs that it was allotted.
  const auto& machine = report.manifest.machine;
  if (machine &&
      (!all.manifest.machine || machine->gpus.size() > all.manifest.machine->gpus.size()))
    all.manifest.machine = machine;
  std::move(report.cases.begin(), report.cases.end(), std::back_inserter(all.cases));
  for (const std::string& problem : report.problems)
    all.problems.push_back((run + ": ").append(problem));
}

std::string subject_of(const Shard& shard, int index, int count) {
  return "shard " + std::to_string(index) + " of " + std::to_string(count) + ", of selection " +
         shard.selection;
}

void expect_shards(const std::string& run, const Manifest& manifest,
                   const std::optional<Shard>& meant, Checklist& expected) {
  const Shard& shard = *manifest.shard;
  const std::string if_missing =
      "no run has this shard of `" + shell_join(manifest.command) +
      "`. Shards count as one selection only if they had the same tests and options";
  if (meant) expected.expect(subject_of(shard, meant->index, meant->count), if_missing);
  for (int index = 0; !meant && index < shard.count; ++index)
    expected.expect(subject_of(shard, index, shard.count), if_missing);
  expected.found(subject_of(shard, shard.index, shard.count), run);
}

/// No two runs share all of this, so a second journal that has it is a copy.
std::string identity_of(const Report& report) {
  const Manifest& manifest = report.manifest;
  return shell_join({manifest.host, manifest.started, shell_join(manifest.command),
                     std::to_string(report.duration / std::chrono::nanoseconds(1))});
}

/// The runs, with those that continue each other put together, oldest first.
std::vector<std::vector<std::string>> in_series(const std::vector<std::string>& runs) {
  std::vector<std::pair<Manifest, std::string>> by_time;
  for (const std::string& run : runs) {
    try {
      by_time.emplace_back(replay(run).opened().manifest, run);
    } catch (const UsageError&) {
      by_time.emplace_back(Manifest{}, run);  // it stands alone, and fails when it is read again
    }
  }
  std::stable_sort(by_time.begin(), by_time.end(), [](const auto& a, const auto& b) {
    return a.first.started_nanoseconds < b.first.started_nanoseconds;
  });
  std::vector<std::vector<std::string>> series;
  std::vector<const Manifest*> lasts;
  for (const auto& entry : by_time) {
    const Manifest& manifest = entry.first;
    const auto is_continued = [&](const Manifest* last) {
      return continues(manifest, *last) && manifest.started_nanoseconds > last->started_nanoseconds;
    };
    const std::size_t at = std::find_if(lasts.begin(), lasts.end(), is_continued) - lasts.begin();
    series.resize(std::max(series.size(), at + 1));
    lasts.resize(series.size());
    series[at].push_back(entry.second);
    if (lasts[at] == nullptr || manifest.machine) lasts[at] = &manifest;
  }
  return series;
}

}  // namespace

RunState replay(const fs::path& folder) { return replay_journal(folder / journal_name); }

RunState replay_journal(const fs::path& path) {
  std::ifstream lines(path);
  if (!lines) throw UsageError("cannot read " + path.string() + ": " + last_error());
  RunState state;
  read_journal(lines, path, [&](Record record) { state.apply(std::move(record)); });
  return state;
}

std::vector<std::string> find_runs(const std::vector<std::string>& folders,
                                   const std::optional<fs::path>& output) {
  RunFinder finder(output);
  for (const std::string& folder : folders) {
    if (std::error_code ignored; !fs::is_directory(folder, ignored))
      throw UsageError("there is no folder " + folder + ", where a run's " + journal_name +
                       " should be");
    // A shell's pattern for all that is in an output root also names the folders of earlier
    // reports.
    if (!finder.search(folder, 0, false) && !adds_nothing(folder) && fs::path(folder) != output)
      throw UsageError(folder + " holds no run: there is no " + journal_name + " in or below it");
  }
  if (finder.runs.empty())
    throw UsageError(join(folders, ", ") + " holds no run's " + journal_name);
  return finder.runs;
}

CombinedRuns combine_runs(const std::vector<std::string>& runs, const std::optional<Shard>& meant,
                          bool latest) {
  CombinedRuns all{.report = {.runs = runs}, .only_empty_shards = true};
  Checklist expected;
  HistoryBuilder history;
  OldBuildTally tally;
  std::map<std::string, std::string> first_by_identity;
  std::vector<std::vector<std::string>> series = latest ? in_series(runs) : decltype(series)();
  for (std::size_t i = 0; !latest && i < runs.size(); ++i) series.push_back({runs[i]});
  for (const std::vector<std::string>& folders : series) {
    const std::string& run = folders.back();
    const std::string subject = "run in " + run;
    try {
      std::vector<RunState> states;
      std::transform(folders.begin(), folders.end(), std::back_inserter(states), replay);
      const RunState& state = states.back();
      Report report = present_state(states);
      if (report.manifest.shard) expect_shards(run, report.manifest, meant, expected);
      const auto [first, is_new] = first_by_identity.try_emplace(identity_of(report), run);
      if (!is_new) {
        expected.expect(subject, "its journal is a copy of the one in " + first->second);
        continue;
      }
      expected.expect(subject, "it selected no test");
      if (report.verdict != Verdict::empty || state.opened().empty_shard) expected.found(subject);
      all.only_empty_shards = all.only_empty_shards && state.opened().empty_shard;
      if (states.size() == 1) history.add(report);
      for (std::size_t i = 0; states.size() > 1 && i < states.size(); ++i)
        history.add(states[i].so_far());
      for (const CaseResult& result : report.cases) {
        if (!report.manifest.against.empty() && !meant) tally.add(result);
      }
      add_run(run, std::move(report), all.report);
    } catch (const UsageError& error) {
      expected.expect(subject, error.what());
    }
  }
  std::vector<Gap> gaps = expected.gaps();
  if (gaps.empty() && all.report.verdict != Verdict::failed) gaps = tally.gaps();
  for (const Gap& gap : gaps) {
    all.report.cases.push_back(entry_for(gap, all.report.manifest.ranks));
    all.report.verdict = graver(all.report.verdict, Verdict::failed);
  }
  all.report.expected = expected.subjects();
  all.report.history = history.finish();
  return all;
}

}  // namespace muster
