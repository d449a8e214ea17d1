#include "harness/supervise/last_output.hpp"

#include <gmock/gmock.h>

namespace muster::last_output_test {
namespace {

using namespace testing;

std::string report_in(const std::string& output) {
  return sanitizer_report(output).value_or(Note{}).text;
}

TEST(SanitizerReport, KeepsItsErrorAndSummaryHoweverLongItIs) {
  std::string output = "chatter\n==7==ERROR: AddressSanitizer: heap-use-after-free\n";
  for (int frame = 0; frame < 500; ++frame) output += "    #" + std::to_string(frame) + " in f\n";
  output += "SUMMARY: AddressSanitizer: heap-use-after-free in f\nShadow bytes\n";
  EXPECT_THAT(report_in(output),
              AllOf(HasSubstr("heap-use-after-free\n    #0 in f\n"), EndsWith("-free in f"),
                    Not(HasSubstr("chatter")), Not(HasSubstr("#100 "))));
}

TEST(SanitizerReport, IsFoundForEachSanitizerAndNotInOtherErrors) {
  for (const char* line : {"WARNING: ThreadSanitizer: data race (pid=7)",
                           "==7==ERROR: LeakSanitizer: detected memory leaks",
                           "a.cpp:3:9: runtime error: signed integer overflow"})
    EXPECT_THAT(report_in(std::string("before\n") + line + "\n"), EndsWith(line));
  EXPECT_EQ(report_in("ERROR: no such device\nSUMMARY: 3 tests\n"), "");
}

TEST(SanitizerReport, OfAnEarlierTestIsNotTheLatestOnes) {
  EXPECT_EQ(since_latest_test("[ RUN      ] S.a\na.cpp:3:9: runtime error: x\n[ RUN      ] S.b\n"),
            "[ RUN      ] S.b\n");
}

}  // namespace
}  // namespace muster::last_output_test
