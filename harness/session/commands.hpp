#pragma once

// What each subcommand does once its options are parsed. Each returns the exit code, and throws
// UsageError or MachineError where it can give no verdict.

#include "harness/session/options.hpp"

namespace muster {

class RunHooks;

int run_tests(const Options& options);
int list_tests(const Options& options);
/// Runs the operands as a program of this kind and its arguments.
int run_command(const Options& given, ProgramKind kind, RunHooks* hooks = nullptr);
/// The options with which the operands run as a program of this kind.
Options command_options(Options options, ProgramKind kind);
int reduce_failure(const Options& options);
int profile_run(const Options& given);

int show_plan(const Options& options);
int show_topology(const Options& options);

int merge_files(const Options& options);
int report_runs(const Options& options);
int compare_runs(const Options& options);
int align_traces(const Options& options);

int print_ctest_entries(const Options& given);
int write_resource_spec(const Options& options);
int print_prefix(const Options& options);

}  // namespace muster
