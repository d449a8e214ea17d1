#include "reporters/junit/xml_reader.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/text/phrases.hpp"
#include "reporters/junit/properties.hpp"
#include "reporters/junit/reader.hpp"
#include "reporters/text/encoding.hpp"

namespace muster {
namespace {

/// The encoding that the XML declaration names, or else UTF-8.
std::string declared_encoding(std::string_view bytes) {
  const std::string_view head = trim(bytes.substr(0, 512));
  if (!head.starts_with("<?xml")) return "UTF-8";
  // tinyxml2 keeps a declaration as plain text, but parses its attributes as an element's.
  const std::string element = "<" + std::string(head.substr(2, head.find("?>") - 2)) + "/>";
  tinyxml2::XMLDocument declaration;
  if (declaration.Parse(element.c_str()) != tinyxml2::XML_SUCCESS) return "UTF-8";
  const std::string_view name = attribute_of(*declaration.RootElement(), "encoding");
  // Python declares its own spelling, which iconv does not know.
  return std::string(name.empty() ? "UTF-8" : name == "latin-1" ? "LATIN1" : name);
}

/// Whether the text after an "&" names a character.
bool is_reference(std::string_view text) {
  constexpr std::array<std::string_view, 5> entities = {"lt;", "gt;", "amp;", "quot;", "apos;"};
  if (!text.starts_with('#')) {
    return std::any_of(entities.begin(), entities.end(),
                       [&](std::string_view entity) { return text.starts_with(entity); });
  }
  const bool is_hex = text.starts_with("#x");
  const char* const end = text.data() + text.size();
  std::uint32_t code = 0;
  const char* stop = std::from_chars(&text[0] + (is_hex ? 2 : 1), end, code, is_hex ? 16 : 10).ptr;
  return code > 0 && code <= 0x10FFFF && stop != end && *stop == ';';
}

/// Rewrites what tinyxml2 gets wrong. It ends a text at a NUL or "&#0;", garbles one at an unknown
/// entity, and refuses a processing instruction after the start. Lines keep their numbers.
std::string prepare_for_tinyxml2(std::string text) {
  if (text.find('\0') != std::string::npos)
    boost::replace_all(text.erase(text.find_last_not_of('\0') + 1), std::string(1, '\0'), "\\x00");
  std::string result;
  std::size_t copied = 0;
  const auto replace = [&](std::size_t at, std::size_t length, const std::string& with) {
    result.append(text, copied, at - copied).append(with);
    copied = at + length;
  };
  const std::size_t start = text.find('<');
  for (std::size_t at = 0; (at += std::strcspn(&text[at], "<&")) < text.size();) {
    const std::string_view rest = std::string_view(text).substr(at);
    std::size_t last = 0;
    if (rest.front() == '&') {
      if (!is_reference(rest.substr(1))) replace(at, 1, "&amp;");
    } else if (rest.starts_with("<![CDATA[")) {
      last = rest.find("]]>");
    } else if (rest.starts_with("<!--")) {
      last = rest.find("-->", 4);
    } else if (rest.starts_with("<!ENTITY")) {
      // tinyxml2 does not expand them, and one could stand for a failure.
      throw BadJunit("it declares XML entities, which muster does not expand");
    } else if (rest.starts_with("<?")) {
      last = rest.find("?>", 2);
      if (last != std::string_view::npos && at != start) {
        replace(at, last + 2, std::string(std::count(&rest[0], &rest[last], '\n'), '\n'));
      }
    }
    if (last == std::string_view::npos) break;
    at += last + 1;
  }
  if (copied == 0) return text;
  result.append(text, copied);
  return result;
}

std::string on_line(int line) { return " (line " + std::to_string(std::max(line, 1)) + ")"; }

}  // namespace

const tinyxml2::XMLElement& parse_xml(std::string bytes, tinyxml2::XMLDocument& document) {
  const std::string encoding = declared_encoding(bytes);
  std::string text = to_utf8(std::move(bytes), encoding);
  const std::string_view content = trim(text);
  if (content.empty()) throw BadJunit("it is empty");
  if (content.front() != '<' && encoding != "UTF-8")
    throw BadEncoding("it is not in " + encoding + ", which it declares");
  if (content.front() != '<') throw BadJunit("it is not XML");

  // tinyxml2 stops at a stray end tag and reports success. It then never reaches this element.
  const std::string mark = "muster-end-of-file";
  text = prepare_for_tinyxml2(std::move(text));
  text += "<" + mark + "/>";
  if (document.Parse(text.data(), text.size()) == tinyxml2::XML_ELEMENT_DEPTH_EXCEEDED) {
    refuse_depth();
  }
  const tinyxml2::XMLElement* root = document.RootElement();
  if (document.Error() || root == nullptr || root->Name() == mark) {
    throw BadJunit("it is truncated or not well-formed XML" + on_line(document.ErrorLineNum()));
  }
  const tinyxml2::XMLNode* next = root->NextSibling();
  while (next != nullptr && next->ToComment() != nullptr) next = next->NextSibling();
  if (next == nullptr || next->ToElement() == nullptr) {
    throw BadJunit("it goes on after its root element has ended; did two processes write it?");
  }
  if (next->Value() != mark || next->NextSibling() != nullptr) {
    throw BadJunit("it has several root elements; give each report as a file of its own");
  }
  return *root;
}

std::string_view attribute_of(const tinyxml2::XMLElement& element, const char* name) {
  const char* value = element.Attribute(name);
  return value == nullptr ? "" : value;
}

std::string text_in(const tinyxml2::XMLElement* element) {
  std::string text;
  if (element == nullptr) return text;
  for (const auto* node = element->FirstChild(); node != nullptr; node = node->NextSibling()) {
    if (node->ToText() != nullptr) text += node->Value();
  }
  return std::string(trim(text));
}

void refuse_depth() {
  throw BadJunit("it is nested deeper than the limit of " + counted(max_junit_depth, "level"));
}

}  // namespace muster
