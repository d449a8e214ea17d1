#include "harness/launch/plain_listing.hpp"

#include <tinyxml2.h>

#include <algorithm>
#include <map>
#include <unordered_set>

namespace muster {
namespace {

std::string attribute(const tinyxml2::XMLElement& element, const char* name) {
  const char* value = element.Attribute(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::optional<Listing> read_plain_listing(const std::vector<std::optional<std::string>>& files) {
  std::vector<ListedTest> tests;
  std::unordered_set<std::string> names;
  std::map<int, std::unordered_set<std::string>> names_by_rank;
  for (int rank = 0; rank < std::ssize(files); ++rank) {
    if (!files[rank]) continue;
    const std::string& xml = *files[rank];
    tinyxml2::XMLDocument document;
    if (document.Parse(xml.data(), xml.size()) != tinyxml2::XML_SUCCESS) return std::nullopt;
    const auto* root = document.FirstChildElement("testsuites");
    if (root == nullptr) return std::nullopt;
    const bool is_first = names_by_rank.empty();
    auto& own = names_by_rank[rank];
    for (const auto* suite = root->FirstChildElement("testsuite"); suite != nullptr;
         suite = suite->NextSiblingElement("testsuite")) {
      for (const auto* test = suite->FirstChildElement("testcase"); test != nullptr;
           test = test->NextSiblingElement("testcase")) {
        ListedTest listed{attribute(*suite, "name"), attribute(*test, "name"), false,
                          attribute(*test, "file"), test->IntAttribute("line")};
        own.insert(listed.name());
        if (!names.insert(listed.name()).second && !is_first) continue;
        const auto last = std::find_if(tests.rbegin(), tests.rend(), [&](const ListedTest& other) {
          return is_first || other.suite == listed.suite;
        });
        tests.insert(last == tests.rend() ? tests.end() : last.base(), std::move(listed));
      }
    }
  }
  if (names_by_rank.empty()) return std::nullopt;
  for (const auto& [rank, own] : names_by_rank) {
    if (own.size() == names.size()) continue;
    for (ListedTest& test : tests) {
      if (!own.contains(test.name())) test.lacking.push_back(rank);
    }
  }
  return Listing{.tests = std::move(tests),
                 .kind = ProgramKind::plain,
                 .listed_by = static_cast<int>(files.size())};
}

}  // namespace muster
