#include <algorithm>
#include <unordered_map>

#include "core/model/error.hpp"
#include "core/text/filter.hpp"
#include "harness/plan/plan.hpp"

namespace muster {
namespace {

bool has_any(const Needs& needs, const std::vector<std::string>& labels) {
  return std::any_of(labels.begin(), labels.end(),
                     [&](const std::string& label) { return needs.labels.contains(label); });
}

std::string place_of(const ListedTest& test) { return test.file + ":" + std::to_string(test.line); }

}  // namespace

bool Selection::no_entry_covers(const std::string& test) const {
  if (!entries || entries->contains(test) || entries->contains(test.substr(0, test.find("::"))))
    return false;
  // A suite that is registered at run time may have dots in its name.
  for (std::size_t dot = test.find('.'); dot != std::string::npos; dot = test.find('.', dot + 1)) {
    if (entries->contains(test.substr(0, dot))) return false;
  }
  return true;
}

SelectedTests select_tests(const std::vector<Binary>& binaries, const Selection& selection) {
  SelectedTests selected;
  const Filter within(selection.within);
  for (std::size_t binary = 0; binary < binaries.size(); ++binary) {
    const Listing& whole = binaries[binary].listing;
    const Filter filter(selection.filter.value_or(whole.default_filter));
    // Every ctest entry runs this, so for speed it resolves the needs of its own tests only.
    Listing listing{.declarations = whole.declarations};
    for (const ListedTest& test : whole.tests) {
      const std::string name = test.name();
      if (within.matches(name) ||
          (selection.no_entry_covers(name) && (filter.matches(name) || test.is_error)))
        listing.tests.push_back(test);
    }
    std::vector<Needs> needs =
        resolve_needs(listing, selection.needs, listing.tests.size() == whole.tests.size());
    std::unordered_map<std::string, const ListedTest*> seen;
    for (std::size_t i = 0; i < listing.tests.size(); ++i) {
      const ListedTest& test = listing.tests[i];
      const std::string name = test.name();
      if (!filter.matches(name) && !test.is_error) continue;
      if (const auto [first, is_new] = seen.emplace(name, &test); !is_new) {
        throw UsageError("two tests are named " + name + " (" + place_of(*first->second) + " and " +
                         place_of(test) + "), so neither can be run or reported alone. Rename one");
      }
      if (has_any(needs[i], selection.excluded_labels)) continue;
      if (!selection.labels.empty() && !test.is_error && !has_any(needs[i], selection.labels))
        continue;
      const bool disabled = !selection.also_disabled && is_disabled(name);
      if (!within.matches(name)) {
        if (disabled) continue;
        selected.uncovered.push_back(
            {name,
             "no ctest entry runs this test, which did not exist when ctest started. Make what it "
             "depends on before that, or give muster_discover_tests PER BINARY",
             binaries[binary].name});
        continue;
      }
      selected.tests.push_back({binary, test, std::move(needs[i]), disabled});
    }
  }
  return selected;
}

}  // namespace muster
