#include <algorithm>

#include "harness/cli/subcommands.hpp"
#include "harness/session/session.hpp"

namespace muster {
namespace {

/// What MUSTER_FLAGS and the environment say of single tests is not for the runner to apply here.
Options for_a_command(const Options& given) {
  Options options = given;
  options.arguments.assign(given.operands.begin() + 1, given.operands.end());
  options.operands.resize(1);
  options.is_command = true;
  options.selection = {.needs = given.selection.needs};
  options.googletest = {};
  options.googletest.brief = given.googletest.brief;
  options.googletest.colour = given.googletest.colour;
  options.googletest.output = given.googletest.output;
  options.googletest.shard_index = given.googletest.shard_index;  // to be recorded
  options.googletest.shard_count = given.googletest.shard_count;
  options.baseline = options.save_baseline = std::nullopt;
  Settings& settings = options.settings;
  settings.variables.merge(selection_variables());
  if (std::count(given.given.begin(), given.given.end(), "--timeout") == 0)
    settings.timeout = Seconds::zero();
  // Worlds of several sizes would otherwise meet in their {junit} files.
  settings.jobs = 1;
  return options;
}

int exec(const Options& given) { return exec_command(given, nullptr); }

}  // namespace

int exec_command(const Options& given, RunHooks* hooks) {
  return run_session(for_a_command(given), hooks);
}

const Subcommand exec_subcommand = {
    "exec",
    "Run any command once per rank, and give one verdict",
    "-- COMMAND...",
    "{rank}, {local_rank}, {world_size}, {master_port}, {junit} and {output} are filled in.\n"
    "With {junit}, the tests are those in the ranks' files, and each exit status must agree with "
    "its file.\n"
    "Without it, the command is one test. There is no time-out unless --timeout gives one.\n\n"
    "Examples:\n"
    "  muster exec --needs nvlink -- pytest test_gemm.py --process-id={rank} --junitxml={junit}\n"
    "  muster exec --ranks 4 --share-gpus -- python3 train_one_step.py",
    machine_options | launcher_options | planning_options | running_options | verdict_options |
        output_options | recording_options,
    exec,
    true};

}  // namespace muster
