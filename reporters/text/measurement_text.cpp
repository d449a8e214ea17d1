#include "reporters/text/measurement_text.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstddef>

#include "core/text/phrases.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

constexpr std::size_t max_name_bytes = 300;

/// At least three significant digits, with an exponent only for the very small.
std::string figure(double value) {
  if (value < 1) return fmt::format("{:#.3g}", value);
  return fmt::format("{:.{}f}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

void add(std::string& text, const std::string& part) {
  if (!text.empty() && !part.empty()) text += ", ";
  text += part;
}

std::string of_peak(double share) {
  return share > 0 ? " (" + percent_text(share) + " of peak)" : "";
}

std::string pairing_text(const Pairing& pairing) {
  const std::string other = "\"" + printable_line(pairing.other, max_name_bytes) + "\"";
  const std::string interval =
      pairing.high > 0 ? " [" + figure(pairing.low) + "x, " + figure(pairing.high) + "x]" : "";
  if (!pairing.speedup) return "inconclusive against " + other + interval;
  return "speed-up " + figure(*pairing.speedup) + "x over " + other + interval;
}

}  // namespace

std::string measurement_line(const MeasurementRecord& record) {
  std::string text = printable_line(record.name, max_name_bytes) + ": " + median_text(record) +
                     " " + interval_text(record) + ", P95 " + time_text(record.p95);
  add(text, rates_text(record));
  if (record.peak_memory > 0) {
    add(text, "peak memory " + bytes_text(static_cast<double>(record.peak_memory)));
  }
  add(text, remarks_text(record));
  return text;
}

std::string median_text(const MeasurementRecord& record) {
  const std::string time = time_text(record.median);
  return record.shared ? fmt::format("{} ({})", time, shared_mark) : time;
}

std::string interval_text(const MeasurementRecord& record) {
  return "[" + time_text(record.low) + ", " + time_text(record.high) + "]";
}

std::string rates_text(const MeasurementRecord& record) {
  std::string text;
  if (record.bytes_per_second() > 0) {
    text = bandwidth_text(record.bytes_per_second()) + of_peak(record.share_of_peak_bandwidth());
  }
  if (record.bus_bytes_per_second() > 0) {
    add(text, "bus " + bandwidth_text(record.bus_bytes_per_second()));
  }
  if (record.flops_per_second() > 0) {
    add(text, arithmetic_text(record.flops_per_second()) + of_peak(record.share_of_peak_flops()));
  }
  return text;
}

std::string remarks_text(const MeasurementRecord& record) {
  std::string text;
  if (record.pairing) add(text, pairing_text(*record.pairing));
  if (record.standing) add(text, standing_text(*record.standing));
  if (record.straggler) add(text, "straggler " + rank_list({*record.straggler}));
  if (record.throttled > 0) {
    add(text, "throttled in " + counted(record.throttled, "sample"));
  }
  if (record.includes_launch) add(text, "launch delay included");
  return text;
}

std::string standing_text(const Standing& standing) {
  if (standing.kind == Standing::Kind::no_baseline) return "no baseline";
  if (standing.low && standing.high) {
    const std::string doubt = !standing.doubtful_mean ? ""
                                                      : ", but the mean may be " +
                                                            change_text(*standing.doubtful_mean) +
                                                            " and needs more --against-time";
    return fmt::format("{}{}: {} [{}, {}] against the old build's {}{} ({} allowed){}",
                       name_of(standing.kind), standing.uncertain ? " (uncertain)" : "",
                       change_text(standing.change), change_text(*standing.low),
                       change_text(*standing.high), standing.of_mean ? "mean of " : "",
                       time_text(standing.baseline), percent_text(standing.allowed), doubt);
  }
  return fmt::format("{}: {} against the baseline's {} ({} allowed)", name_of(standing.kind),
                     change_text(standing.change), time_text(standing.baseline),
                     percent_text(standing.allowed));
}

std::string_view name_of(Standing::Kind kind) {
  if (kind == Standing::Kind::unchanged) return "unchanged";
  if (kind == Standing::Kind::faster) return "faster";
  return kind == Standing::Kind::slower ? "slower" : "no_baseline";
}

bool has_moved(const MeasurementRecord& record) {
  return record.standing && (record.standing->kind == Standing::Kind::faster ||
                             record.standing->kind == Standing::Kind::slower);
}

std::string bytes_text(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return (bytes == std::floor(bytes) ? decimal(bytes) : figure(bytes)) + " " + units.at(unit);
}

std::string bandwidth_text(double bytes_per_second) {
  return figure(bytes_per_second / 1e9) + " GB/s";
}

std::string arithmetic_text(double flops_per_second) {
  return figure(flops_per_second / 1e12) + " TFLOP/s";
}

std::string ratio_text(double ratio) {
  return (ratio >= 1 && ratio < 2 ? fmt::format("{:.3f}", ratio) : figure(ratio)) + "x";
}

std::string commit_text(const std::string& hash) { return printable_line(hash.substr(0, 8)); }

std::string left_out_text(const CaseInfo& info) {
  return printable_line(info.id.name, max_name_bytes) + " (" + counted(info.id.world_size, "rank") +
         ") does not sweep the points of " +
         counted(std::ssize(info.baseline_left_out), "measurement") +
         " in the baseline, so nothing gates " +
         printable_line(join(info.baseline_left_out, ", "), 1000);
}

std::string change_text(double change) { return fmt::format("{:+.1f}%", change * 100); }

}  // namespace muster
