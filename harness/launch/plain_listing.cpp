#include "harness/launch/plain_listing.hpp"

#include <tinyxml2.h>

namespace muster {
namespace {

std::string attribute(const tinyxml2::XMLElement& element, const char* name) {
  const char* value = element.Attribute(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::optional<Listing> read_plain_listing(const std::string& xml) {
  tinyxml2::XMLDocument document;
  if (document.Parse(xml.data(), xml.size()) != tinyxml2::XML_SUCCESS) return std::nullopt;
  const auto* root = document.FirstChildElement("testsuites");
  if (root == nullptr) return std::nullopt;
  Listing listing;
  for (const auto* suite = root->FirstChildElement("testsuite"); suite != nullptr;
       suite = suite->NextSiblingElement("testsuite")) {
    for (const auto* test = suite->FirstChildElement("testcase"); test != nullptr;
         test = test->NextSiblingElement("testcase")) {
      listing.tests.push_back({.suite = attribute(*suite, "name"),
                               .test = attribute(*test, "name"),
                               .file = attribute(*test, "file"),
                               .line = test->IntAttribute("line")});
    }
  }
  return listing;
}

}  // namespace muster
