#include "reporters/junit/encoding.hpp"

#include <iconv.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/text/phrases.hpp"
#include "reporters/junit/properties.hpp"
#include "reporters/text/printable.hpp"

namespace muster {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t none = std::string_view::npos;

struct Encoding {
  std::string name;
  std::size_t unit = 1;  ///< bytes to skip at a bad character
};

std::string declared_encoding(std::string_view bytes) {
  std::string_view head = trim(bytes);
  if (!head.starts_with("<?xml")) return {};
  head = head.substr(0, head.find("?>"));
  const std::size_t open = head.find_first_of("\"'", head.find("encoding"));
  if (open == none) return {};
  std::string name(head.substr(open + 1, head.find(head[open], open + 1) - open - 1));
  for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return name;
}

using Converter = std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)>;

Converter converter_from(const std::string& name) {
  // Python declares a name as its caller spelled it, such as latin-1.
  std::string joined = name;
  std::erase_if(joined, [](char c) { return c == '-' || c == '_'; });
  for (const std::string& spelling : {name, joined}) {
    iconv_t opened = iconv_open("UTF-8", spelling.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) != -1) return {opened, iconv_close};
  }
  throw BadJunit("its encoding, " + name + ", is unknown here; save it as UTF-8");
}

std::string converted(std::string bytes, const Encoding& encoding) {
  const Converter converter = converter_from(encoding.name);
  std::string text;
  std::array<char, 16384> buffer{};
  char* input = bytes.data();
  std::size_t input_left = bytes.size();
  while (input_left > 0) {
    char* output = buffer.data();
    std::size_t output_left = buffer.size();
    const bool is_stuck =
        iconv(converter.get(), &input, &input_left, &output, &output_left) == none &&
        errno != E2BIG;
    text.append(buffer.data(), output);
    for (std::size_t i = 0; is_stuck && i < encoding.unit && input_left > 0; ++i, --input_left) {
      text += spelled_out(*input++);
    }
  }
  return text;
}

/// An empty name stands for UTF-8.
Encoding encoding_of(std::string_view bytes) {
  const auto starts = [&](std::string_view mark, std::string_view angle) {
    return bytes.starts_with(mark) || bytes.starts_with(angle);
  };
  if (starts("\xFF\xFE\0\0"sv, "<\0\0\0"sv)) return {"UTF-32LE", 4};
  if (starts("\0\0\xFE\xFF"sv, "\0\0\0<"sv)) return {"UTF-32BE", 4};
  if (starts("\xFF\xFE", "<\0"sv)) return {"UTF-16LE", 2};
  if (starts("\xFE\xFF", "\0<"sv)) return {"UTF-16BE", 2};
  if (bytes.starts_with(byte_order_mark)) return {};
  const std::string head(bytes.substr(0, 512));
  // "<?xm" in EBCDIC, whose code pages agree on the characters of a declaration.
  if (head.starts_with("\x4C\x6F\xA7\x94")) return {declared_encoding(converted(head, {"IBM037"}))};

  // Files that claim ASCII often hold UTF-8.
  const Encoding declared{declared_encoding(head)};
  const std::string& name = declared.name;
  if (name.empty() || name.starts_with("UTF") || name.ends_with("ASCII")) return {};
  // A declaration that can be read byte by byte is not in a wide encoding, whatever it says; .NET
  // writes such files.
  return converted("<?xml", declared) == "<?xml" ? declared : Encoding{};
}

/// The XML parser would take a NUL for the end of the file.
std::string without_nul(std::string text) {
  if (text.find('\0') == none) return text;
  text.erase(text.find_last_not_of('\0') + 1);
  std::string clean;
  for (const char c : text) {
    if (c == '\0') {
      clean += spelled_out(c);
    } else {
      clean += c;
    }
  }
  return clean;
}

}  // namespace

std::string xml_as_utf8(std::string bytes) {
  const Encoding encoding = encoding_of(bytes);
  if (!encoding.name.empty()) bytes = converted(std::move(bytes), encoding);
  if (bytes.starts_with(byte_order_mark)) bytes.erase(0, byte_order_mark.size());
  return without_nul(std::move(bytes));
}

}  // namespace muster
