#include "harness/sources/kinds.hpp"

#include <array>
#include <string_view>
#include <unordered_set>

#include "core/text/filter.hpp"
#include "harness/sources/command_source.hpp"
#include "harness/sources/linked_source.hpp"
#include "harness/sources/plain_source.hpp"
#include "harness/sources/pytest_source.hpp"

namespace muster {
namespace {

order::Welcome welcome_for(const Assignment& assignment) {
  order::Welcome welcome;
  std::unordered_set<std::string_view> named;
  for (const AssignedCase& one : assignment.cases) {
    welcome.rounds = one.round + 1;
    if (!named.insert(one.name).second) continue;
    welcome.filter += (welcome.filter.empty() ? "" : ":") + pattern_for(one.name);
    welcome.tests.push_back(one.name);
    welcome.gpu = welcome.gpu || one.gpu;
  }
  return welcome;
}

std::vector<event::SuiteOrder> selected_by(const Filter& filter, const Listing& listing) {
  std::vector<event::SuiteOrder> suites;
  for (const ListedTest& test : listing.tests) {
    if (!filter.matches(test.name())) continue;
    if (suites.empty() || suites.back().suite != test.suite) suites.push_back({test.suite});
    suites.back().tests.push_back(test.name());
  }
  return suites;
}

Listing list_command(const std::string& program, const std::vector<std::string>& /*arguments*/) {
  return {.tests = {test_of_command(program)}, .kind = ProgramKind::command};
}

template <class Kind>
std::unique_ptr<Source> make(const SourceSetup& setup) {
  return std::make_unique<Kind>(setup);
}

/// In the order of ProgramKind.
constexpr auto kinds = std::to_array<KindTraits>({
    {.is_linked = true, .is_test_binary = true, .make_source = make<LinkedSource>},
    {.subcommand = "run", .is_test_binary = true, .make_source = make<PlainSource>},
    {.subcommand = "exec",
     .is_one_test = true,
     .list = list_command,
     .make_source = make<CommandSource>},
    {.subcommand = "pytest",
     .is_linked = true,
     .is_python = true,
     .make_source = make<PytestSource>},
});
static_assert(kinds.size() == static_cast<std::size_t>(last_of(ProgramKind{})) + 1);

}  // namespace

const KindTraits& traits_of(ProgramKind kind) { return kinds.at(static_cast<std::size_t>(kind)); }

Program program_for(const Listing& listing, const Assignment& assignment) {
  const KindTraits& traits = traits_of(listing.kind);
  Program program{listing.kind, welcome_for(assignment)};
  if (traits.is_python) {
    program.welcome.filter.clear();
  } else {
    program.welcome.tests.clear();
  }
  program.restarted = assignment.restarted;
  if (!traits.is_linked)
    program.tests = selected_by(Filter(traits.is_one_test ? "*" : program.welcome.filter), listing);
  for (const ListedTest& test : listing.tests) {
    if (!test.lacking.empty() && listing.listed_by == assignment.world_size)
      program.lacking.push_back({test.name(), test.lacking});
  }
  return program;
}

}  // namespace muster
