#pragma once

// muster.toml, as tables of plain values. What the keys mean is not known here.

#include <string>
#include <string_view>
#include <vector>

namespace muster {

struct SuiteKey {
  enum class Shape { text, boolean, list, table };

  std::string name;
  std::string place;  ///< as "muster.toml:3: suites.unit.ranks"
  Shape shape = Shape::text;
  /// Numbers as their digits, a boolean as "1" or "0", and a table's entries as NAME=VALUE.
  std::vector<std::string> values;
};

struct SuiteTable {
  std::string name;
  std::string place;  ///< as "muster.toml:2: suites.unit"
  std::vector<SuiteKey> keys;
};

/// Everything is in the file's order.
struct SuiteFile {
  SuiteTable defaults;
  std::vector<SuiteTable> suites;
  std::vector<SuiteTable> presets;
};

/// Throws UsageError, naming `origin`, the line and the key.
SuiteFile parse_suite_file(std::string_view text, const std::string& origin);

/// ". Did you mean ranks?", with the nearest of the choices, or a list of them if none is near.
std::string suggestion(const std::string& word, const std::vector<std::string>& choices);

}  // namespace muster
