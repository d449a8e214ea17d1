#include "core/model/listing.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string_view>

#include "core/model/error.hpp"
#include "core/text/filter.hpp"
#include "core/text/phrases.hpp"

namespace muster {
namespace {

using Indices = std::vector<std::size_t>;

/// So that disabling a test does not orphan its needs.
std::string enabled(std::string_view name) {
  constexpr std::string_view prefix = "DISABLED_";
  name = trim(name);
  return std::string(name.starts_with(prefix) ? name.substr(prefix.size()) : name);
}

/// The tests by the names that stand in their source: "Suite" and "Suite,Test".
std::map<std::string, Indices> by_source_name(const std::vector<ListedTest>& tests) {
  std::map<std::string, Indices> index;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    std::string_view suite = tests[i].suite;
    if (tests[i].typed) suite = suite.substr(0, suite.rfind('/'));
    const std::string key = enabled(suite.substr(suite.rfind('/') + 1));
    index[key].push_back(i);
    index[key + "," + enabled(tests[i].test.substr(0, tests[i].test.find('/')))].push_back(i);
  }
  return index;
}

Indices targets_of(const Declaration& declaration, const std::vector<ListedTest>& tests,
                   const std::map<std::string, Indices>& index) {
  if (declaration.is_filter) {
    const Filter filter(declaration.target);
    Indices found;
    for (std::size_t i = 0; i < tests.size(); ++i) {
      if (filter.matches(tests[i].name())) found.push_back(i);
    }
    return found;
  }
  std::vector<std::string> names = split(declaration.target, ',');
  for (std::string& name : names) name = enabled(name);
  const auto found = index.find(join(names, ","));
  return found == index.end() ? Indices{} : found->second;
}

int layer_of(const Declaration& declaration) {
  if (declaration.is_filter) return 1;
  return declaration.target.find(',') == std::string::npos ? 0 : 2;
}

std::string place_of(const Declaration& declaration) {
  return declaration.file + ":" + std::to_string(declaration.line) +
         (declaration.is_filter ? ": MUSTER_NEEDS_MATCHING(\"" + declaration.target + "\")"
                                : ": MUSTER_NEEDS(" + declaration.target + ")");
}

void check_possible(const ListedTest& test, const Needs& needs) {
  const auto allowed = [&](int size) { return needs.allow_world(size); };
  if (needs.ranks.empty() ? allowed(needs.smallest_world())
                          : std::any_of(needs.ranks.begin(), needs.ranks.end(), allowed)) {
    return;
  }
  throw UsageError(test.file + ":" + std::to_string(test.line) + ": the needs of " + test.name() +
                   " contradict each other: no world size meets them all");
}

void add_own_needs(const ListedTest& test, Needs& needs) {
  try {
    for (const Need& need : test.needs) needs.add(need);
  } catch (const UsageError& error) {
    throw UsageError(test.file + ":" + std::to_string(test.line) + ": the marker of " +
                     test.name() + ": " + error.what());
  }
}

}  // namespace

std::string pattern_for_section(const ListedTest& test) {
  const std::string pattern = pattern_for(test.section());
  return test.suite.empty() ? pattern + ":" + pattern + "??*" : pattern + ".*";
}

ListedTest test_of_command(const std::string& program) {
  return {"exec", std::filesystem::path(program).filename()};
}

bool Listing::would_hold(const std::string& name) const {
  const auto begins = [&](const std::string& start) { return name.starts_with(start); };
  const auto covers = [&](const std::string& one) {
    return name == one || ((one.ends_with("::") || one.ends_with('/')) && begins(one));
  };
  return !searched || (std::any_of(searched->begin(), searched->end(), begins) &&
                       std::none_of(left_out.begin(), left_out.end(), covers));
}

std::vector<Needs> resolve_needs(const Listing& listing, const std::vector<Need>& base,
                                 bool is_whole) {
  std::vector<Needs> needs(listing.tests.size());
  const auto index = by_source_name(listing.tests);
  const auto apply_declarations = [&] {
    for (int layer = 0; layer < 3; ++layer) {
      for (const Declaration& declaration : listing.declarations) {
        if (layer_of(declaration) != layer) continue;
        const Indices targets = targets_of(declaration, listing.tests, index);
        if (targets.empty() && is_whole)
          throw UsageError(place_of(declaration) + " names no test in this binary");
        try {
          for (const std::size_t target : targets) {
            for (const Need& need : declaration.needs) needs[target].add(need);
          }
        } catch (const UsageError& error) {
          throw UsageError(place_of(declaration) + ": " + error.what());
        }
      }
    }
    for (std::size_t i = 0; i < needs.size(); ++i) add_own_needs(listing.tests[i], needs[i]);
  };
  apply_declarations();
  // Only a contradiction in the source is a mistake. One with the command line is a skip.
  for (std::size_t i = 0; i < needs.size(); ++i) check_possible(listing.tests[i], needs[i]);
  if (base.empty()) return needs;
  Needs common;
  for (const Need& need : base) common.add(need);
  needs.assign(needs.size(), common);
  apply_declarations();
  return needs;
}

}  // namespace muster
