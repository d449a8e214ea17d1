// The options of `profile` and `align`, and those for recorded inputs.

#include <algorithm>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "core/trace/recording.hpp"
#include "harness/cli/option_table.hpp"
#include "harness/cli/values.hpp"

namespace muster {
namespace {

using Text = const std::string&;

constexpr int most = 1'000'000'000;

std::string one_of(Text text, const std::vector<std::string>& words) {
  if (std::count(words.begin(), words.end(), text) > 0) return text;
  throw UsageError("expected one of " + join(words, ", ") + ", not '" + text + "'");
}

std::string span(Text text) {
  tracing::read_iteration_span(text);
  return text;
}

void set_folder(std::optional<std::filesystem::path>& setting, bool has_opposite, Text folder) {
  if (has_opposite) throw UsageError("a run cannot both collect and replay");
  setting = std::filesystem::absolute(not_empty(folder));
}

void set_replay(Options& o, Text folder) {
  if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
    throw UsageError("there is no folder " + folder + ". Make one with --collect");
  set_folder(o.settings.recording.replay, o.settings.recording.collect.has_value(), folder);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".rec") return;
  }
  throw UsageError(folder + " holds no recording. --collect saves those of a muster::Recorded");
}

}  // namespace

std::vector<OptionSpec> with_profile_options(std::vector<OptionSpec> table) {
  table.insert(
      table.end(),
      {
          {recording_options, "--collect", "DIR", "Save the tests' recorded inputs in this folder",
           true,
           [](Options& o, Text v) {
             set_folder(o.settings.recording.collect, o.settings.recording.replay.has_value(), v);
           }},
          {recording_options, "--replay", "DIR", "Put the inputs saved there back in their place",
           true, set_replay},
          {recording_options, "--replay-iterations", "A-B", "Replay only these, counted from 0",
           true, [](Options& o, Text v) { o.settings.recording.iterations = span(v); }},

          {profile_options, "--tool", "TOOL", "trace, nsys, ncu or sanitizer", true,
           [](Options& o, Text v) {
             o.profile.tool = one_of(v, {"trace", "nsys", "ncu", "sanitizer"});
           }},
          {profile_options, "--tool-path", "FILE", "The tool's program, if it is not on PATH", true,
           [](Options& o, Text v) { o.profile.tool_path = not_empty(v); }},
          {profile_options, "--tool-arg", "ARG",
           "Pass one word to the tool, as --tool-arg=--set=full", true,
           [](Options& o, Text v) { o.profile.tool_arguments.push_back(not_empty(v)); }},
          {profile_options, "--warm-up", nullptr, "First run once without the tool, to fill caches",
           false, [](Options& o, Text v) { o.profile.warm_up = v == "1"; }},
          {profile_options, "--iterations", "N", "Samples of each measurement. Default 20", true,
           [](Options& o, Text v) { o.profile.iterations = read_count(v, 6, 1'000'000); }},
          {profile_options, "--nccl-logs", nullptr, "Keep each rank's NCCL log beside its capture",
           false, [](Options& o, Text v) { o.profile.nccl_logs = v == "1"; }},
          {profile_options, "--capture-range", "NAME",
           "nsys: capture only this NVTX range, or cudaProfilerApi", true,
           [](Options& o, Text v) { o.profile.capture_range = not_empty(v); }},
          {profile_options, "--kernel", "REGEX", "ncu: profile only kernels with such a name", true,
           [](Options& o, Text v) { o.profile.kernel = not_empty(v); }},
          {profile_options, "--launch-skip", "N", "ncu: pass over so many launches of them", true,
           [](Options& o, Text v) { o.profile.launch_skip = read_count(v, 0, most); }},
          {profile_options, "--launch-count", "N", "ncu: then profile so many. Default 10", true,
           [](Options& o, Text v) { o.profile.launch_count = read_count(v, 1, most); }},
          {profile_options, "--lockstep", nullptr,
           "ncu: replay all ranks together, for kernels that wait for each other", true,
           [](Options& o, Text v) { o.profile.lockstep = v == "1"; }},
          {profile_options, "--kill", nullptr,
           "With --lockstep: end each pass after its last profiled launch", true,
           [](Options& o, Text v) { o.profile.kill = v == "1"; }},
          {profile_options, "--check", "CHECK",
           "sanitizer: memcheck (the default), racecheck, initcheck or synccheck", true,
           [](Options& o, Text v) {
             o.profile.check = one_of(v, {"memcheck", "racecheck", "initcheck", "synccheck"});
           }},

          {align_options, "--marks", "TRACE",
           "An eager trace, whose ranges are carried into graphs", false,
           [](Options& o, Text v) { o.align.marks.push_back(not_empty(v)); }},
          {align_options, "--range", "PATTERN",
           "Compare only kernels in such ranges, as 'layer [5-7]'", false,
           [](Options& o, Text v) { o.align.ranges.push_back(not_empty(v)); }},
          {align_options, "--iteration", "PATTERN",
           "The range that is one iteration. Default: iteration*, else the whole trace", false,
           [](Options& o, Text v) { o.align.iteration = not_empty(v); }},
          {align_options, "--drop", "N", "Leave out each trace's first N iterations, as warm-up",
           false, [](Options& o, Text v) { o.align.warm_up = read_count(v, 0, most); }},
          {align_options, "--reference-iterations", "A-B",
           "Take just these of the reference, counted from 0", false,
           [](Options& o, Text v) { o.align.reference_iterations = span(v); }},
          {align_options, "--tolerance", "PERCENT", "The error that passes. Default 10", false,
           [](Options& o, Text v) { o.align.tolerance = read_percent(v); }},
          {align_options, "--min-match", "PERCENT",
           "How much of each side's kernel time must match. Default 80", false,
           [](Options& o, Text v) {
             o.align.least_match = read_percent(v);
             if (o.align.least_match > 100)
               throw UsageError("expected at most 100, not '" + v + "'");
           }},
          {align_options, "-o,--output", "DIR",
           "Write the reports here. Default: a new folder under muster-results", false,
           [](Options& o, Text v) { o.output = not_empty(v); }},
      });
  return table;
}

}  // namespace muster
