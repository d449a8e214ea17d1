#pragma once

// A profile's summary, as tables that have the same form for every tool.

#include <cstddef>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

namespace muster {

inline constexpr int table_format = 1;
inline constexpr const char* profile_file = "profile.json";

struct Table {
  enum class Unit { text, number, seconds, bytes, percent };
  struct Column {
    std::string key;  ///< in CSV; people read it with spaces for the underscores
    Unit unit = Unit::text;
  };
  /// A number that is not known is NaN.
  using Cell = std::variant<std::string, double>;

  std::string name;   ///< its file is profile-NAME.csv
  std::string title;  ///< empty for a table that is only written to that file
  std::string note;
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::size_t rows_left_out = 0;

  std::string file_name() const { return "profile-" + name + ".csv"; }
};

template <class Number>
Table::Cell number_cell(Number value) {
  return static_cast<double>(value);
}

std::string table_csv(const Table& table);
std::string table_markdown(const Table& table);
std::string table_html(const Table& table);
/// With its columns lined up, for a terminal.
std::string table_text(const Table& table, std::size_t most_rows);

/// Writes each table's CSV file, and the first rows of those with a title to profile.json, from
/// which summary.md and report.html take them. Throws MachineError.
void write_tables(const std::vector<Table>& tables, const std::filesystem::path& folder);

/// Empty unless the folder has a profile.json of muster's. A damaged one gives a table that says
/// so.
std::vector<Table> read_tables(const std::filesystem::path& folder);

}  // namespace muster
