#include "reporters/text/printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>

namespace muster {
namespace {

/// Terminals obey C1 controls, direction marks reorder what a line shows, and XML
/// forbids the last two.
bool is_harmful(char32_t code) {
  return code <= 0x9F || (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ||
         code == 0xFFFE || code == 0xFFFF;
}

std::string escaped(std::string_view bytes, bool keep_lines) {
  const auto is_plain = [keep_lines](char c) {
    return (c >= ' ' && c <= '~') || (keep_lines && (c == '\n' || c == '\t'));
  };
  std::string text;
  for (;;) {
    const std::size_t plain =
        std::find_if_not(bytes.begin(), bytes.end(), is_plain) - bytes.begin();
    text += bytes.substr(0, plain);
    bytes.remove_prefix(plain);
    if (bytes.empty()) return text;

    const auto [code, length] = first_character(bytes);
    if (length <= 1) {
      if (!(keep_lines && bytes.starts_with("\r\n")))
        text += fmt::format("\\x{:02X}", static_cast<unsigned char>(bytes.front()));
    } else if (is_harmful(code)) {
      text += fmt::format("\\u{:04X}", static_cast<unsigned>(code));
    } else {
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
}

std::string clipped(std::string text, std::size_t limit) {
  if (text.size() <= limit) return text;
  constexpr std::size_t room_for_marker = 48;
  const std::size_t half = (std::max(limit, room_for_marker) - room_for_marker) / 2;
  std::size_t head = half;
  std::size_t tail = text.size() - half;
  while (continues_utf8(text[head])) --head;
  while (continues_utf8(text[tail])) ++tail;
  return fmt::format("{} [... {} bytes left out ...] {}", text.substr(0, head), tail - head,
                     text.substr(tail));
}

}  // namespace

std::string printable(std::string_view bytes, std::size_t limit) {
  return clipped(escaped(bytes, true), limit);
}

std::string printable_line(std::string_view bytes, std::size_t limit) {
  return clipped(escaped(bytes, false), limit);
}

Character first_character(std::string_view bytes) {
  namespace utf = boost::nowide::utf;
  auto end = bytes.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, bytes.end());
  if (code == utf::illegal || code == utf::incomplete) return {};
  return {code, static_cast<std::size_t>(end - bytes.begin())};
}

}  // namespace muster
