#include "harness/cli/option_table.hpp"

#include <map>

#include "core/model/error.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/cli/values.hpp"
#include "harness/cluster/launcher.hpp"
#include "harness/launch/shell_words.hpp"
#include "reporters/junit/properties.hpp"

namespace muster {
namespace {

using Text = const std::string&;
using Rows = std::vector<OptionSpec>;

void add_needs(Options& o, Text list) {
  for (Need& need : parse_needs(list)) o.selection.needs.push_back(std::move(need));
}

void add_variable(Options& o, Text text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw UsageError("expected NAME=VALUE, not '" + text + "'");
  o.settings.variables[text.substr(0, equals)] = text.substr(equals + 1);
}

void set_launcher(Options& o, Text name) {
  if (name != "fork" && !is_launcher_name(name))
    throw UsageError("expected fork, mpirun or srun, not '" + name + "'");
  o.launcher.name = name;
}

/// "--host a,b" is two words, and "--comment=a b" or "ssh -p 22" is one.
void add_launcher_argument(Options& o, Text text) {
  const bool several = text.starts_with('-') && text.find(' ') < text.find('=');
  for (std::string& word : several ? read_words(text) : std::vector{not_empty(text)})
    o.launcher.arguments.push_back(std::move(word));
}

void set_node_timeout(Options& o, Text text) {
  o.launcher.node_timeout = Seconds(read_amount(text));
  if (o.launcher.node_timeout < Seconds(1))
    throw UsageError("expected 1 or more, not '" + text + "'");
}

void set_stress(Options& o, Text text) {
  const Seconds time(read_amount(text));
  o.settings.stress = time > Seconds::zero() ? std::optional(time) : std::nullopt;
}

void set_shaken_kinds(Options& o, Text list) {
  using enum shake::Kind;
  const std::multimap<std::string, shake::Kind, std::less<>> named = {
      {"streams", streams},   {"ranks", ranks},         {"memory", memory},
      {"bounds", bounds_end}, {"bounds", bounds_start}, {"blocks", blocks}};
  o.settings.shake.is_on = true;
  o.settings.shake.kinds.clear();
  for (const std::string& name : split(not_empty(list), ',')) {
    const auto [first, last] = named.equal_range(trim(name));
    if (first == last)
      throw UsageError("expected streams, ranks, memory, bounds or blocks, not '" + name + "'");
    for (auto one = first; one != last; ++one) o.settings.shake.kinds.insert(one->second);
  }
}

void set_shaken_replay(Options& o, Text token) {
  o.settings.shake.is_on = true;
  o.settings.shake.replay = shake::variation_of(trim(token));
  if (!o.settings.shake.replay || o.settings.shake.replay->kind == shake::Kind::as_is)
    throw UsageError("expected a token from a rerun line, such as 1.s2.k4, not '" + token + "'");
}

void add_axis(Options& o, Text text) { o.settings.axes.push_back(parse_axis_override(text)); }

void set_seed(Options& o, Text text) {
  o.seed = parse_number<std::uint64_t>(text);
  if (!o.seed) throw UsageError("expected a whole number of 0 or more, not '" + text + "'");
}

Rows machine_rows() {
  return {
      {machine_options, "--topology", "FILE",
       "Take GPUs and links from saved `nvidia-smi topo -m` output", true,
       [](Options& o, Text v) { o.topology = not_empty(v); }},
      {machine_options, "--require-gpus", "N", "Exit 3 unless N GPUs are visible", false,
       [](Options& o, Text v) { o.require_gpus = read_count(v, 0, largest_world); }},
      {machine_options, "--probe-timeout", "S",
       "Limit for finding the GPUs, and for a launcher to start. Default 300", false,
       [](Options& o, Text v) { o.probe_timeout = Seconds(read_amount(v)); }},

      {doctor_options, "--require-gpus", "N", "The machine is unfit with fewer GPUs. Default 1",
       false, [](Options& o, Text v) { o.require_gpus = read_count(v, 0, largest_world); }},
      {doctor_options, "--python", "PATH", "Try the NCCL that pip has installed for this Python",
       false, [](Options& o, Text v) { o.python = not_empty(v); }},
      {doctor_options, "--timeout", "S", "Limit for the all-reduce. Default 120; 0 is none", false,
       [](Options& o, Text v) { o.settings.timeout = Seconds(read_amount(v)); }},
      {doctor_options, "--probe-timeout", "S", "Limit for finding the GPUs. Default 300", false,
       [](Options& o, Text v) { o.probe_timeout = Seconds(read_amount(v)); }},

      {launcher_options, "--launcher", "NAME",
       "Who starts the ranks: fork, mpirun or srun. Default fork", true, set_launcher},
      {launcher_options, "--launcher-arg", "ARG",
       "Pass this to the launcher, as --launcher-arg=--mpi=pmix", true, add_launcher_argument},
      {launcher_options, "--nodes", "N", "Use N machines. Default: all that the launcher has", true,
       [](Options& o, Text v) { o.launcher.nodes = read_count(v, 1, largest_world); }},
      {launcher_options, "--node-timeout", "S",
       "A node that is silent this long is lost. Default 15", false, set_node_timeout},
      {launcher_options, "--listen", "ADDRESS",
       "Where other nodes reach the runner. Default: any of its addresses", true,
       [](Options& o, Text v) { o.launcher.listen = not_empty(v); }},
  };
}

Rows planning_rows() {
  return {
      {planning_options, "-n,--ranks", "N",
       "Default and largest world size. Default: the GPUs, or 2 without any", false,
       [](Options& o, Text v) { o.ranks = read_count(v, 1, largest_world); }},
      {planning_options, "--share-gpus", nullptr, "Allow more ranks than GPUs", true,
       [](Options& o, Text v) { o.share_gpus = v == "1"; }},
      {planning_options, "--needs", "LIST", "Needs for every test, as nvlink,min_compute=9.0", true,
       add_needs},
      {planning_options, "--env", "NAME=VALUE", "Set a variable in every rank", true, add_variable},
      {planning_options, "-a,--axis", "NAME=VALUES",
       "Sweep other values, as n=[1,2,4], n=[2:10:2] or n[pow2]=[10:20]", true, add_axis},
      {selecting_options, "--label", "L", "Run only tests with this label", false,
       [](Options& o, Text v) { o.selection.labels.push_back(not_empty(v)); }},
      {selecting_options, "--exclude-label", "L", "Leave out tests with this label", false,
       [](Options& o, Text v) { o.selection.excluded_labels.push_back(not_empty(v)); }},
      {planning_options, "--rerun-failed", nullptr,
       "Run only what did not pass in the run in --output, or else in the newest", false,
       [](Options& o, Text v) { o.rerun_failed = v == "1"; }},
      {selecting_options, "--pytest", nullptr,
       "Take the other words as pytest's, as `muster pytest` does", false,
       [](Options& o, Text v) { o.pytest = v == "1"; }},
      {selecting_options, "--python", "PATH", "The Python that runs pytest. Default python3", true,
       [](Options& o, Text v) { o.python = not_empty(v); }},
      {selecting_options, "--timings", "DIR",
       "Balance shards by the durations of the runs in this folder", false,
       [](Options& o, Text v) { o.timings = not_empty(v); }},
      {selecting_options, "--within", "FILTER", nullptr, false,
       [](Options& o, Text v) { o.selection.within = v; }},
      {selecting_options, "--entry-ranks", "N", nullptr, false,
       [](Options& o, Text v) { o.entry_ranks = read_count(v, 1, largest_world); }},
      {selecting_options, "--entry", "NAME", nullptr, false,
       [](Options& o, Text v) { o.entry = v; }},
      {selecting_options, "--discovery", "PATH", nullptr, false,
       [](Options& o, Text v) { o.discovery = v; }},
      {selecting_options, "--relist", nullptr, nullptr, false,
       [](Options& o, Text v) { o.relist = v == "1"; }},
      {selecting_options, "-j,--jobs", "N",
       "Run at most N groups side by side. Default: as many as the GPUs allow", false,
       [](Options& o, Text v) { o.settings.jobs = read_count(v, 1, largest_world); }},
  };
}

Rows running_rows() {
  return {
      {running_options, "--seed", "N", "Repeat a run's random inputs", false, set_seed},
      {running_options, "--timeout", "S",
       "Limit per test, and for start-up and exit. Default 120; 0 is none", true,
       [](Options& o, Text v) { o.settings.timeout = Seconds(read_amount(v)); }},
      {running_options, "--timeout-scale", "X", "Multiply --timeout and each timeout()", true,
       [](Options& o, Text v) { o.settings.timeout_scale = read_amount(v); }},
      {running_options, "--grace", "S",
       "Time left to the peers of a dead or fatally failed rank. Default 5", false,
       [](Options& o, Text v) { o.settings.grace = Seconds(read_amount(v)); }},
      {running_options, "--retries", "N",
       "Run a failed test again in fresh processes; a later pass is flaky", false,
       [](Options& o, Text v) { o.settings.retries = read_count(v, 0, 1000); }},
      {running_options, "--stress", "SECONDS",
       "Repeat the tests for this long, with a new seed each time", false, set_stress},
      {running_options, "--shake", nullptr,
       "Also run each test with late streams and ranks, NaN in new memory, and guard pages", false,
       [](Options& o, Text v) { o.settings.shake.is_on = v == "1"; }},
      {running_options, "--shake-only", "KINDS",
       "Shake by only these: streams, ranks, memory, bounds, blocks", false, set_shaken_kinds},
      {running_options, "--shake-budget", "N",
       "Try up to N variations of each test. Default: one for each stream and rank, up to 16",
       false,
       [](Options& o, Text v) {
         o.settings.shake.budget = read_count(v, 1, 100000);
         o.settings.shake.spends_budget = true;
       }},
      {running_options, "--shake-replay", "TOKEN", "Repeat the variation that a failure names",
       false, set_shaken_replay},
      {running_options, "--brief", nullptr,
       "Print no line for a test that passes, as --gtest_brief", false,
       [](Options& o, Text v) { o.googletest.brief = v == "1"; }},
      {running_options, "--show-output", "RANKS",
       "Show the output of these ranks live: all, or as 0,2-3", false,
       [](Options& o, Text v) { o.settings.shown_ranks = read_ranks(v); }},
      {running_options, "--wrap", "COMMAND",
       "Start ranks behind a tool. {rank} and the like are filled in", true,
       [](Options& o, Text v) { o.settings.wrapper = read_words(v); }},
      {running_options, "--valgrind", "COMMAND", nullptr, true,
       [](Options& o, Text v) { o.valgrind = read_words(v); }},
      {running_options, "--wrap-ranks", "RANKS", "Wrap only these ranks", true,
       [](Options& o, Text v) { o.settings.wrapped_ranks = read_ranks(v); }},
      {running_options, "--debug", "RANK",
       "Start that rank under a debugger on the terminal, with time-outs off", false,
       [](Options& o, Text v) { o.settings.debugged_rank = read_count(v, 0, largest_world); }},
      {running_options, "--debugger", "COMMAND",
       "For --debug. Default: cuda-gdb where there are GPUs, else gdb", false,
       [](Options& o, Text v) { o.debugger = v; }},
      {running_options, "--hold", nullptr, "Keep stuck ranks alive, to attach to", false,
       [](Options& o, Text v) { o.settings.hold = v == "1"; }},
      {running_options, "--no-preload", nullptr, "Do not preload muster's library into the ranks",
       true, [](Options& o, Text v) { o.settings.preload = v != "1"; }},
      {selecting_options, "--in-process", nullptr, "Run one rank with no runner", false,
       [](Options& o, Text v) { o.in_process = v == "1"; }},
  };
}

Rows verdict_rows() {
  return {
      {merge_options, "-n,--ranks", "N", "How many ranks ran. Required unless the files state it",
       false, [](Options& o, Text v) { o.merged_ranks = read_count(v, 1, max_stated_ranks); }},
      {verdict_options, "--fail-on-skip", nullptr,
       "A skip fails the run, unless the test is disabled or allowed", false,
       [](Options& o, Text v) { o.settings.policy.fail_on_skip = v == "1"; }},
      {verdict_options, "--allow-skip", "FILTER", "Tests that may skip under --fail-on-skip", false,
       [](Options& o, Text v) { o.settings.policy.allow_skip.push_back(not_empty(v)); }},
      {verdict_options, "--allow-partial-skips", nullptr,
       "Some ranks may skip a test that the others pass", true,
       [](Options& o, Text v) { o.settings.policy.allow_partial_skips = v == "1"; }},
      {verdict_options, "--fail-on-flaky", nullptr,
       "A test that passes only on a retry fails the run", false,
       [](Options& o, Text v) { o.settings.policy.fail_on_flaky = v == "1"; }},
      {verdict_options, "--quarantine", "FILE",
       "Lines of `FILTER until YYYY-MM-DD`: tests that may fail until then", false,
       [](Options& o, Text v) { o.quarantine = not_empty(v); }},
      {report_options, "--latest", nullptr,
       "A later run of the same tests replaces an earlier one, whose failures become attempts",
       false, [](Options& o, Text v) { o.latest = v == "1"; }},

      {suite_file_options, "--config", "FILE", "Default: muster.toml, here or in a folder above",
       false, [](Options& o, Text v) { o.config = not_empty(v); }},
      {suite_file_options, "--preset", "NAME", "Add the options of [presets.NAME]", false,
       [](Options& o, Text v) { o.preset = not_empty(v); }},

      {reduce_options, "--test", "FILTER", "Which failure to reduce. Default: the first", false,
       [](Options& o, Text v) { o.reduced_test = not_empty(v); }},
      {reduce_options, "--tries", "N",
       "Try each step up to N times, for a failure that comes and goes", false,
       [](Options& o, Text v) { o.tries = read_count(v, 1, 100000); }},
  };
}

Rows speed_rows() {
  return {
      {baseline_options, "--baseline", "FILE",
       "Fail measurements that are slower than this baseline", true,
       [](Options& o, Text v) { o.baseline = not_empty(v); }},
      {baseline_options, "--save-baseline", "FILE",
       "Measure in several fresh processes, and add that to this baseline", false,
       [](Options& o, Text v) { o.save_baseline = not_empty(v); }},
      {baseline_options, "--baseline-processes", "N", "How many --save-baseline samples. Default 7",
       false, [](Options& o, Text v) { o.baseline_processes = read_count(v, 2, 1000); }},
      {baseline_options, "--against", "OLD",
       "Time this build and the old binary, or those in that folder, in turns; fail on a "
       "slowdown",
       true, [](Options& o, Text v) { o.against = not_empty(v); }},
      {baseline_options, "--only-old", nullptr, nullptr, false,
       [](Options& o, Text v) { o.only_old = v == "1"; }},
      {baseline_options, "--project", "DIR", nullptr, true,
       [](Options& o, Text v) { o.project = v; }},
      {baseline_options, "--reach", "FILE", nullptr, false,
       [](Options& o, Text v) { o.reaches.emplace_back(v); }},
      {baseline_options, "--against-time", "S",
       "Time for each measurement, after which the estimate decides. Default 7", true,
       [](Options& o, Text v) { o.settings.gate.budget = Seconds(read_amount(v)); }},
      {tolerance_option, "--tolerance", "PERCENT",
       "The slowdown that passes. Default 2 with --against, else 5 or more for noise", true,
       [](Options& o, Text v) { o.settings.gate.tolerance = read_percent(v); }},
  };
}

Rows output_rows() {
  return {
      {output_options, "-o,--output", "DIR", "Write the reports to this folder", false,
       [](Options& o, Text v) { o.output = not_empty(v); }},
      {output_options, "--output-root", "DIR",
       "Write them to a new folder under this one. Default muster-results", false,
       [](Options& o, Text v) {
         o.output_root = not_empty(v);
         o.output.reset();
       }},
      {output_options, "--default-output-root", "DIR", nullptr, false,
       [](Options& o, Text v) {
         if (!o.was_given("--output-root")) o.output_root = v;
       }},
      {output_options, "--junit-strict", nullptr,
       "Write JUnit that validates against the Jenkins xunit schema", false,
       [](Options& o, Text v) { o.strict_junit = v == "1"; }},

      {output_file_option, "-o,--output", "FILE", "Write it to this file", false,
       [](Options& o, Text v) { o.output_file = not_empty(v); }},

      {json_option, "--json", nullptr, "Print JSON", false,
       [](Options& o, Text v) { o.json = v == "1"; }},
  };
}

Rows all_rows() {
  Rows all;
  for (const Rows& rows : {machine_rows(), planning_rows(), running_rows(), verdict_rows(),
                           speed_rows(), output_rows()})
    all.insert(all.end(), rows.begin(), rows.end());
  return with_profile_options(all);
}

}  // namespace

const std::vector<OptionSpec>& option_table() {
  static const Rows table = all_rows();
  return table;
}

}  // namespace muster
