#include "harness/profile/summaries.hpp"

#include <fcntl.h>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"
#include "core/text/phrases.hpp"
#include "core/trace/findings.hpp"
#include "core/trace/variables.hpp"
#include "harness/launch/capture.hpp"
#include "harness/profile/ncu_metrics.hpp"
#include "harness/trace/load.hpp"
#include "harness/trace/summary.hpp"
#include "reporters/files.hpp"

namespace muster::profile {
namespace {

namespace fs = std::filesystem;
using namespace tracing;

class CaptureReader {
 public:
  CaptureReader(const ProfileOptions& options, const Installed& tool, const fs::path& folder,
                std::set<int> ranks)
      : options_(options), tool_(tool), folder_(folder), missing_(std::move(ranks)) {}

  Summary read() {
    if (options_.tool == "ncu") {
      read_metrics();
    } else if (options_.tool == "sanitizer") {
      read_findings();
    } else {
      read_timelines(options_.tool == "trace" ? trace_ending : export_ending);
    }
    if (options_.tool == "nsys" && options_.capture_range.empty())
      require_an_export_of_each_group();
    if (!missing_.empty()) {
      summary_.problems.push_back("no capture with GPU work came from " +
                                  rank_list({missing_.begin(), missing_.end()}) + ". " + advice());
    }
    return std::move(summary_);
  }

 private:
  /// `read` says whether the file shows any GPU work.
  template <class Read>
  void for_each_capture(const char* ending, Read read) {
    for (const fs::path& file : rank_files(folder_ / captures_folder, ending)) {
      const int rank = *rank_in_name(file);
      try {
        if (read(file, rank)) missing_.erase(rank);
      } catch (const UsageError& error) {
        summary_.problems.emplace_back(error.what());
        missing_.erase(rank);
      }
    }
  }

  void read_timelines(const char* ending) {
    Timelines all;
    for_each_capture(ending, [&](const fs::path& file, int rank) {
      bool any = false;
      for (Timeline& timeline : load_timelines(file)) {
        timeline.rank = rank;
        const bool worked = !timeline.operations.empty();
        any = any || worked || !timeline.flaw.empty();
        if (!timeline.flaw.empty())
          summary_.problems.push_back(file.string() + " " + timeline.flaw);
        if (worked) all.push_back(std::move(timeline));
      }
      return any;
    });
    for_each_capture(".qdstrm", [](const fs::path& file, int) -> bool {
      throw UsageError("nsys could not convert " + file.string() +
                       ". Its importer needs libdw.so.1 and libelf.so.1: install libdw1, or put "
                       "them on LD_LIBRARY_PATH");
    });
    if (all.empty()) return;
    write_file(folder_ / perfetto_file, perfetto_json(all));
    summary_.tables = summary_tables(all);
  }

  /// Each rank of each group has a log, and nsys writes an export beside it even without GPU work.
  void require_an_export_of_each_group() {
    for (fs::path file : rank_files(folder_ / captures_folder, tool_log_ending)) {
      std::error_code ignored;
      if (missing_.contains(*rank_in_name(file)) ||
          fs::exists(file.replace_extension(".qdstrm"), ignored) ||
          fs::exists(file.replace_extension(export_ending), ignored))
        continue;
      summary_.problems.push_back("nsys did not write " + file.string() + ". See the rank's log");
    }
  }

  void read_metrics() {
    std::vector<std::string> names;
    names.reserve(key_metrics.size());
    for (const KeyMetric& metric : key_metrics) names.emplace_back(metric.name);
    Environment environment = inherited_environment();
    environment["LC_ALL"] = "C";
    std::map<int, std::vector<ProfiledLaunch>> by_rank;
    for_each_capture(ncu_report_ending, [&](const fs::path& file, int rank) {
      // `capture` keeps only the end of stdout, so the CSV goes to the channel, kept whole.
      const Captured answer = capture(
          {"sh", "-c", "exec \"$@\" >&" + std::to_string(channel_fd), "sh", tool_.path, "--import",
           file, "--csv", "--page", "raw", "--print-units", "base", "--metrics", join(names, ",")},
          environment, Seconds::zero());
      try {
        if (!answer.succeeded())
          throw UsageError("ncu " + answer.describe({}) + "\n" + answer.channel);
        for (ProfiledLaunch& launch : read_ncu_csv(answer.channel))
          by_rank[rank].push_back(std::move(launch));
      } catch (const UsageError& error) {
        throw UsageError("cannot read " + file.string() + ": " + error.what());
      }
      return true;
    });
    if (!by_rank.empty()) summary_.tables = {metrics_table(by_rank)};
  }

  void read_findings() {
    Table table{"findings",
                "Findings of " + options_.check,
                "The logs in captures/ have each one, with its stack.",
                {{"rank", Table::Unit::number}, {"findings", Table::Unit::number}, {"first"}}};
    std::map<int, std::vector<std::string>> by_rank;
    for_each_capture(tool_log_ending, [&](const fs::path& file, int rank) {
      const std::string log = whole_file(file);
      std::vector<std::string> findings = findings_in(log);
      if (findings.empty() && checked_nothing(log)) return false;
      std::vector<std::string>& own = by_rank[rank];
      for (std::string& finding : findings) own.push_back(std::move(finding));
      return true;
    });
    for (const auto& [rank, findings] : by_rank) {
      std::vector<std::string> lines = split(findings.empty() ? "" : findings.front(), '\n');
      lines.resize(2);
      table.rows.push_back({number_cell(rank), number_cell(findings.size()),
                            std::string(trim(lines[0] + " " + std::string(trim(lines[1]))))});
    }
    if (!by_rank.empty()) summary_.tables = {table};
  }

  std::string advice() const {
    const fs::path log = folder_ / "ranks" / ("rank-" + std::to_string(*missing_.begin()) + ".log");
    std::string text = "Make sure that it runs a kernel";
    if (!options_.capture_range.empty()) text += " inside --capture-range";
    if (options_.tool == "ncu") text += " that --kernel and --launch-skip let through";
    if (whole_file(log).find("ERR_NVGPUCTRPERM") != std::string::npos) {
      text =
          "The driver keeps the GPU's counters from this user: run as root, or have an "
          "administrator load it with NVreg_RestrictProfilingToAdminUsers=0";
    }
    return text + ". See " + log.string();
  }

  const ProfileOptions& options_;
  const Installed& tool_;
  const fs::path& folder_;
  std::set<int> missing_;
  Summary summary_;
};

}  // namespace

Summary summarise(const ProfileOptions& options, const Installed& tool, const fs::path& folder,
                  const std::set<int>& ranks) {
  Summary summary = CaptureReader(options, tool, folder, ranks).read();
  // Removes the ranks' bookkeeping: the sanitizer log offsets, and logs that only reserved a name.
  std::error_code ignored;
  for (const fs::path& file : rank_files(folder / captures_folder, charged_ending))
    fs::remove(file, ignored);
  for (const fs::path& file : rank_files(folder / captures_folder, tool_log_ending)) {
    if (fs::is_empty(file, ignored)) fs::remove(file, ignored);
  }
  return summary;
}

std::string whole_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_at(file.get(), 0, size_of_file(file.get())) : "";
}

}  // namespace muster::profile
