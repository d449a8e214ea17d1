#include "harness/gate/traced_work.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text/phrases.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

std::string line_for(const event::GpuWork& work) {
  constexpr std::size_t longest_name = 160;
  std::string line = fmt::format("{} in {:g} x {}", time_text(work.seconds), work.count,
                                 printable_line(work.name, longest_name));
  if (work.grid.empty()) return line + ", " + bytes_text(static_cast<double>(work.bytes));
  line += fmt::format(", grid {}, block {}", fmt::join(work.grid, "x"), fmt::join(work.block, "x"));
  if (work.registers > 0) line += ", " + counted(work.registers, "register");
  if (work.bytes > 0) line += ", " + bytes_text(static_cast<double>(work.bytes)) + " shared";
  return line;
}

std::string lines_for(const std::string& build, const event::Traced& traced) {
  constexpr std::ptrdiff_t most_lines = 8;
  const std::string margin = "\n  " + build + "  ";
  if (!traced.obstacle.empty()) return margin + printable_line(traced.obstacle);
  if (traced.work.empty()) return margin + "no GPU work was traced";
  std::vector<event::GpuWork> all = traced.work;
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
  std::string text;
  for (std::ptrdiff_t at = 0; at < std::min(most_lines, std::ssize(all)); ++at)
    text += margin + line_for(all[at]);
  if (std::ssize(all) > most_lines)
    text += margin + "and " + counted(std::ssize(all) - most_lines, "shorter operation");
  return text;
}

}  // namespace

std::string describe_work(const event::Traced& old_one, const event::Traced& new_one) {
  return "one call on rank 0 runs:" + lines_for("old", old_one) + lines_for("new", new_one);
}

}  // namespace muster
