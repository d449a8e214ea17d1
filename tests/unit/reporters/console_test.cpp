#include "reporters/console/console.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <future>

#include "tests/unit/reporters/measured_samples.hpp"

namespace muster::samples {
namespace {

using enum Outcome;
using testing::EndsWith;
using testing::HasSubstr;
using Script = std::function<void(Console&)>;

/// Runs the script on one end of a channel, and closes both.
std::string heard(int reader, int writer, const Script& script) {
  std::future<std::string> text = std::async(std::launch::async, [reader] {
    std::string all;
    std::array<char, 512> buffer{};
    for (ssize_t count = 0; (count = ::read(reader, buffer.data(), buffer.size())) > 0;) {
      all.append(buffer.data(), count);
    }
    close(reader);
    return all;
  });
  {
    Console console(writer);
    script(console);
  }
  close(writer);
  return text.get();
}

std::string on_a_pipe(const Script& script) {
  std::array<int, 2> ends{};
  EXPECT_EQ(pipe(ends.data()), 0);
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  return heard(ends[0], ends[1], script);
}

std::string on_a_terminal(const char* term, const char* no_color, const Script& script) {
  setenv("TERM", term, 1);
  setenv("NO_COLOR", no_color, 1);
  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  EXPECT_TRUE(screen >= 0 && grantpt(screen) == 0 && unlockpt(screen) == 0);
  const int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY);
  termios modes{};
  tcgetattr(terminal, &modes);
  cfmakeraw(&modes);
  tcsetattr(terminal, TCSANOW, &modes);
  const winsize size{.ws_row = 24, .ws_col = 31};
  ioctl(terminal, TIOCSWINSZ, &size);
  return heard(screen, terminal, script);
}

CaseResult failure() {
  CaseResult entry =
      result("AllReduce.Sums/bf16",
             {pass, pass, share(failed, {{"a.cu", 48, "3 elements differ\n"}}), pass});
  entry.duration = Seconds(0.61);
  entry.info.rerun = "build/kernel_tests --ranks 4";
  return entry;
}

void pass_with_progress(Console& console) {
  console.progress({"S.a"}, Seconds(1));
  console.finished(result("S.a", {pass}));
}

TEST(Console, TellsARun) {
  const std::string text = on_a_pipe([](Console& console) {
    Report run =
        report({result("S.a", {pass}), failure(), result("S.b", {because(skipped, "why")})});
    run.problems = {"the disk is full"};
    run.duration = Seconds(1.5);
    const Machine machine{.gpus = {{.name = "H100"}}};
    console.begin({.ranks = 4, .shared_gpus = true, .seed = 811, .machine = machine}, 3);
    console.progress({"S.a"}, Seconds(1));
    console.output(2, "hello\n");
    for (const CaseResult& entry : run.cases) console.finished(entry);
    console.notice("stopping");
    console.end(run, "out");
  });
  EXPECT_EQ(text, R"(muster: 3 tests, 4 ranks sharing 1 GPU (H100), seed 811
[rank 2] hello
PASS  S.a   1 rank   0.00 s
FAIL  AllReduce.Sums/bf16   4 ranks   0.61 s
  rank 2  a.cu:48
    3 elements differ
  ranks 0, 1, 3  passed
  rerun  build/kernel_tests --ranks 4
SKIP  S.b   1 rank
  why
stopping

FAIL  AllReduce.Sums/bf16   4 ranks   blames rank 2
problem  the disk is full
3 tests: 1 passed, 1 skipped, 1 failed   1.50 s
verdict  failed
reports  out
)");
}

TEST(Console, SaysWhenGpusAreAbsentOrFromAFile) {
  EXPECT_EQ(
      on_a_pipe([](Console& console) {
        console.begin({.ranks = 2, .machine = Machine{}}, 1);
        console.begin({.ranks = 2, .machine = Machine{.gpus = {{}, {}}, .topology_file = "t"}}, 1);
      }),
      "muster: 1 test, 2 ranks on the host, with no GPU\n"
      "muster: 1 test, 2 ranks on 2 GPUs, topology from the file t\n");
}

TEST(Console, FoldsCasesWithOneCauseAndIsBriefOnRequest) {
  const std::string text = on_a_pipe([](Console& console) {
    Report run = report({result("S.a", {pass})});
    run.cases.resize(1001, result("S.b", {because(not_run, "interrupted")}));
    run.verdict = Verdict::interrupted;
    console.set_brief(true);
    for (const CaseResult& entry : run.cases) console.finished(entry);
    console.end(run, "");
  });
  EXPECT_EQ(text, R"(NOT RUN  S.b   1 rank
  interrupted
NOT RUN  S.b   1 rank   (same reason)
NOT RUN  S.b   1 rank   (same reason)
NOT RUN  S.b   1 rank   (same reason)
NOT RUN  S.b   1 rank   (same reason)
... and 995 more not run for the same reason

1001 tests: 1 passed, 1000 not run   0.00 s
verdict  interrupted
)");
}

TEST(Console, PassesNoControlCodeOn) {
  const std::string text = on_a_pipe([](Console& console) {
    const std::string bad = hostile_text();
    Report run = report({result(bad, {share(failed, {{bad, 1, bad}}), because(failed, bad)})});
    run.cases[0].info.rerun = bad;
    run.problems = {bad};
    console.begin({.machine = Machine{.topology_file = bad}}, 1);
    console.output(0, bad);
    console.notice(bad);
    console.finished(run.cases[0]);
    console.end(run, bad);
  });
  EXPECT_EQ(text.find_first_of(std::string("\0\x1b\r\x9B\xFF", 5)), std::string::npos);
  EXPECT_THAT(text, HasSubstr(R"(\x1B[2J)"));
}

TEST(Console, LosesNothingOnAPipeThatDoesNotBlock) {
  const std::string text = on_a_pipe([](Console& console) {
    for (int i = 0; i < 500; ++i) console.notice(std::string(7999, 'x'));
  });
  EXPECT_EQ(text.size(), 500U * 8000);
}

TEST(ConsoleDeathTest, OutlivesItsReader) {
  const auto write_to_nobody = [] {
    std::signal(SIGPIPE, SIG_IGN);
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) _exit(1);
    close(ends[0]);
    Console(ends[1]).finished(failure());
    Console(ends[0]).finished(failure());
    _exit(0);
  };
  EXPECT_EXIT(write_to_nobody(), testing::ExitedWithCode(0), "^$");
}

TEST(ConsoleOnATerminal, RedrawsOneLineCutToTheWidthAndErasesIt) {
  const std::string text = on_a_terminal("xterm", "", [](Console& console) {
    console.begin({}, 9);
    console.finished(failure());
    console.progress({"S.first", "S.second"}, Seconds(3));
    console.progress({"S.first", "S.second"}, Seconds(3.1));
    console.notice("next");
    console.progress({"\x1b[2J"}, Seconds(4));
  });
  EXPECT_THAT(text, HasSubstr("\x1b[31mFAIL\x1b[0m  AllReduce"));
  EXPECT_THAT(text, EndsWith("--ranks 4\n\r\x1b[K[1/9]  1 failed  3 s  S.first,\r\x1b[Knext\n"
                             "\r\x1b[K[1/9]  1 failed  4 s  \\x1B[2J\r\x1b[K"));
}

TEST(ConsoleOnATerminal, HonoursNoColorDumbTerminalsAndFlags) {
  const std::string plain = "PASS  S.a   1 rank   0.00 s\n";
  EXPECT_EQ(on_a_terminal("dumb", "", pass_with_progress), plain);
  EXPECT_EQ(on_a_terminal("xterm", "1", pass_with_progress),
            "\r\x1b[K[0/0]  1 s  S.a\r\x1b[K" + plain);
  const auto with_colour = [](bool on) {
    return [on](Console& console) {
      console.force_colour(on);
      console.disable_progress();
      pass_with_progress(console);
    };
  };
  EXPECT_EQ(on_a_terminal("xterm", "", with_colour(false)), plain);
  EXPECT_THAT(on_a_pipe(with_colour(true)), HasSubstr("\x1b[32mPASS"));
}

TEST(Console, BriefKeepsTheMeasurementsOfFailuresAndThoseThatMoved) {
  const auto told = [](bool brief) {
    return on_a_pipe([brief](Console& console) {
      console.set_brief(brief);
      console.finished(measuring("S.quiet", {timed("calm", 1)}));
      console.finished(measuring("S.moved", {timed("beside", 1), full_record()}));
      console.finished(measuring("S.failed", {timed("witness", 1)}, failed));
    });
  };
  EXPECT_THAT(told(false), HasSubstr("0.00 s\n  calm: 1.000 s [990.0 ms, 1.010 s], P95 1.250 s\n"));
  const std::string brief = told(true);
  EXPECT_THAT(brief, testing::StartsWith("PASS  S.moved   2 ranks   0.00 s\n  ring: "));
  EXPECT_THAT(brief, HasSubstr("\n  witness: "));
}

}  // namespace
}  // namespace muster::samples
