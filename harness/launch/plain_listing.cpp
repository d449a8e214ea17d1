#include "harness/launch/plain_listing.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <unordered_set>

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
  Listing listing{.kind = ProgramKind::plain};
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

Listing merge_listings(std::vector<Listing> listings) {
  Listing all = std::move(listings.front());
  std::unordered_set<std::string> names;
  for (const ListedTest& test : all.tests) names.insert(test.name());
  for (auto listing = listings.begin() + 1; listing != listings.end(); ++listing) {
    for (ListedTest& test : listing->tests) {
      if (!names.insert(test.name()).second) continue;
      const auto last =
          std::find_if(all.tests.rbegin(), all.tests.rend(),
                       [&](const ListedTest& other) { return other.suite == test.suite; });
      all.tests.insert(last == all.tests.rend() ? all.tests.end() : last.base(), std::move(test));
    }
  }
  return all;
}

}  // namespace muster
