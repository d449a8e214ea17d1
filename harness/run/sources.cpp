#include "harness/run/sources.hpp"

#include "core/text/filter.hpp"
#include "harness/run/command_source.hpp"
#include "harness/run/linked_source.hpp"
#include "harness/run/plain_source.hpp"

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

Group::MakeSource Sources::maker(const Binary& binary, const Assignment& assignment) {
  return [this, &listing = binary.listing, size = assignment.world_size,
          welcome = welcome_for(assignment)](Source::Sink sink) -> std::unique_ptr<Source> {
    if (listing.kind == ProgramKind::linked)
      return std::make_unique<LinkedSource>(switchboard_, ++groups_, size, welcome,
                                            std::move(sink));
    if (listing.kind == ProgramKind::plain) {
      return std::make_unique<PlainSource>(loop_, size,
                                           selected_by(Filter(welcome.filter), listing),
                                           welcome.filter, std::move(sink));
    }
    return std::make_unique<CommandSource>(size, selected_by(Filter("*"), listing).front(),
                                           std::move(sink));
  };
}

}  // namespace muster
