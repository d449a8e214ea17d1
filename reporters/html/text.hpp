#pragma once

#include <string>
#include <string_view>

namespace muster::html {

/// Printable text as the content of an element. Quotes stay as they are, so that a message can be
/// searched for; it is not fit for an attribute.
inline std::string escaped(std::string_view text) {
  std::string html;
  html.reserve(text.size());
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      html += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
    } else {
      html += c;
    }
  }
  return html;
}

/// An element that holds only printable text.
inline std::string element(const std::string& tag, std::string_view text) {
  return "<" + tag + ">" + escaped(text) + "</" + tag + ">\n";
}

}  // namespace muster::html
