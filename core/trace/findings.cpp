#include "core/trace/findings.hpp"

#include <algorithm>
#include <array>

#include "core/text/phrases.hpp"

namespace muster::tracing {
namespace {

// Where the sanitizer requires CUDA, "Error: " stands in front, which makes it a finding.
constexpr const char* no_cuda_notice = "Target application terminated before first instrumented";

bool is_no_finding(std::string_view line) {
  constexpr std::array starts = {"COMPUTE-SANITIZER",
                                 "ERROR SUMMARY",
                                 "RACECHECK SUMMARY",
                                 "LEAK SUMMARY",
                                 "Target application returned an error",
                                 no_cuda_notice,
                                 "Tracking kernels launched by child processes requires"};
  return std::any_of(starts.begin(), starts.end(),
                     [&](const char* start) { return line.starts_with(start); });
}

}  // namespace

std::vector<std::string> findings_in(std::string_view log) {
  std::vector<std::string> findings;
  bool inside = false;
  for (const std::string& whole : split(log, '\n')) {
    std::string_view line = whole;
    line.remove_prefix(std::min(line.find_first_not_of('='), line.size()));
    if (line.starts_with(' ')) line.remove_prefix(1);
    if (trim(line).empty() || is_no_finding(line)) {
      inside = false;
    } else if (line.starts_with(' ')) {
      if (inside) findings.back().append("\n  ").append(trim(line));
    } else {
      findings.emplace_back(trim(line));
      inside = true;
    }
  }
  return findings;
}

bool checked_nothing(std::string_view log) {
  return log.empty() || log.find(no_cuda_notice) != std::string_view::npos;
}

std::string describe_findings(const std::vector<std::string>& findings) {
  constexpr std::size_t most_findings = 2;
  constexpr std::size_t most_lines = 8;
  std::string text = "compute-sanitizer has " + counted(std::ssize(findings), "finding") + ":";
  for (std::size_t i = 0; i < std::min(findings.size(), most_findings); ++i) {
    std::vector<std::string> lines = split(findings[i], '\n');
    lines.resize(std::min(lines.size(), most_lines));
    text += "\n" + join(lines, "\n");
  }
  return text;
}

}  // namespace muster::tracing
