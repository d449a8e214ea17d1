#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/os/descriptor.hpp"

namespace muster {

/// The files ranks/rank-N.log. Ranks write to them directly, so a flood costs the runner nothing.
class LogFolder {
 public:
  explicit LogFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

 private:
  friend class RankLog;
  struct Use {
    bool busy = false;
    std::vector<Descriptor> spools;  ///< finished, and waiting for the file to be free
  };
  Descriptor open(int rank) const;

  std::filesystem::path folder_;
  std::map<int, Use> uses_;
};

/// One group's stretch of a rank's log. While another group has the file, it goes to a spool.
class RankLog {
 public:
  RankLog(LogFolder& folder, int rank, const std::string& heading);
  RankLog(const RankLog&) = delete;
  RankLog& operator=(const RankLog&) = delete;
  ~RankLog();

  int fd() const { return file_.get(); }

  void mark_step() { step_began_ = size_of_file(fd()); }

  /// The last lines since `mark_step`, without GoogleTest's own.
  std::string tail() const { return last_lines(step_began_, false); }

  /// For a rank that keeps no step with the runner: the last lines of the latest test.
  std::string latest() const { return last_lines(group_began_, true); }

  /// Gives the lines that have appeared since the last call. `to_end` adds an unfinished one.
  void follow(const std::function<void(std::string_view)>& show, bool to_end);

 private:
  std::string last_lines(std::uint64_t start, bool of_latest_test) const;

  LogFolder& folder_;
  int rank_;
  bool spooled_;
  Descriptor file_;
  std::uint64_t group_began_ = 0;
  std::uint64_t step_began_ = 0;
  std::uint64_t followed_ = 0;
};

}  // namespace muster
