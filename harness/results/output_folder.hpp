#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/os/descriptor.hpp"
#include "reporters/html/page.hpp"

namespace muster {

inline constexpr const char* launcher_log_name = "launcher.log";
inline constexpr const char* warm_up_folder_name = "warm-up";

/// Where a run's files go. It is locked against other runners for as long as this lives.
class OutputFolder {
 public:
  /// `chosen`, or a new folder under `root`. Throws MachineError if it cannot be made, and
  /// UsageError if another runner has it.
  OutputFolder(const std::optional<std::filesystem::path>& chosen,
               const std::filesystem::path& root);

  const std::filesystem::path& path() const { return path_; }

  // All of these throw MachineError.

  /// Calls `withdraw` on each report that is not among `inputs`.
  void withdraw_reports(const std::vector<std::string>& inputs) const;
  /// Calls it on the reports, the journal and the ranks' JUnit files.
  void withdraw_earlier_run() const;
  void drop_withdrawn_reports() const;

  /// Removes the files that an earlier run wrote here, and no others.
  void clear_earlier_run() const;

  void make_rank_folder() const;
  void copy_logs_from(const std::filesystem::path& run) const;

 private:
  std::filesystem::path path_;
  Descriptor lock_;
};

/// Renames an earlier report to NAME.earlier, so that it is neither mistaken for this command's
/// report nor lost if the command has a usage error. Throws MachineError.
void withdraw(const std::filesystem::path& file);
void drop_withdrawn(const std::filesystem::path& file);
std::filesystem::path withdrawn(const std::filesystem::path& file);

/// The head and tail of each ranks/rank-N.log in an output folder, by rank. The more logs there
/// are, the less of each is read.
std::vector<html::LogExcerpt> log_excerpts(const std::filesystem::path& folder);

/// Removes what a profiler wrote for the ranks in this output folder. Throws MachineError.
void clear_captures(const std::filesystem::path& folder);

/// The time now in UTC, in strftime's format.
std::string utc_now(const char* format);

}  // namespace muster
