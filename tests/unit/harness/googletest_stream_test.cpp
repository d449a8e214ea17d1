#include "harness/sources/googletest_stream.hpp"

#include <gmock/gmock.h>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

using namespace testing;

const std::string opening =
    "gtest_streaming_protocol_version=1.0\nevent=TestProgramStart\n"
    "event=TestIterationStart&iteration=0\nevent=TestCaseStart&name=S\n";

std::string start(const std::string& name) { return "event=TestStart&name=" + name + "\n"; }
std::string part(const std::string& text) {
  return "event=TestPartResult&file=a.cc&line=7&message=" + text + "\n";
}
std::string end(const std::string& what, bool passed) {
  return "event=" + what + "End&passed=" + (passed ? "1" : "0") + "&elapsed_time=250ms\n";
}
std::string not_passed(const std::string& name, const std::string& text) {
  return start(name) + part(text) + end("Test", false);
}

/// What befell each step that a test or a fault has finished, as "S.a failed".
std::vector<std::string> told(const std::vector<Event>& events) {
  std::vector<std::string> steps;
  std::string fate;
  for (const Event& event : events) {
    if (std::holds_alternative<event::Failed>(event)) fate = " failed";
    if (std::holds_alternative<event::Skipped>(event)) fate = " skipped";
    const auto* finished = std::get_if<event::Finished>(&event);
    if (finished != nullptr && (finished->step.kind == StepKind::test || !fate.empty()))
      steps.push_back(finished->step.name() + std::exchange(fate, ""));
  }
  return steps;
}

class Stream : public Test {
 protected:
  GoogleTestStream stream{{{"S", {"S.a", "S.b"}}}};
};

TEST(StreamOfRounds, OnlyTheFirstSetsUpTheEnvironmentsAndOnlyTheLastTearsThemDown) {
  GoogleTestStream stream({{"S", {"S.a"}}}, 2);
  const std::string rest =
      start("a") + end("Test", true) + end("TestCase", true) + end("TestIteration", true);
  const std::string both = opening + rest + opening.substr(opening.find("event=TestIt")) + rest;
  std::vector<StepKind> steps;
  for (const Event& event : stream.feed(both)) {
    if (const auto* finished = std::get_if<event::Finished>(&event))
      steps.push_back(finished->step.kind);
  }
  using enum StepKind;
  EXPECT_THAT(steps, ElementsAre(StepKind::start, environment_set_up, suite_set_up, test,
                                 suite_tear_down, StepKind::start, suite_set_up, test,
                                 suite_tear_down, environment_tear_down));
}

TEST_F(Stream, AResultsTypeCountsAndNotItsWords) {
  EXPECT_THAT(
      told(stream.feed(opening + start("a") + "type=3&" + part("Failed") + end("Test", false) +
                       start("b") + "type=1&" + part("Succeeded") + end("Test", false))),
      ElementsAre("S.a skipped", "S.b failed"));
}

TEST_F(Stream, AFailureThatWasTakenForASkipFailsItsSuite) {
  EXPECT_THAT(told(stream.feed(opening + not_passed("a", "why") + start("b") + end("Test", true))),
              ElementsAre("S.a skipped", "S.b"));
  EXPECT_THAT(told(GoogleTestStream(stream).feed(end("TestCase", true))), IsEmpty());
  EXPECT_THAT(told(stream.feed(end("TestCase", false))),
              ElementsAre("S.TearDownTestSuite() failed"));
}

TEST_F(Stream, ALocaleMayGroupTheDigits) {
  stream.feed(opening + start("a"));
  const auto events = stream.feed("type=2&event=TestPartResult&file=a.cc&line=1,234&message=x\n");
  EXPECT_EQ(std::get<event::Failed>(events.at(0)).note.line, 1234);
}

TEST_F(Stream, ASkipDoesNotHideAFailedTearDown) {
  EXPECT_THAT(told(stream.feed(opening + start("a") + end("Test", true) + not_passed("b", "why"))),
              ElementsAre("S.a", "S.b skipped"));
  for (const char* message : {"Failed", "in its own words"}) {
    EXPECT_THAT(told(GoogleTestStream(stream).feed(part(message) + end("TestCase", false))),
                ElementsAre("S.TearDownTestSuite() failed"));
  }
}

TEST_F(Stream, AnAssertionIsToldAtOnceHoweverTheBytesAreCut) {
  std::vector<Event> last;
  for (const char byte : opening + start("a") + part("Failed%0Aa%3Db %26 100%25 %zz%"))
    last = stream.feed({&byte, 1});
  ASSERT_THAT(last, SizeIs(1));
  EXPECT_EQ(std::get<event::Failed>(last[0]).note, (Note{"a.cc", 7, "Failed\na=b & 100% %zz%"}));
}

TEST_F(Stream, AFinishedTestTellsItsTimeAndWhatComesNext) {
  stream.feed(opening + start("b") + end("Test", true));
  const auto finished = std::get<event::Finished>(stream.feed(start("a")).at(0));
  EXPECT_EQ(finished.took, Seconds(0.25));
  EXPECT_EQ(finished.next, (StepId{StepKind::test, "S.a"}));
}

TEST_F(Stream, AFloodIsCutShort) {
  stream.feed(opening + start("a"));
  const auto events = stream.feed(part("Failed%0A" + std::string(3 << 20, 'x')));
  EXPECT_LE(std::get<event::Failed>(events.at(0)).note.text.size(), 1U << 20);
  std::size_t count = 0;
  for (int i = 0; i < 3000; ++i) count += stream.feed(part("Failed")).size();
  EXPECT_THAT(count, AllOf(Gt(100U), Lt(1001U)));
}

}  // namespace
}  // namespace muster
