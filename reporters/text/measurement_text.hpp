#pragma once

#include <string>
#include <string_view>

#include "core/model/report.hpp"

// Phrases about a measurement, which all reports share. All results are printable lines.

namespace muster {

inline constexpr std::string_view shared_mark = "shared GPU";
inline constexpr std::string_view shared_warning =
    "Times marked \"shared GPU\" come from ranks that took turns on a GPU, and say nothing of a "
    "machine with a GPU for each rank.";

/// "copy: 128.6 µs [128.1 µs, 129.0 µs], P95 131.0 µs, 4175 GB/s (87.0% of peak)", and whatever
/// else applies.
std::string measurement_line(const MeasurementRecord& record);

/// "128.6 µs", or "128.6 µs (shared GPU)".
std::string median_text(const MeasurementRecord& record);

/// The median's confidence interval, as "[128.1 µs, 129.0 µs]".
std::string interval_text(const MeasurementRecord& record);

/// Bandwidth, bus bandwidth and arithmetic, where they are known.
std::string rates_text(const MeasurementRecord& record);

/// The paired comparison, the baseline comparison, and any warnings about the time. May be empty.
std::string remarks_text(const MeasurementRecord& record);

/// "slower: +25.0% against the baseline's 1.000 ms (5.0% allowed)", or "no baseline".
std::string standing_text(const Standing& standing);

std::string_view name_of(Standing::Kind kind);

/// Whether it is faster or slower than its baseline.
bool has_moved(const MeasurementRecord& record);

/// "256 MiB" or "1.50 KiB".
std::string bytes_text(double bytes);

/// "41.2 GB/s".
std::string bandwidth_text(double bytes_per_second);

/// "4.00 TFLOP/s".
std::string arithmetic_text(double flops_per_second);

/// "1.025x", or "12.5x".
std::string ratio_text(double ratio);

/// The first digits of its hash.
std::string commit_text(const std::string& hash);

/// Names the measurements that the case's baseline has at points which it did not sweep.
std::string left_out_text(const CaseInfo& info);

/// 0.25 as "+25.0%".
std::string change_text(double change);

}  // namespace muster
