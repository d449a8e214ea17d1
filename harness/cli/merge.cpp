#include "core/model/merge.hpp"

#include <algorithm>
#include <cstddef>
#include <future>

#include "harness/cli/preparation.hpp"
#include "harness/cli/publish.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/run/output_folder.hpp"
#include "reporters/junit_reader.hpp"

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

int merge_files(const Options& options) {
  std::vector<RankReport> reports = read_all(options.operands);
  int ranks = static_cast<int>(reports.size());
  for (const RankReport& one : reports) ranks = std::max(ranks, one.rank_count.value_or(0));
  Report report = merge(std::move(reports), options.settings.policy);
  report.manifest = basic_manifest(options);
  report.manifest.ranks = ranks;
  // Nothing is cleared: the files being merged may be this folder's own.
  const OutputFolder folder(options.output, options.output_root);
  publish(report, folder.path(), options.strict_junit);
  return exit_code(report.verdict);
}

}  // namespace

const Subcommand merge_subcommand = {
    "merge",
    "Merge one JUnit file per rank into one verdict",
    "FILE...",
    "A file's rank is the one it states, else its place in the list.\n\n"
    "Example:\n"
    "  muster merge -o merged results/ranks/*.xml",
    verdict_options | output_options,
    merge_files};

}  // namespace muster
