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

class Preset {
 public:
  Preset(Words start, const Words& users, bool joined)
      : words_(std::move(start)), users_(users), joined_(joined) {}

  bool user_gives(std::initializer_list<std::string_view> names) const {
    return std::any_of(users_.begin(), users_.end(), [&](std::string_view word) {
      const std::size_t length = word.starts_with("--") ? word.find('=') : 2;
      return std::count(names.begin(), names.end(), word.substr(0, length)) > 0;
    });
  }

  /// `names` are the option's own, then any short form.
  void offer(std::initializer_list<std::string_view> names, const std::string& value) {
    if (!user_gives(names)) insist(names, value);
  }

  void insist(std::initializer_list<std::string_view> names, const std::string& value = {}) {
    const std::string name(*names.begin());
    if (user_gives(names))
      throw UsageError("muster sets " + name + " itself, so --tool-arg cannot");
    words_.push_back(joined_ && !value.empty() ? name + "=" + value : name);
    if (!joined_ && !value.empty()) words_.push_back(value);
  }

  Words finish() {
    words_.insert(words_.end(), users_.begin(), users_.end());
    return words_;
  }

 private:
  Words words_;
  const Words& users_;
  bool joined_;
};

Words for_nsys(const ProfileOptions& options, const std::string& path) {
  Preset nsys({path, "profile"}, options.tool_arguments, true);
  nsys.insist({"--output", "-o"}, capture_placeholder);
  nsys.insist({"--export"}, "sqlite");
  nsys.offer({"--trace", "-t"}, "cuda,nvtx");
  nsys.offer({"--cuda-graph-trace"}, "node");
  nsys.offer({"--cuda-memory-usage"}, "true");
  if (!nsys.user_gives({"--sample", "-s", "--cpuctxsw"})) {
    nsys.insist({"--sample"}, "none");
    nsys.insist({"--cpuctxsw"}, "none");
  }
  // A daemon of the rank's must not hold nsys up, and the end of a capture must not end the rank.
  nsys.offer({"--wait"}, "primary");
  nsys.offer({"--kill"}, "none");
  if (options.capture_range.empty()) return nsys.finish();
  nsys.offer({"--capture-range-end"}, "stop");
  const bool by_call = options.capture_range == "cudaProfilerApi";
  nsys.insist({"--capture-range", "-c"}, by_call ? "cudaProfilerApi" : "nvtx");
  if (!by_call) nsys.insist({"--nvtx-capture", "-p"}, options.capture_range);
  return nsys.finish();
}

Words for_ncu(const ProfileOptions& options, const std::string& path, const Occasion& occasion) {
  Preset ncu({path}, options.tool_arguments, false);
  ncu.insist({"--export", "-o"}, capture_placeholder + std::string(ncu_report_ending));
  ncu.offer({"--clock-control"}, "none");
  ncu.offer({"--target-processes"}, "all");
  if (!options.kernel.empty()) ncu.insist({"--kernel-name", "-k"}, "regex:" + options.kernel);
  ncu.offer({"--launch-skip", "-s"}, std::to_string(options.launch_skip));
  ncu.offer({"--launch-count", "-c"}, std::to_string(options.launch_count));
  if (!ncu.user_gives({"--set", "--section", "--metrics"})) {
    for (const char* section : {"SpeedOfLight", "LaunchStats", "Occupancy",
                                "MemoryWorkloadAnalysis", "SourceCounters", "PmSampling"})
      ncu.insist({"--section"}, section);
    ncu.offer({"--import-source"}, "yes");
  }
  if (options.kill) ncu.insist({"--kill"}, "yes");
  if (!options.lockstep) return ncu.finish();
  ncu.offer({"--replay-mode"}, "application");
  ncu.insist({"--communicator"}, "tcp");
  ncu.offer({"--communicator-tcp-hostname"}, address_placeholder);
  ncu.offer({"--communicator-tcp-port"}, std::to_string(occasion.lockstep_port));
  ncu.insist({"--communicator-tcp-num-peers"}, "{world_size}");
  ncu.insist({"--lockstep-kernel-launch"});
  return ncu.finish();
}

Words for_sanitizer(const ProfileOptions& options, const std::string& path,
                    const Occasion& occasion) {
  Preset sanitizer({path}, options.tool_arguments, false);
  sanitizer.insist({"--tool"}, options.check);
  sanitizer.insist({"--log-file"}, capture_placeholder + std::string(tracing::tool_log_ending));
  // Each instance takes a port of its own, out of ten by default.
  sanitizer.offer({"--max-connections"}, "1000");
  // Libraries probe with calls that they expect to fail.
  if (options.check == "memcheck") sanitizer.offer({"--report-api-errors"}, "no");
  // A group may have only host tests.
  if (occasion.linked) sanitizer.offer({"--require-cuda-init"}, "no");
  return sanitizer.finish();
}

}  // namespace

Words tool_words(const ProfileOptions& options, const Installed& tool, const Occasion& occasion) {
  if (options.tool == "nsys") return for_nsys(options, tool.path);
  if (options.tool == "ncu") return for_ncu(options, tool.path, occasion);
  if (options.tool == "sanitizer") return for_sanitizer(options, tool.path, occasion);
  return {tool.path};
}

bool restarts_ranks(const ProfileOptions& options) {
  const std::string words = join(options.tool_arguments, "=");
  return options.tool == "ncu" &&
         (options.lockstep || words.find("--replay-mode=app") != std::string::npos);
}

}  // namespace muster::profile
