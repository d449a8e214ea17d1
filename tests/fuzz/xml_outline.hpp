#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace muster::fuzz {

/// What Expat sees in a document. It is strict, and shares no code with muster's reader.
struct XmlOutline {
  std::string root;
  int depth = 0;
  std::size_t cases = 0;
  std::size_t failures = 0;  ///< <failure> and <error>
  bool has_doctype = false;
};

/// Empty unless the document is well-formed.
std::optional<XmlOutline> outline_of(std::string_view bytes);

}  // namespace muster::fuzz
