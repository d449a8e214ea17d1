#include "harness/session/commands.hpp"
#include "harness/session/session.hpp"

namespace muster {

int run_command(const Options& given, ProgramKind kind, RunHooks* hooks) {
  Options options = given;
  options.arguments.assign(given.operands.begin() + 1, given.operands.end());
  options.operands.resize(1);
  options.kind = kind;
  // The command selects its own tests, so the runner applies no filter, label or shard.
  options.selection = {.needs = given.selection.needs};
  options.googletest = {};
  options.googletest.brief = given.googletest.brief;
  options.googletest.colour = given.googletest.colour;
  options.googletest.output = given.googletest.output;
  options.googletest.shard_index = given.googletest.shard_index;  // to be recorded
  options.googletest.shard_count = given.googletest.shard_count;
  options.baseline = options.save_baseline = std::nullopt;
  Settings& settings = options.settings;
  settings.variables.merge(
      selection_variables(given.googletest.shard_index, given.googletest.shard_count));
  if (!given.was_given("--timeout")) settings.timeout = Seconds::zero();
  // Worlds of several sizes would otherwise write the same {junit} files at once.
  settings.jobs = 1;
  return run_session(options, hooks);
}

}  // namespace muster
