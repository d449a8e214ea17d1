#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/os/descriptor.hpp"

namespace muster {

/// The files ranks/rank-N.log.
class LogFolder {
 public:
  explicit LogFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

 private:
  friend class RankLog;
  struct Use {
    bool busy = false;         ///< a running group writes to the file
    bool interrupted = false;  ///< another group's stretch has been added since it last did
  };

  std::filesystem::path folder_;
  std::map<int, Use> uses_;
  int spools_ = 0;
};

/// One group's stretch of a rank's log. While another group has the file, it goes to rank-N.log.K,
/// and is moved to the log when its group ends. A killed runner thus loses nothing.
class RankLog {
 public:
  using Show = std::function<void(std::string_view line)>;

  /// `show`, if there is one, gets each line. Throws MachineError.
  RankLog(LogFolder& folder, int rank, std::string heading, Show show);
  RankLog(const RankLog&) = delete;
  RankLog& operator=(const RankLog&) = delete;
  ~RankLog();

  /// Writes at once, but for GoogleTest's lines of progress, which wait for `flush`.
  void append(std::string_view bytes);
  void flush();
  void show_unfinished_line();

 private:
  LogFolder::Use& use_;
  std::string heading_;
  Show show_;
  std::filesystem::path log_;
  std::filesystem::path spool_;  ///< empty if it writes to the log
  Descriptor file_;
  std::string unwritten_;
  std::string unshown_;
};

}  // namespace muster
