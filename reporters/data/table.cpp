#include "reporters/data/table.hpp"

#include <algorithm>
#include <cmath>

#include "core/text/phrases.hpp"
#include "reporters/data/csv.hpp"
#include "reporters/html/text.hpp"
#include "reporters/markdown/text.hpp"
#include "reporters/text/measurement_text.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using Unit = Table::Unit;

std::string column_title(const Table::Column& column) {
  std::string heading = printable_line(column.key);
  std::replace(heading.begin(), heading.end(), '_', ' ');
  return heading;
}

std::string note_of(const Table& table) {
  std::string note = table.note;
  if (table.rows_left_out > 0) {
    note += (note.empty() ? "" : " ") + table.file_name() + " has " +
            counted(static_cast<long long>(table.rows_left_out), "more row") + ".";
  }
  return printable_line(note);
}

std::size_t characters(const std::string& text) {
  return text.size() - std::count_if(text.begin(), text.end(), continues_utf8);
}

std::string shortened(std::string text, std::size_t most) {
  constexpr std::string_view noise = "(anonymous namespace)::";
  for (auto at = text.find(noise); at != std::string::npos; at = text.find(noise, at))
    text.erase(at, noise.size());
  if (text.size() <= most) return text;
  while (continues_utf8(text[most])) --most;
  return text.substr(0, most) + "...";
}

std::string cell_text(const Table::Cell& cell, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell)) return printable_line(*text);
  const double value = std::get<double>(cell);
  if (!std::isfinite(value)) return "";
  if (unit == Unit::seconds) return value == 0 ? "0" : time_text(value);
  if (unit == Unit::bytes) return bytes_text(value);
  if (unit == Unit::percent) return percent_text(value / 100);
  return value == std::round(value) && std::abs(value) < 1e18
             ? std::to_string(std::llround(value))
             : decimal(std::round(value * 1000) / 1000);
}

/// The headings, then each row.
std::vector<std::vector<std::string>> texts_of(const Table& table, std::size_t longest) {
  std::vector<std::vector<std::string>> lines(1);
  for (const Table::Column& column : table.columns) lines[0].push_back(column_title(column));
  for (const auto& row : table.rows) {
    auto& line = lines.emplace_back();
    for (std::size_t i = 0; i < table.columns.size(); ++i)
      line.push_back(shortened(cell_text(row.at(i), table.columns[i].unit), longest));
  }
  return lines;
}

}  // namespace

std::string table_csv(const Table& table) {
  std::string csv = "format";
  for (const Table::Column& column : table.columns) {
    csv += "," + column.key;
    csv += column.unit == Unit::seconds   ? "_seconds"
           : column.unit == Unit::bytes   ? "_bytes"
           : column.unit == Unit::percent ? "_percent"
                                          : "";
  }
  for (const auto& row : table.rows) {
    csv += "\r\n" + std::to_string(table_format);
    for (const Table::Cell& cell : row) {
      const double* number = std::get_if<double>(&cell);
      csv += ",";
      if (number == nullptr) csv += csv_text(std::get<std::string>(cell));
      if (number != nullptr && std::isfinite(*number)) csv += decimal(*number);
    }
  }
  return csv + "\r\n";
}

std::string table_markdown(const Table& table) {
  std::string page = "\n## " + markdown::literal(printable_line(table.title)) + "\n\n";
  if (const std::string note = note_of(table); !note.empty())
    page += markdown::literal(note) + "\n\n";
  if (table.rows.empty()) return page;
  const auto lines = texts_of(table, 120);
  for (const auto& line : lines) {
    for (const std::string& text : line) page += "| " + markdown::literal(text) + " ";
    page += "|\n";
    if (&line != &lines.front()) continue;
    for (const Table::Column& column : table.columns)
      page += column.unit == Unit::text ? "|---" : "|--:";
    page += "|\n";
  }
  return page;
}

std::string table_html(const Table& table) {
  std::string page = html::element("h2", printable_line(table.title));
  if (const std::string note = note_of(table); !note.empty()) page += html::element("p", note);
  if (table.rows.empty()) return page;
  page += "<div class=\"scroll\"><table>\n<thead>";
  const auto lines = texts_of(table, 300);
  for (const auto& line : lines) {
    const bool is_head = &line == &lines.front();
    page += "<tr>";
    for (std::size_t i = 0; i < line.size(); ++i) {
      page += is_head ? "<th" : "<td";
      if (table.columns[i].unit != Unit::text) page += " class=\"number\"";
      if (table.columns[i].unit == Unit::text && line[i].size() > 32) page += " class=\"wraps\"";
      page += ">";
      page += html::escaped(line[i]) + (is_head ? "</th>" : "</td>");
    }
    page += is_head ? "</tr></thead><tbody>\n" : "</tr>\n";
  }
  return page + "</tbody></table></div>\n";
}

std::string table_text(const Table& table, std::size_t most_rows) {
  auto lines = texts_of(table, 56);
  lines.resize(std::min(lines.size(), most_rows + 1));
  std::vector<std::size_t> widths(table.columns.size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], characters(line[i]));
  }
  std::string text = printable_line(table.title) + "\n";
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      const std::string padding(widths[i] - characters(line[i]), ' ');
      text += "  " + (table.columns[i].unit == Unit::text ? line[i] + padding : padding + line[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += "\n";
  }
  if (table.rows.size() > most_rows)
    text += "  and " + std::to_string(table.rows.size() - most_rows) + " more\n";
  return text;
}

}  // namespace muster
