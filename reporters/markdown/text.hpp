#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// What the sections of summary.md share.

namespace muster::markdown {

inline constexpr std::size_t max_entries = 50;  ///< in one section
inline constexpr std::size_t max_section_bytes = 96 << 10;

/// A printable line, with nothing in it taken as Markdown or HTML.
inline std::string literal(std::string_view line) {
  std::string text;
  for (const char c : line) {
    if (std::string_view("\\`*_[]<>&|~$#@:!").find(c) != std::string_view::npos) text += '\\';
    text += c;
  }
  return text;
}

/// Adds entries until the section is full, and returns how many it added.
template <typename Item, typename Entry>
std::size_t add_entries(const std::vector<Item>& items, std::string& page, Entry entry_for,
                        std::size_t most = max_entries) {
  const std::size_t full = page.size() + max_section_bytes;
  std::size_t count = 0;
  while (count < items.size() && count < most && page.size() < full) {
    page += entry_for(items[count++]);
  }
  return count;
}

}  // namespace muster::markdown
