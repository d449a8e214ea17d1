#include "harness/sources/sources.hpp"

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

}  // namespace

Program program_for(const Listing& listing, const Assignment& assignment) {
  Program program{listing.kind, welcome_for(assignment)};
  if (listing.kind == ProgramKind::linked) return program;
  const bool plain = listing.kind == ProgramKind::plain;
  program.tests = selected_by(Filter(plain ? program.welcome.filter : "*"), listing);
  return program;
}

std::unique_ptr<Source> Sources::make(const Program& program, int first, int count,
                                      Source::Sink sink) {
  if (program.kind == ProgramKind::linked) {
    return std::make_unique<LinkedSource>(listener_, ++groups_, first, count, program.welcome,
                                          std::move(sink));
  }
  if (program.kind == ProgramKind::plain) {
    return std::make_unique<PlainSource>(loop_, count, program.tests, program.welcome.filter,
                                         std::move(sink));
  }
  return std::make_unique<CommandSource>(count, program.tests.at(0), std::move(sink));
}

}  // namespace muster
