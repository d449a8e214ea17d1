#include "reporters/text/case_message.hpp"

#include <gmock/gmock.h>

#include "reporters/text/printable.hpp"
#include "tests/unit/reporters/samples.hpp"

namespace muster::samples {
namespace {

using enum Outcome;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string message(const Shares& shares) { return case_message(result("S.t", shares)); }

TEST(Printable, SpellsOutWhatIsNotText) {
  EXPECT_EQ(printable(hostile_text()),
            R"(a\x00b \x1B[2J \xFF\xC0\x80 \uFFFE \u009B ]]> <b>&"' |`\x0D end)");
  EXPECT_EQ(printable("\xED\xA0\x80 \xF4\x90\x80\x80 \xE2\x82"),
            R"(\xED\xA0\x80 \xF4\x90\x80\x80 \xE2\x82)");
  EXPECT_EQ(printable("±€😀\t\r\n"), "±€😀\t\n");
  EXPECT_EQ(printable_line("a\nb"), R"(a\x0Ab)");
}

TEST(Printable, KeepsHeadAndTailAndCutsBetweenCharacters) {
  std::string text = "head";
  for (int i = 0; i < 1000; ++i) text += "€";
  text += "tail";
  for (std::size_t limit = 100; limit < 108; ++limit) {
    const std::string kept = printable(text, limit);
    EXPECT_LE(kept.size(), limit);
    EXPECT_THAT(kept, AllOf(StartsWith("head€"), HasSubstr("bytes left out"), EndsWith("€tail")));
    EXPECT_EQ(printable(kept, limit), kept);
  }
}

TEST(Account, IsEmptyForAPassAndTheReasonForASkip) {
  EXPECT_EQ(message({pass, pass}), "");
  EXPECT_EQ(message({because(skipped, "needs 16 ranks"), because(skipped, "needs 16 ranks")}),
            "needs 16 ranks");
}

TEST(Account, TellsTheBlamedFirstAndEqualNotesOnce) {
  const RankResult waiting = held_up(crashed, {{.text = "stack:\nbarrier\nmain\n"}});
  EXPECT_EQ(
      message({waiting, waiting, share(crashed, {{.text = "killed by SIGSEGV"}}), waiting, pass}),
      "rank 2 killed by SIGSEGV\n"
      "ranks 0, 1, 3 stack:\n  barrier\n  main\n"
      "ranks 0, 1, 3 held up\n"
      "rank 4 passed");
}

TEST(Account, SaysWhoSkippedAloneAndWhy) {
  EXPECT_EQ(message({pass, share(skipped, {{"a.cu", 3, "too small"}})}),
            "rank 1 skipped a test that rank 0 passed (--allow-partial-skips accepts that)\n"
            "rank 1 a.cu:3\n  too small\n"
            "rank 1 skipped\n"
            "rank 0 passed");
}

TEST(Account, TellsWhatAFlakyTestFailedWith) {
  const RankResult steady{.outcome = flaky, .earlier = {pass}};
  const RankResult shaky{.outcome = flaky, .earlier = {share(failed, {{"a.cu", 3, "race"}})}};
  EXPECT_EQ(message({steady, shaky}),
            "attempt 1 failed on rank 1\n  rank 1 a.cu:3\n    race\n  rank 0 passed\n"
            "ranks 0, 1 passed");
}

TEST(Account, KeepsTheFirstAndLastNotesAndCountsTheRest) {
  RankResult talkative = share(failed);
  for (int line = 1; line <= 1000; ++line) talkative.notes.push_back({"a.cu", line, ""});
  EXPECT_THAT(
      message({talkative}),
      AllOf(StartsWith("rank 0 a.cu:1\n"),
            HasSubstr("a.cu:8\nrank 0 gave 989 more messages, left out here\nrank 0 a.cu:998"),
            EndsWith("a.cu:1000")));
}

TEST(Account, IsBoundedHoweverManyRanksSpeak) {
  Shares shares;
  for (int rank = 0; rank < 64; ++rank) {
    shares.emplace_back(share(failed, {{.text = std::to_string(rank) + std::string(9000, 'x')}}));
  }
  shares.emplace_back(pass);
  const std::string text = message(shares);
  EXPECT_LT(text.size(), 64U << 10);
  EXPECT_THAT(text, AllOf(HasSubstr("more messages left out"), EndsWith("rank 64 passed")));
}

}  // namespace
}  // namespace muster::samples
