#include "harness/topology/plain_lines.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

namespace muster {
namespace {

constexpr char escape = '\x1b';

enum class Encoding { utf8, utf16_little, utf16_big };

Encoding encoding_of(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return Encoding::utf16_little;
  if (bytes.starts_with("\xfe\xff")) return Encoding::utf16_big;
  // The text is nearly all ASCII, so in UTF-16 every other byte is zero.
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < bytes.size(); ++i) zeros[i % 2] += bytes[i] == '\0' ? 1 : 0;
  if (zeros[1] > zeros[0] + bytes.size() / 4) return Encoding::utf16_little;
  if (zeros[0] > zeros[1] + bytes.size() / 4) return Encoding::utf16_big;
  return Encoding::utf8;
}

char32_t take_byte(std::string_view& bytes) {
  const auto byte = static_cast<unsigned char>(bytes.front());
  bytes.remove_prefix(1);
  return byte;
}

char32_t take_character(std::string_view& bytes, Encoding encoding) {
  const char32_t first = take_byte(bytes);
  if (encoding != Encoding::utf8) {
    const char32_t second = bytes.empty() ? 0 : take_byte(bytes);
    return encoding == Encoding::utf16_big ? first << 8 | second : second << 8 | first;
  }
  // A byte that starts no valid sequence is taken as Latin-1.
  const std::size_t length = std::countl_one(static_cast<unsigned char>(first));
  if (length < 2 || length > 4 || bytes.size() < length - 1) return first;
  char32_t character = first & (0x7fU >> length);
  for (const char byte : bytes.substr(0, length - 1)) {
    if ((byte & 0xc0) != 0x80) return first;
    character = character << 6 | (byte & 0x3f);
  }
  bytes.remove_prefix(length - 1);
  return character;
}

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
  const Encoding encoding = encoding_of(bytes);
  std::vector<std::string> lines;
  std::string line;
  for (char32_t previous = 0, c = 0; !bytes.empty(); previous = c) {
    c = take_character(bytes, encoding);
    if (c == '\n' && previous == '\r') continue;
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
