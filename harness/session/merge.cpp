#include "core/model/merge.hpp"

#include <algorithm>
#include <cstddef>
#include <future>
#include <span>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/results/rank_files.hpp"
#include "harness/session/commands.hpp"
#include "harness/session/preparation.hpp"
#include "reporters/junit/reader.hpp"

namespace muster {
namespace {

/// Two at a time and no more, since a file takes several times its size while it is parsed.
std::vector<RankReport> read_all(const std::vector<std::string>& files) {
  std::vector<RankReport> reports;
  for (std::size_t i = 0; i < files.size(); i += 2) {
    std::future<RankReport> second;
    if (i + 1 < files.size()) second = std::async(read_junit, files[i + 1]);
    reports.push_back(read_junit(files[i]));
    if (second.valid()) reports.push_back(second.get());
  }
  return reports;
}

}  // namespace

int merge_files(const Options& options) {
  const std::vector<std::string>& files = options.operands;
  refuse_repeated_file(files);
  const Quarantine quarantine = quarantine_of(options);
  std::vector<RankReport> reports = read_all(files);
  int ranks = options.merged_ranks.value_or(0);
  for (const RankReport& one : reports) ranks = std::max(ranks, one.rank_count.value_or(0));
  if (ranks == 0) {
    throw UsageError(
        "the files do not state how many ranks ran, and a rank that crashed leaves "
        "none. Give --ranks N");
  }
  if (ranks < std::ssize(files)) {
    throw UsageError(counted(std::ssize(files), "file") + " were given for " +
                     counted(ranks, "rank") + "; give one file per rank, all from one run");
  }
  const auto states_rank = [](const RankReport& one) { return one.rank.has_value(); };
  if (!std::all_of(reports.begin(), reports.end(), states_rank)) {
    const std::vector<int> named = ranks_in_names(files, ranks);
    for (std::size_t i = 0; i < named.size(); ++i) reports[i].named_rank = named[i];
  }
  for (RankReport& one : options.quarantine ? std::span(reports) : std::span<RankReport>()) {
    for (RankCase& entry : one.cases)
      entry.info.quarantined_until = quarantine.date_for(entry.info.id.name);
  }
  Report report = merge(std::move(reports), options.settings.policy, ranks);
  report.manifest = basic_manifest(options);
  report.manifest.ranks = ranks;
  // Nothing is cleared: the files being merged may be this folder's own.
  const OutputFolder folder(options.output, options.output_root);
  folder.drop_withdrawn_reports();
  publish(report, folder.path(), options.strict_junit);
  return exit_code(report.verdict);
}

}  // namespace muster
