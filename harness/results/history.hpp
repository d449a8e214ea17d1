#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/model/report.hpp"

namespace muster {

/// Gathers the measurements of runs, in any order, by commit.
class HistoryBuilder {
 public:
  /// Passes over a run that names no commit, and one under a profiler.
  void add(const Report& run);

  History finish() const;

 private:
  struct Times {
    std::int64_t committed = 0;
    std::pair<std::int64_t, std::int64_t> first_run;  ///< in seconds, and in nanoseconds if known
  };
  /// By commit and host: a point for each time that it was measured.
  using Taken = std::map<std::pair<std::string, std::string>, std::vector<HistoryPoint>>;

  std::map<std::string, Times> commits_;
  std::map<HistoryKey, Taken> taken_;
};

}  // namespace muster
