#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace muster {

inline constexpr std::size_t max_text_bytes = 8192;
inline constexpr std::size_t max_line_bytes = 2048;

/// UTF-8 that XML, JSON and a terminal all take as plain text. Control characters but tab and line
/// feed, and bytes that are not UTF-8, are spelled out, as in \x1B. A text above the limit keeps
/// its head and tail. It is idempotent, so a text survives being written and read back.
std::string printable(std::string_view bytes, std::size_t limit = max_text_bytes);

/// The same, with tabs and line feeds spelled out too.
std::string printable_line(std::string_view bytes, std::size_t limit = max_line_bytes);

struct Character {
  char32_t code = 0;
  std::size_t length = 0;  ///< in bytes; 0 if they are not UTF-8
};

Character first_character(std::string_view bytes);

inline bool continues_utf8(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

}  // namespace muster
