#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace muster {

struct Commit {
  std::string hash;
  /// In seconds since 1970: when it was committed or, if no run says so, when it was first run.
  std::int64_t time = 0;
};

/// What one host measured at one commit. Times are in seconds.
struct HistoryPoint {
  std::size_t commit = 0;  ///< its place among the history's commits
  std::string host;        ///< all of them, under a launcher
  double median = 0;       ///< of the runs' medians
  double low = 0;          ///< the lowest and highest ends of the runs' 95% intervals
  double high = 0;
  int runs = 0;
  bool failed = false;  ///< its test failed in one of them
  /// Against the point before it of the same host. 0.25 is a quarter slower.
  std::optional<double> change;
};

/// Times are comparable only where all of this is equal.
struct HistoryKey {
  std::string binary;
  std::string test;
  std::string name;
  int world_size = 0;
  int nodes = 1;
  std::string mode;
  std::string gpu;
  std::string processor;
  bool shared = false;
  auto operator<=>(const HistoryKey&) const = default;
};

struct MeasurementHistory {
  HistoryKey key;
  std::vector<HistoryPoint> points;  ///< by commit, at two or more
};

/// What runs of several commits measured. It has no say in a verdict.
struct History {
  std::vector<Commit> commits;  ///< oldest first
  std::vector<MeasurementHistory> measurements;
};

}  // namespace muster
