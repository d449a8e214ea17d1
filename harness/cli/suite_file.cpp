// The one file that includes toml++, which is slow to compile.

#include "harness/cli/suite_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <numeric>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, replaced}));
    }
  }
  return row.back();
}

/// A key and its value, with what a message needs to name them.
struct Item {
  std::string name;
  std::string path;
  const toml::node* node;
  toml::source_position position;
};

class TableReader {
 public:
  explicit TableReader(const std::string& origin) : origin_(origin) {}

  std::string place_of(const Item& item) const {
    return origin_ + ":" + std::to_string(item.position.line) + ": " + item.path;
  }

  /// toml++ keeps them by name.
  std::vector<Item> items_of(const Item& parent) const {
    if (!parent.node->is_table()) refuse(parent, "a table, as [" + parent.path + "]");
    std::vector<Item> items;
    for (const auto& [key, value] : *parent.node->as_table()) {
      const std::string name(key.str());
      items.push_back({name, parent.path.empty() ? name : parent.path + "." + name, &value,
                       key.source().begin});
    }
    std::sort(items.begin(), items.end(),
              [](const Item& a, const Item& b) { return a.position < b.position; });
    return items;
  }

  SuiteTable table_of(const Item& item) const {
    SuiteTable table{item.name, place_of(item)};
    for (const Item& one : items_of(item)) table.keys.push_back(key_of(one));
    return table;
  }

  std::vector<SuiteTable> tables_of(const Item& item) const {
    std::vector<SuiteTable> tables;
    for (const Item& one : items_of(item)) {
      if (!one.node->is_table())
        refuse(one, "to be in a table with a name, as [" + item.path + ".NAME]");
      tables.push_back(table_of(one));
    }
    return tables;
  }

 private:
  [[noreturn]] void refuse(const Item& item, const std::string& expected) const {
    throw UsageError(place_of(item) + ": expected " + expected);
  }

  std::string text_of(const Item& item, const toml::node& node) const {
    if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
    if (const auto* real = node.as_floating_point()) return decimal(real->get());
    const auto* text = node.as_string();
    if (text == nullptr || text->get().find('\0') != std::string::npos)
      refuse(item, "text in quotes, or a number");
    return text->get();
  }

  SuiteKey key_of(const Item& item) const {
    SuiteKey key{item.name, place_of(item)};
    if (const auto* flag = item.node->as_boolean()) {
      key.shape = SuiteKey::Shape::boolean;
      key.values = {flag->get() ? "1" : "0"};
    } else if (const auto* list = item.node->as_array()) {
      key.shape = SuiteKey::Shape::list;
      for (const toml::node& one : *list) key.values.push_back(text_of(item, one));
    } else if (item.node->is_table()) {
      key.shape = SuiteKey::Shape::table;
      for (const Item& one : items_of(item))
        key.values.push_back(one.name + "=" + text_of(one, *one.node));
    } else {
      key.values = {text_of(item, *item.node)};
    }
    return key;
  }

  const std::string& origin_;
};

}  // namespace

std::string suggestion(const std::string& word, const std::vector<std::string>& choices) {
  constexpr std::size_t longest_word = 100;
  constexpr std::size_t most_listed = 12;
  if (choices.empty()) return "";
  const auto distance = [&](const std::string& choice) {
    return edit_distance(word.substr(0, longest_word), choice);
  };
  const auto nearest =
      std::min_element(choices.begin(), choices.end(),
                       [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  if (distance(*nearest) <= std::max<std::size_t>(2, word.size() / 2))
    return ". Did you mean " + *nearest + "?";
  return choices.size() > most_listed ? "" : ". There are: " + join(choices, ", ");
}

SuiteFile parse_suite_file(std::string_view text, const std::string& origin) {
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw UsageError(origin + ":" + std::to_string(error.source().begin.line) + ": " +
                     std::string(error.description()));
  }
  const TableReader reader(origin);
  SuiteFile file;
  for (const Item& item : reader.items_of({.node = &root})) {
    if (item.name == "format") {
      if (item.node->value<int>() != 1)
        throw UsageError(reader.place_of(item) + ": this muster reads format 1");
    } else if (item.name == "defaults") {
      file.defaults = reader.table_of(item);
    } else if (item.name == "suites") {
      file.suites = reader.tables_of(item);
    } else if (item.name == "presets") {
      file.presets = reader.tables_of(item);
    } else {
      throw UsageError(reader.place_of(item) + ": unknown key" +
                       (item.node->is_table() || item.node->is_array_of_tables()
                            ? suggestion(item.name, {"suites", "presets", "defaults"})
                            : ". Put options in [defaults], or in a suite or preset"));
    }
  }
  if (file.suites.empty())
    throw UsageError(origin + " has no suite. Each starts with [suites.NAME]");
  return file;
}

}  // namespace muster
