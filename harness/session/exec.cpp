#include "harness/session/commands.hpp"
#include "harness/session/session.hpp"

namespace muster {

Options command_options(Options options, ProgramKind kind) {
  options.arguments.assign(options.operands.begin() + 1, options.operands.end());
  options.operands.resize(1);
  options.kind = kind;
  options.googletest.for_ranks.clear();
  options.googletest.shuffle = false;
  options.baseline = options.save_baseline = options.against = std::nullopt;
  if (!options.was_given("--timeout")) options.settings.timeout = Seconds::zero();
  // Its worlds of several sizes may well write the same files.
  options.settings.jobs = 1;
  return options;
}

int run_command(const Options& given, ProgramKind kind, RunHooks* hooks) {
  Options options = command_options(given, kind);
  // The command selects its own tests, so the runner applies no filter, label or shard.
  options.selection = {.needs = given.selection.needs};
  options.googletest = {};
  options.googletest.brief = given.googletest.brief;
  options.googletest.colour = given.googletest.colour;
  options.googletest.output = given.googletest.output;
  options.googletest.shard_index = given.googletest.shard_index;  // to be recorded
  options.googletest.shard_count = given.googletest.shard_count;
  options.settings.variables.merge(
      selection_variables(given.googletest.shard_index, given.googletest.shard_count));
  return run_session(options, hooks);
}

}  // namespace muster
