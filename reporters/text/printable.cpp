#include "reporters/text/printable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace muster {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::size_t length = 0;  ///< 0 if the bytes are not UTF-8
};

Character first_character(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return {lead, 1};
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || bytes.size() < length) return {};
  std::uint32_t code = lead & (0x7FU >> length);
  for (const char byte : bytes.substr(1, length - 1)) {
    if (!continues_utf8(byte)) return {};
    code = code << 6 | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 3> smallest = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < smallest.at(length - 2) || code > 0x10FFFF || surrogate) return {};
  return {code, length};
}

/// Terminals obey C1 controls, direction marks make a line read otherwise than it is, and XML
/// forbids the last two.
bool is_harmful(std::uint32_t code) {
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
      if (!(keep_lines && bytes.starts_with("\r\n"))) text += spelled_out(bytes.front());
    } else if (is_harmful(code)) {
      text += fmt::format("\\u{:04X}", code);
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

std::string spelled_out(char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  const auto value = static_cast<unsigned char>(byte);
  return {'\\', 'x', digits[value / 16], digits[value % 16]};
}

}  // namespace muster
