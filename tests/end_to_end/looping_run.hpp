#pragma once

#include <cstdint>
#include <sstream>

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {

/// Runs subjects/looping.cpp.
class LoopingRun : public MusterRun {
 protected:
  struct Visit {
    std::string test;
    std::uint64_t seed = 0;
    int pid = 0;
  };

  /// Writes its results to `out`.
  int loop(Words options = {}) {
    std::filesystem::remove(dir / "visits");
    options.insert(options.end(), {program("looping"), "-o", out});
    return muster("run", options);
  }

  std::vector<Visit> visits_to(const std::string& test) const {
    std::vector<Visit> found;
    std::istringstream lines(contents(dir / "visits"));
    for (Visit one; lines >> one.test >> one.seed >> one.pid;) {
      if (one.test == test) found.push_back(one);
    }
    return found;
  }

  std::string report_file(const std::string& name) const { return contents(out / name); }
};

}  // namespace muster::testing_support
