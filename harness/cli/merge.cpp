#include "core/model/merge.hpp"

#include <algorithm>

#include "harness/cli/preparation.hpp"
#include "harness/cli/publish.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/run/output_folder.hpp"
#include "reporters/junit_reader.hpp"

namespace muster {
namespace {

int merge_files(const Options& options) {
  std::vector<RankReport> reports;
  int ranks = static_cast<int>(options.operands.size());
  for (const std::string& file : options.operands) {
    reports.push_back(read_junit(file));
    ranks = std::max(ranks, reports.back().rank_count.value_or(0));
  }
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
