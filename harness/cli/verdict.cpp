
#include "core/model/error.hpp"
#include "harness/cli/subcommands.hpp"
#include "harness/results/earlier_run.hpp"
#include "harness/results/journal.hpp"
#include "harness/results/output_folder.hpp"
#include "harness/session/preparation.hpp"
#include "harness/session/rerun.hpp"
#include "harness/session/suites.hpp"
#include "reporters/github/workflow_commands.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

/// Entries that share one --output would leave only the last one's reports, which may be green.
void keep_other_entrys_failure(const Options& options) {
  std::error_code ignored;
  if (options.entry.empty() || !options.output ||
      !std::filesystem::exists(*options.output / journal_name, ignored))
    return;
  const Report earlier = read_earlier_run(*options.output).report;
  const std::string entry = earlier.manifest.entry;
  if (entry.empty() || entry == options.entry || earlier.verdict != Verdict::failed) return;
  throw UsageError(options.output->string() + " holds the failure of another ctest entry, " +
                   entry + ". Give ctest --output-root in place of --output");
}

/// A ctest entry that is refused still leaves a journal, so that `muster report` fails on it.
void record_refusal(const Options& options, const std::string& why) {
  const OutputFolder folder(std::nullopt, options.output_root);
  Journal journal(folder.path());
  journal.append(record::Opened{basic_manifest(options)});
  journal.append(record::Closed{.error = why});
}

}  // namespace

void withdraw_earlier_results(const Options& options, bool runs_tests) {
  if (const auto copy = options.googletest.junit_file(); copy && runs_tests) withdraw(*copy);
  if (std::error_code ignored;
      !options.output || !std::filesystem::is_directory(*options.output, ignored))
    return;
  const OutputFolder folder(options.output, {});
  if (runs_tests) {
    folder.withdraw_earlier_run();
  } else {
    folder.withdraw_reports(options.operands);
  }
}

int give_verdict(const Subcommand& subcommand, const Options& options) {
  keep_other_entrys_failure(options);
  if (!options.mistake && has_nothing_to_rerun(options)) {
    print(without_commands("nothing failed in " + printable_line(options.output->string()) +
                           ", which is left as it is\n"));
    return exit_code(Verdict::empty);
  }
  if (!options.googletest.list_tests)
    withdraw_earlier_results(options, (subcommand.option_sets & running_options) != 0);
  try {
    if (options.mistake) throw UsageError(*options.mistake);
    const int code = subcommand.run(options);
    if (const auto copy = options.googletest.junit_file(); copy && !options.googletest.list_tests)
      drop_withdrawn(*copy);
    return code;
  } catch (const UsageError& error) {
    if (!options.entry.empty() && !options.output) record_refusal(options, error.what());
    throw;
  }
}

}  // namespace muster
