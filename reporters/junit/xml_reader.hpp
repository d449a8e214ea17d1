#pragma once

#include <string>
#include <string_view>

namespace tinyxml2 {
class XMLDocument;
class XMLElement;
}  // namespace tinyxml2

namespace muster {

/// Parses a whole file into `document` and returns its root. Bytes and references that XML forbids
/// are kept as text. Throws BadJunit or BadEncoding.
const tinyxml2::XMLElement& parse_xml(std::string bytes, tinyxml2::XMLDocument& document);

/// Empty where the element lacks it.
std::string_view attribute_of(const tinyxml2::XMLElement& element, const char* name);

/// The text and CDATA directly under an element, trimmed. Empty for no element.
std::string text_in(const tinyxml2::XMLElement* element);

/// Throws BadJunit.
[[noreturn]] void refuse_depth();

}  // namespace muster
