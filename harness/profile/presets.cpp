#include "harness/profile/presets.hpp"

#include <algorithm>
#include <initializer_list>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "core/trace/variables.hpp"
#include "harness/profile/ncu_metrics.hpp"

namespace muster::profile {
namespace {

using Words = std::vector<std::string>;

class ToolCommand {
 public:
  ToolCommand(Words start, const Words& user_words, bool joined)
      : words_(std::move(start)), user_words_(user_words), joined_(joined) {}

  bool user_gives(std::initializer_list<std::string_view> names) const {
    return std::any_of(user_words_.begin(), user_words_.end(), [&](std::string_view word) {
      const std::size_t length = word.starts_with("--") ? word.find('=') : 2;
      return std::count(names.begin(), names.end(), word.substr(0, length)) > 0;
    });
  }

  /// `names` are the option's own, then any short form.
  void set_default(std::initializer_list<std::string_view> names, const std::string& value) {
    if (!user_gives(names)) set_fixed(names, value);
  }

  void set_fixed(std::initializer_list<std::string_view> names, const std::string& value = {}) {
    const std::string name(*names.begin());
    if (user_gives(names))
      throw UsageError("muster sets " + name + " itself, so --tool-arg cannot");
    words_.push_back(joined_ && !value.empty() ? name + "=" + value : name);
    if (!joined_ && !value.empty()) words_.push_back(value);
  }

  Words finish() {
    words_.insert(words_.end(), user_words_.begin(), user_words_.end());
    return words_;
  }

 private:
  Words words_;
  const Words& user_words_;
  bool joined_;
};

Words for_nsys(const ProfileOptions& options, const std::string& path) {
  ToolCommand nsys({path, "profile"}, options.tool_arguments, true);
  nsys.set_fixed({"--output", "-o"}, capture_placeholder);
  nsys.set_fixed({"--export"}, "sqlite");
  nsys.set_default({"--trace", "-t"}, "cuda,nvtx");
  nsys.set_default({"--cuda-graph-trace"}, "node");
  nsys.set_default({"--cuda-memory-usage"}, "true");
  if (!nsys.user_gives({"--sample", "-s", "--cpuctxsw"})) {
    nsys.set_fixed({"--sample"}, "none");
    nsys.set_fixed({"--cpuctxsw"}, "none");
  }
  // nsys must not wait for daemons that the rank started, nor kill the rank when a capture ends.
  nsys.set_default({"--wait"}, "primary");
  nsys.set_default({"--kill"}, "none");
  if (options.capture_range.empty()) return nsys.finish();
  nsys.set_default({"--capture-range-end"}, "stop");
  const bool by_call = options.capture_range == "cudaProfilerApi";
  nsys.set_fixed({"--capture-range", "-c"}, by_call ? "cudaProfilerApi" : "nvtx");
  if (!by_call) nsys.set_fixed({"--nvtx-capture", "-p"}, options.capture_range);
  return nsys.finish();
}

Words for_ncu(const ProfileOptions& options, const std::string& path, const RunFacts& facts) {
  ToolCommand ncu({path}, options.tool_arguments, false);
  ncu.set_fixed({"--export", "-o"}, capture_placeholder + std::string(ncu_report_ending));
  ncu.set_default({"--clock-control"}, "none");
  ncu.set_default({"--target-processes"}, "all");
  if (!options.kernel.empty()) ncu.set_fixed({"--kernel-name", "-k"}, "regex:" + options.kernel);
  ncu.set_default({"--launch-skip", "-s"}, std::to_string(options.launch_skip));
  ncu.set_default({"--launch-count", "-c"}, std::to_string(options.launch_count));
  if (!ncu.user_gives({"--set", "--section", "--metrics"})) {
    for (const char* section : {"SpeedOfLight", "LaunchStats", "Occupancy",
                                "MemoryWorkloadAnalysis", "SourceCounters", "PmSampling"})
      ncu.set_fixed({"--section"}, section);
    ncu.set_default({"--import-source"}, "yes");
  }
  if (options.kill) ncu.set_fixed({"--kill"}, "yes");
  if (!options.lockstep) return ncu.finish();
  ncu.set_default({"--replay-mode"}, "application");
  ncu.set_fixed({"--communicator"}, "tcp");
  ncu.set_default({"--communicator-tcp-hostname"}, address_placeholder);
  ncu.set_default({"--communicator-tcp-port"}, std::to_string(facts.lockstep_port));
  ncu.set_fixed({"--communicator-tcp-num-peers"}, "{world_size}");
  ncu.set_fixed({"--lockstep-kernel-launch"});
  return ncu.finish();
}

Words for_sanitizer(const ProfileOptions& options, const std::string& path, const RunFacts& facts) {
  ToolCommand sanitizer({path}, options.tool_arguments, false);
  sanitizer.set_fixed({"--tool"}, options.check);
  sanitizer.set_fixed({"--log-file"}, capture_placeholder + std::string(tracing::tool_log_ending));
  // Each instance takes a port of its own, out of ten by default.
  sanitizer.set_default({"--max-connections"}, "1000");
  // Libraries probe with calls that they expect to fail.
  if (options.check == "memcheck") sanitizer.set_default({"--report-api-errors"}, "no");
  // A group may have only host tests.
  if (facts.linked) sanitizer.set_default({"--require-cuda-init"}, "no");
  return sanitizer.finish();
}

}  // namespace

Words tool_words(const ProfileOptions& options, const Installed& tool, const RunFacts& facts) {
  if (options.tool == "nsys") return for_nsys(options, tool.path);
  if (options.tool == "ncu") return for_ncu(options, tool.path, facts);
  if (options.tool == "sanitizer") return for_sanitizer(options, tool.path, facts);
  return {tool.path};
}

bool restarts_ranks(const ProfileOptions& options) {
  const std::string words = join(options.tool_arguments, "=");
  return options.tool == "ncu" &&
         (options.lockstep || words.find("--replay-mode=app") != std::string::npos);
}

}  // namespace muster::profile
