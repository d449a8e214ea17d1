// The alignment for people: as a page, and on the console.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text/phrases.hpp"
#include "harness/trace/charts.hpp"
#include "reporters/data/table.hpp"
#include "reporters/html/assets.hpp"
#include "reporters/html/text.hpp"
#include "reporters/text/printable.hpp"

namespace muster::tracing {
namespace {

using Unit = Table::Unit;
using Kernels = std::vector<const MatchedKernel*>;

constexpr std::size_t most_shown = 400;  ///< in a chart or a table

double gap(const MatchedKernel& one) {
  return one.calls * std::abs(one.target.duration.median - one.reference.duration.median);
}

/// Those that add most to the error, in their order.
Kernels farthest_apart(const Alignment& alignment, std::size_t count) {
  Kernels kernels;
  for (const MatchedKernel& one : alignment.kernels) kernels.push_back(&one);
  std::stable_sort(kernels.begin(), kernels.end(),
                   [](const auto* a, const auto* b) { return gap(*a) > gap(*b); });
  kernels.resize(std::min(kernels.size(), count));
  std::sort(kernels.begin(), kernels.end(), std::less<>());
  return kernels;
}

Table overview(const std::vector<Alignment>& alignments) {
  Table table{.title = "Targets",
              .columns = {{"target"},
                          {"reference"},
                          {"iterations"},
                          {"kernels", Unit::number},
                          {"unmatched", Unit::number},
                          {"time_matched", Unit::percent},
                          {"correlation", Unit::number},
                          {"error", Unit::percent},
                          {"bias", Unit::percent},
                          {"end_error", Unit::percent}}};
  for (const Alignment& one : alignments) {
    const double percent = one.kernels.empty() ? NAN : 100;
    table.rows.push_back({one.target.name, one.reference.name,
                          fmt::format("{} and {}", one.target.iterations, one.reference.iterations),
                          number_cell(one.kernels.size()),
                          number_cell(one.reference.unmatched.size() + one.target.unmatched.size()),
                          100 * std::min(one.reference.matched_share, one.target.matched_share),
                          one.correlation.value_or(NAN), percent * one.error, percent * one.bias,
                          percent * one.end_error});
  }
  return table;
}

/// A reference's are given once, however many targets it has.
std::vector<std::string> notes_of(const std::vector<Alignment>& alignments) {
  std::vector<std::string> notes;
  for (const Alignment& one : alignments) {
    for (const Side* side : {&one.reference, &one.target}) {
      for (const std::string& note : side->notes) {
        const std::string line = printable_line(side->name + " " + note);
        if (std::count(notes.begin(), notes.end(), line) == 0) notes.push_back(line);
      }
    }
  }
  return notes;
}

Table matched_table(const std::string& title, const Kernels& kernels, bool with_ends) {
  Table table{.title = title,
              .note = "Each spread is the distance between the quartiles of the time before it.",
              .columns = {{"range"}, {"kernel"}, {"change", Unit::percent}}};
  for (const char* key : {"reference", "target", "reference_end", "target_end"})
    table.columns.insert(table.columns.end(), {{key, Unit::seconds}, {"spread", Unit::seconds}});
  if (!with_ends) table.columns.resize(table.columns.size() - 4);
  for (const MatchedKernel* one : kernels) {
    auto& row = table.rows.emplace_back();
    row = {one->reference.range.text(), one->id.name.text(),
           100 * (one->target.duration.median / one->reference.duration.median - 1)};
    for (const Spread& time :
         {one->reference.duration, one->target.duration, one->reference.end, one->target.end})
      row.insert(row.end(), {time.median, time.high - time.low});
  }
  return table;
}

Table unmatched_table(const Alignment& alignment) {
  Table table{.title = "Unmatched kernels",
              .note = "Calls and time are those of an average iteration.",
              .columns = {{"only_in"},
                          {"range"},
                          {"kernel"},
                          {"grid,_block"},
                          {"calls", Unit::number},
                          {"time", Unit::seconds}}};
  for (const Side* side : {&alignment.reference, &alignment.target}) {
    for (const auto& [id, range, calls, time] : side->unmatched) {
      table.rows.push_back({side == &alignment.target ? "target" : "reference", range.text(),
                            id.name.text(),
                            fmt::format("{}x{}x{}, {}x{}x{}", id.grid[0], id.grid[1], id.grid[2],
                                        id.block[0], id.block[1], id.block[2]),
                            calls, time});
    }
  }
  std::stable_sort(table.rows.begin(), table.rows.end(),
                   [](const auto& a, const auto& b) { return b.back() < a.back(); });
  return table;
}

std::string details(const Alignment& one, const Limits& limits) {
  const std::string fault = one.fault(limits);
  std::string page = fmt::format(
      "<h3 class=\"entry {}\">{}</h3>\n", fault.empty() ? "good" : "bad",
      html::escaped(printable_line(one.target.name + ": " + (fault.empty() ? "agrees" : fault))));
  const Kernels kernels = farthest_apart(one, most_shown);
  if (kernels.size() < one.kernels.size())
    page += fmt::format("<p>Only the {} kernels that differ most are shown.</p>\n", most_shown);
  if (!kernels.empty())
    page += charts(kernels) + table_html(matched_table("Matched kernels", kernels, true));
  Table unmatched = unmatched_table(one);
  if (unmatched.rows.size() > most_shown) unmatched.note += " alignment.json has the shorter ones.";
  unmatched.rows.resize(std::min(unmatched.rows.size(), most_shown));
  return unmatched.rows.empty() ? page : page + table_html(unmatched);
}

}  // namespace

std::string alignment_page(const std::vector<Alignment>& alignments, const Limits& limits) {
  const bool passed = all_agree(alignments, limits);
  std::string page = fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>muster align: {0}</title><style>
{1}</style></head><body>
<header class="{2}"><h1>muster align: {0}</h1>
<p>An error of {3} is allowed, and {4} of each side's kernel time must match.</p></header>
)",
      passed ? "passed" : "failed", html::style, passed ? "good" : "bad",
      percent_text(limits.tolerance), percent_text(limits.least_match));
  page += table_html(overview(alignments));
  for (const std::string& note : notes_of(alignments))
    page += "<p>" + html::escaped(note) + "</p>\n";
  for (const Alignment& one : alignments) page += details(one, limits);
  return page + "</body></html>\n";
}

std::string alignment_text(const std::vector<Alignment>& alignments, const Limits& limits) {
  constexpr std::size_t most_rows = 4;
  std::string text = table_text(overview(alignments), alignments.size());
  for (const std::string& note : notes_of(alignments)) text += "NOTE  " + note + "\n";
  for (const Alignment& one : alignments) {
    const std::string fault = one.fault(limits);
    if (fault.empty()) continue;
    text += "\nFAIL  " + printable_line(one.target.name + ": " + fault) + "\n";
    if (one.error > limits.tolerance) {
      text += table_text(matched_table("Farthest apart", farthest_apart(one, most_rows), false),
                         most_rows);
    }
    if (const Table table = unmatched_table(one); !table.rows.empty())
      text += table_text(table, most_rows);
  }
  return text;
}

}  // namespace muster::tracing
