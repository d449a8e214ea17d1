#include "core/model/checklist.hpp"

#include <gmock/gmock.h>

namespace muster::checklist_test {
namespace {

using namespace testing;

auto is_gap(const std::string& name, const Matcher<std::string>& cause) {
  return AllOf(Field(&Gap::name, name), Field(&Gap::cause, cause));
}

TEST(Checklist, WhatIsFoundOnceIsNoGapWhicheverComesFirst) {
  Checklist checklist;
  checklist.found("b");
  checklist.expect("a", "lost");
  checklist.expect("b", "lost");
  checklist.expect("a", "lost");
  checklist.found("a");
  EXPECT_THAT(checklist.gaps(), IsEmpty());
  EXPECT_THAT(checklist.subjects(), ElementsAre("b", "a"));
}

TEST(Checklist, NamesWhatIsMissingOrDoubledInOrder) {
  Checklist checklist;
  checklist.expect("shard 2", "no run has it");
  checklist.expect("shard 10", "no run has it");
  checklist.found("shard 10", "first");
  checklist.found("shard 10", "second");
  EXPECT_THAT(checklist.gaps(), ElementsAre(is_gap("(shard 2)", "no run has it"),
                                            is_gap("(shard 10)", HasSubstr("first and second"))));
}

TEST(Checklist, AGapIsACaseThatFails) {
  const CaseResult result = entry_for({"(shard 2)", "no run has it", "tests"}, 4);
  EXPECT_EQ(result.info.id, (CaseId{"tests", "(shard 2)", 4}));
  EXPECT_EQ(result.cause, "no run has it");
  EXPECT_TRUE(is_bad(result.outcome));
  EXPECT_FALSE(result.excused);
}

}  // namespace
}  // namespace muster::checklist_test
