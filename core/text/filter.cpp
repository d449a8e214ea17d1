#include "core/text/filter.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstddef>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

constexpr std::size_t none = std::string_view::npos;

std::string_view positive_part(std::string_view text) {
  return text.starts_with('-') ? "*" : text.substr(0, text.find('-'));
}

std::string_view negative_part(std::string_view text) {
  const std::size_t dash = text.find('-');
  return dash == none ? "" : text.substr(dash + 1);
}

}  // namespace

Filter::Patterns::Patterns(std::string_view text) {
  for (std::string& pattern : split(text, ':')) {
    if (pattern.find_first_of("*?") == none) {
      exact.insert(std::move(pattern));
      continue;
    }
    // GoogleTest gives brackets and backslashes no meaning, but fnmatch does.
    std::string& escaped = wild.emplace_back();
    for (const char c : pattern) escaped.append(c == '[' || c == '\\' ? 1 : 0, '\\') += c;
  }
}

bool Filter::Patterns::match(const std::string& name) const {
  return exact.contains(name) || std::any_of(wild.begin(), wild.end(), [&](const auto& pattern) {
           return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
         });
}

Filter::Filter(std::string_view text)
    : positive_(positive_part(text)), negative_(negative_part(text)) {}

bool Filter::matches(const std::string& name) const {
  return positive_.match(name) && !negative_.match(name);
}

std::string pattern_for(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == ':' || c == '-' || c == '*'; }, '?');
  return name;
}

bool is_disabled(std::string_view name) {
  return name.starts_with("DISABLED_") || name.find(".DISABLED_") != none ||
         name.find("/DISABLED_") != none;
}

}  // namespace muster
