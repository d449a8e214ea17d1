#pragma once

#include <vector>

#include "core/model/checklist.hpp"
#include "core/model/report.hpp"

namespace muster {

/// Whether results under --against, of one run or several, compared anything.
class OldBuildTally {
 public:
  static constexpr const char* entry_name = "(old build)";

  void add(const CaseResult& result) {
    if (!result.info.quarantined_until.empty()) return;
    for (const MeasurementRecord& record : result.measurements()) {
      measured_ = true;
      if (record.standing && record.standing->kind != Standing::Kind::no_baseline) compared_ = true;
    }
  }

  std::vector<Gap> gaps() const {
    if (!measured_ || compared_) return {};
    return {{entry_name,
             "tests measured, but the old build makes none of their measurements, so nothing was "
             "compared"}};
  }

 private:
  bool measured_ = false;
  bool compared_ = false;
};

}  // namespace muster
