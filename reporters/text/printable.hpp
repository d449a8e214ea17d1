#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace muster {

inline constexpr std::size_t max_text_bytes = 8192;
inline constexpr std::size_t max_line_bytes = 2048;

/// UTF-8 that XML, JSON and a terminal all take as plain text. Control characters but tab and line
/// feed, and bytes that are not UTF-8, are spelled out, as in \x1B. A text above the limit keeps
/// its head and tail. Doing it twice changes nothing, so a text survives being written and read.
std::string printable(std::string_view bytes, std::size_t limit = max_text_bytes);

/// The same, with tabs and line feeds spelled out too.
std::string printable_line(std::string_view bytes, std::size_t limit = max_line_bytes);

/// One byte as \xFF.
std::string spelled_out(char byte);

inline bool continues_utf8(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

}  // namespace muster
