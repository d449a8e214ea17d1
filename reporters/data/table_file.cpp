#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "reporters/data/table.hpp"
#include "reporters/files.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using Json = nlohmann::ordered_json;

const std::vector<std::string> unit_names = {"text", "number", "seconds", "bytes", "percent"};

Json json_of(const Table& table) {
  constexpr std::size_t most_rows = 60;
  const std::size_t kept = std::min(table.rows.size(), most_rows);
  Json columns = Json::array();
  for (const Table::Column& column : table.columns)
    columns.push_back({{"key", column.key}, {"unit", unit_names[static_cast<int>(column.unit)]}});
  Json rows = Json::array();
  for (std::size_t i = 0; i < kept; ++i) {
    Json& row = rows.emplace_back(Json::array());
    for (const Table::Cell& cell : table.rows[i]) {
      const auto* text = std::get_if<std::string>(&cell);
      row.push_back(text != nullptr ? Json(printable_line(*text)) : Json(std::get<double>(cell)));
    }
  }
  return {
      {"name", table.name}, {"title", table.title}, {"note", printable_line(table.note)},
      {"columns", columns}, {"rows", rows},         {"rows_left_out", table.rows.size() - kept}};
}

Table table_of(const Json& json) {
  Table table{json.at("name"), json.at("title"), json.at("note")};
  table.rows_left_out = json.at("rows_left_out");
  for (const Json& column : json.at("columns")) {
    const auto unit =
        std::find(unit_names.begin(), unit_names.end(), column.at("unit").get<std::string>());
    if (unit == unit_names.end()) throw std::runtime_error("a column has an unknown unit");
    table.columns.push_back(
        {column.at("key"), static_cast<Table::Unit>(unit - unit_names.begin())});
  }
  for (const Json& cells : json.at("rows")) {
    auto& row = table.rows.emplace_back();
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const Json& cell = cells.at(i);
      row.push_back(cell.is_string() ? Table::Cell(cell.get<std::string>())
                                     : Table::Cell(cell.is_null() ? NAN : cell.get<double>()));
    }
  }
  return table;
}

}  // namespace

void write_tables(const std::vector<Table>& tables, const std::filesystem::path& folder) {
  Json shown = Json::array();
  for (const Table& table : tables) {
    write_file(folder / table.file_name(), table_csv(table));
    if (!table.title.empty()) shown.push_back(json_of(table));
  }
  write_file(folder / profile_file,
             Json{{"format", table_format}, {"tables", shown}}.dump() + "\n");
}

std::vector<Table> read_tables(const std::filesystem::path& folder) {
  std::ifstream file(folder / profile_file);
  std::vector<Table> tables;
  if (!file) return tables;
  try {
    const Json json = Json::parse(file);
    // A command under test may write its own profile.json to the output folder.
    if (!json.contains("format")) return tables;
    if (json.at("format") != table_format) throw std::runtime_error("it has another format");
    for (const Json& table : json.at("tables")) tables.push_back(table_of(table));
  } catch (const std::exception& error) {
    return {{.title = "Profile",
             .note = std::string("Cannot read ") + profile_file + ": " + error.what()}};
  }
  return tables;
}

}  // namespace muster
