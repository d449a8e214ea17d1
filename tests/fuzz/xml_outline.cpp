#include "tests/fuzz/xml_outline.hpp"

#include <expat.h>

#include <algorithm>
#include <memory>

namespace muster::fuzz {
namespace {

struct Walk {
  XmlOutline outline;
  int depth = 0;
};

void enter(void* data, const char* element, const char** /*attributes*/) {
  auto& [outline, depth] = *static_cast<Walk*>(data);
  const std::string_view name = element;
  if (++depth == 1) outline.root = name;
  outline.depth = std::max(outline.depth, depth);
  if (name == "testcase") ++outline.cases;
  if (name == "failure" || name == "error") ++outline.failures;
}

}  // namespace

std::optional<XmlOutline> outline_of(std::string_view bytes) {
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                       XML_ParserFree);
  Walk walk;
  XML_SetUserData(parser.get(), &walk);
  XML_SetElementHandler(parser.get(), enter,
                        [](void* data, const char*) { --static_cast<Walk*>(data)->depth; });
  XML_SetEndDoctypeDeclHandler(
      parser.get(), [](void* data) { static_cast<Walk*>(data)->outline.has_doctype = true; });
  const int size = static_cast<int>(bytes.size());
  if (XML_Parse(parser.get(), bytes.data(), size, XML_TRUE) != XML_STATUS_OK) return std::nullopt;
  return walk.outline;
}

}  // namespace muster::fuzz
