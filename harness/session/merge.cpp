#include "core/model/merge.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstddef>
#include <future>
#include <limits>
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
Merger read_all(const std::vector<std::string>& files, const Quarantine* quarantine) {
  // Each file then reuses the last one's memory, which saves a third of the page faults.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  const auto read = [quarantine](const std::string& file) {
    RankReport report = read_junit(file);
    for (RankCase& entry : quarantine != nullptr ? report.cases : std::span<RankCase>())
      entry.info.quarantined_until = quarantine->date_for(entry.info.id.name);
    return report;
  };
  Merger merger;
  for (std::size_t i = 0; i < files.size(); i += 2) {
    std::future<RankReport> second;
    if (i + 1 < files.size()) second = std::async(read, files[i + 1]);
    merger.add(read(files[i]));
    if (second.valid()) merger.add(second.get());
  }
  return merger;
}

}  // namespace

int merge_files(const Options& options) {
  const std::vector<std::string>& files = options.operands;
  refuse_repeated_file(files);
  const Quarantine quarantine = quarantine_of(options);
  Merger merger = read_all(files, options.quarantine ? &quarantine : nullptr);
  const std::span<RankReport> reports = merger.reports();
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
  Report report = std::move(merger).merge(options.settings.policy, ranks);
  report.manifest = basic_manifest(options);
  report.manifest.ranks = ranks;
  // Nothing is cleared: the files being merged may be this folder's own.
  const OutputFolder folder(options.output, options.output_root);
  folder.drop_withdrawn_reports();
  publish(report, folder.path(), options.strict_junit);
  return exit_code(report.verdict);
}

}  // namespace muster
