#include "harness/sources/kinds.hpp"

#include <array>
#include <filesystem>

#include "core/text/filter.hpp"
#include "harness/sources/command_source.hpp"
#include "harness/sources/linked_source.hpp"
#include "harness/sources/plain_source.hpp"

namespace muster {
namespace {

order::Welcome welcome_for(const Assignment& assignment) {
  order::Welcome welcome;
  for (const AssignedCase& one : assignment.cases) {
    welcome.filter += (welcome.filter.empty() ? "" : ":") + pattern_for(one.name);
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

using Made = std::unique_ptr<Source>;

/// In the order of ProgramKind.
constexpr std::array kinds = {
    KindTraits{.is_linked = true,
               .is_test_binary = true,
               .make_source = [](SourceContext& context, const Program& program, int first,
                                 int count, Source::Sink sink) -> Made {
                 return std::make_unique<LinkedSource>(context.listener, ++context.groups, first,
                                                       count, program, std::move(sink));
               }},
    KindTraits{.subcommand = "run",
               .is_test_binary = true,
               .make_source = [](SourceContext& context, const Program& program, int, int count,
                                 Source::Sink sink) -> Made {
                 return std::make_unique<PlainSource>(context.loop, count, program.tests,
                                                      program.welcome.filter, std::move(sink));
               }},
    KindTraits{.subcommand = "exec",
               .is_one_test = true,
               .list =
                   [](const std::string& program, const std::vector<std::string>&) {
                     return Listing{.tests = {{"exec", std::filesystem::path(program).filename()}},
                                    .kind = ProgramKind::command};
                   },
               .make_source = [](SourceContext&, const Program& program, int, int count,
                                 Source::Sink sink) -> Made {
                 return std::make_unique<CommandSource>(count, program.tests.at(0),
                                                        std::move(sink));
               }},
};
static_assert(kinds.size() == static_cast<std::size_t>(last_of(ProgramKind{})) + 1);

}  // namespace

const KindTraits& traits_of(ProgramKind kind) { return kinds.at(static_cast<std::size_t>(kind)); }

Program program_for(const Listing& listing, const Assignment& assignment) {
  const KindTraits& traits = traits_of(listing.kind);
  Program program{listing.kind, welcome_for(assignment)};
  program.restarted = assignment.restarted;
  if (!traits.is_linked)
    program.tests = selected_by(Filter(traits.is_one_test ? "*" : program.welcome.filter), listing);
  return program;
}

}  // namespace muster
