#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tests/unit/reporters/samples.hpp"

namespace muster::samples {

inline MeasurementRecord timed(std::string name, double median, double bytes = 0) {
  return {.name = std::move(name),
          .mode = "hot",
          .samples = 20,
          .median = median,
          .p95 = median * 1.25,
          .spread = 0.125,
          .low = median * 0.99,
          .high = median * 1.01,
          .bytes = bytes};
}

/// With every part that a report can tell.
inline MeasurementRecord full_record() {
  MeasurementRecord record = timed("ring", 0.002, 4e6);
  record.flops = 8e9;
  record.bus_factor = 1.5;
  record.peak_bytes_per_second = 8e9;
  record.peak_flops_per_second = 8e12;
  record.peak_memory = 3U << 19;
  record.straggler = 1;
  record.throttled = 3;
  record.includes_launch = true;
  record.tolerance = 2;
  record.pairing = Pairing{"tree", 1.5, 1.4, 1.6};
  record.gpu = "H100";
  record.processor = "Xeon";
  record.shared = true;
  record.process_medians = {0.001, 0.002, 0.003};
  record.standing = Standing{Standing::Kind::faster, 0.004, -0.5, 0.05};
  return record;
}

/// On two ranks.
inline CaseResult measuring(const std::string& name, std::vector<MeasurementRecord> records,
                            Outcome outcome = Outcome::passed) {
  return result(name, {RankResult{.outcome = outcome, .measurements = std::move(records)}, pass});
}

}  // namespace muster::samples
