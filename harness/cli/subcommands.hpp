#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/session/options.hpp"

namespace muster {

/// The sets of options that a subcommand takes.
enum OptionSet : unsigned {
  machine_options = 1,
  planning_options = 2,
  running_options = 4,
  verdict_options = 8,
  output_options = 16,
  json_option = 32,
  baseline_options = 64,
  tolerance_option = 128,
  selecting_options = 256,  ///< with GoogleTest's flags
  output_file_option = 512,
  launcher_options = 1024,
  recording_options = 2048,
  profile_options = 4096,
  align_options = 8192,
  merge_options = 16384,
  suite_file_options = 32768,
  report_options = 65536,
  reduce_options = 131072,
  doctor_options = 1 << 24,
  all_run_options = 511 - json_option + launcher_options + recording_options,
};

struct Subcommand {
  const char* name;
  const char* summary;
  const char* operands;  ///< as the help calls them; null if it takes none, in [] if it needs none
  const char* examples;
  unsigned option_sets;
  int (*run)(const Options&);
  bool gives_verdict = false;  ///< and writes its reports
};

/// Reads the environment, MUSTER_FLAGS and the words, each over the one before and all over
/// `options`. Returns nothing if it has printed the help. A fault is left in `mistake`.
std::optional<Options> parse_options(const Subcommand& subcommand,
                                     const std::vector<std::string>& words, Options options = {});

/// In the order of the help.
const std::vector<Subcommand>& public_subcommands();

/// `muster ctest-entries SUITE|TEST|BINARY|REACH BINARY [OPTIONS]`, for muster_discover_tests.
extern const Subcommand ctest_entries_subcommand;

int print_completion(const Options& options);

/// `muster test`.
int run_suite_file(const Options& given);

/// Sets aside any earlier reports from where this command's belong.
void withdraw_earlier_results(const Options& options, bool runs_tests);

/// Runs a subcommand that writes reports. Before anything else, a mistake in its options too, it
/// withdraws any earlier reports from where its own belong.
int give_verdict(const Subcommand& subcommand, const Options& options);

}  // namespace muster
