#include "harness/topology/plain_lines.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "reporters/text/encoding.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

constexpr char escape = '\x1b';

bool is_blank(char32_t c) {
  return c == '\t' || c == 0xa0 || (c >= 0x2000 && c <= 0x200a) || c == 0x202f || c == 0x3000;
}

bool is_invisible(char32_t c) {
  return (c < ' ' && c != escape) || c == 0x7f || (c >= 0x200b && c <= 0x200f) || c == 0x2060 ||
         c == 0xfeff;
}

// How pagers, loggers and web forms show the escape byte. '?' is any symbol outside ASCII.
constexpr std::array<std::string_view, 9> escape_spellings = {
    "\x1b", "^[", "ESC", "\\e", "\\033", "\\x1b", "\\u001b", "#033", "?"};

std::string without_escape_codes(std::string_view line) {
  std::string text;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::size_t last = line[i] == '[' ? line.find_first_not_of("0123456789;?", i + 1) : i;
    // Where the escape byte is lost, only a change of style can be told from ordinary text.
    const bool is_code =
        last != i && last < line.size() && (line[last] == 'm' || text.ends_with(escape));
    if (!is_code) {
      text += line[i];
      continue;
    }
    const auto* const spelling = std::find_if(escape_spellings.begin(), escape_spellings.end(),
                                              [&](auto known) { return text.ends_with(known); });
    if (spelling != escape_spellings.end()) text.resize(text.size() - spelling->size());
    i = last;
  }
  std::erase(text, escape);
  return text;
}

}  // namespace

std::vector<std::string> plain_lines(std::string_view bytes) {
  const std::string text = to_utf8(std::string(bytes));
  std::vector<std::string> lines;
  std::string line;
  for (std::string_view rest = text; !rest.empty();) {
    const auto [c, length] = first_character(rest);
    if (length == 0)
      throw BadEncoding("line " + std::to_string(lines.size() + 1) + " is not UTF-8");
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : length);
    if (c == '\n' || c == '\r') {
      lines.push_back(without_escape_codes(line));
      line.clear();
    } else if (is_blank(c)) {
      line += ' ';
    } else if (!is_invisible(c)) {
      line += c < 0x80 ? static_cast<char>(c) : '?';
    }
  }
  if (!line.empty()) lines.push_back(without_escape_codes(line));
  return lines;
}

}  // namespace muster
