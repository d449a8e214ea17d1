#include <gmock/gmock.h>
#include <sys/stat.h>

#include "harness/results/output_folder.hpp"
#include "reporters/files.hpp"
#include "reporters/html/page.hpp"
#include "tests/unit/reporters/samples.hpp"

// What needs no browser. tests/html has the rest.

namespace muster::samples {
namespace {

using enum Outcome;
using testing::HasSubstr;
using testing::Not;

std::string without_scripts(const Report& run) {
  const std::string page = html::page(run, {});
  return page.substr(0, page.find("<script"));
}

TEST(Page, TellsTheVerdictAndTheFailuresWithoutScripts) {
  Report run = report({result("S.a", {pass, share(failed, {{"a.cu", 4, "got \"1\" <script>&"}})}),
                       result("S.b", {share(crashed, {{.text = "exited, in:\n#0 f<int>()"}})}),
                       result("S.c", {because(not_run, "the run ended")})});
  run.problems = {"the disk is full"};
  const std::string page = without_scripts(run);
  for (const char* part : {"<h1>muster: failed</h1>", "default-src 'none'", "the disk is full",
                           "a.cu:4\n  got \"1\" &lt;script&gt;&amp;", "blames rank 1",
                           "</summary><pre>#0 f&lt;int&gt;()", "the run ended"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
}

TEST(Page, CountsTheFailuresThatItLeavesToTheGrid) {
  const std::vector cases(1500, result("S.t", {because(failed, "wrong")}));
  EXPECT_THAT(without_scripts(report(cases)), HasSubstr("500 more tests"));
}

TEST(Page, SaysWhenGpusAreSharedOrFromAFile) {
  Report run;
  run.manifest.machine = Machine{};
  EXPECT_THAT(without_scripts(run), HasSubstr("No GPU"));
  run.manifest.machine = Machine{{{0}, {1}}, {{{}, {true}}, {{true}, {}}}};
  EXPECT_THAT(without_scripts(run), HasSubstr("<p>2 GPUs, 1 NVLink pair.</p>"));
  run.manifest.shared_gpus = true;
  run.manifest.machine->topology_file = "topo.txt";
  EXPECT_THAT(without_scripts(run),
              HasSubstr("shared: there are more ranks than GPUs. Read from the file topo.txt"));
}

TEST(LogExcerpts, KeepTheHeadAndTailOfEachPlainLog) {
  const ScratchFolder folder;
  const std::filesystem::path ranks = folder.path() / "ranks";
  EXPECT_THAT(log_excerpts(folder.path()), testing::IsEmpty());
  const std::string filler(1 << 20, 'x');
  write_file(ranks / "rank-10.log", "first\n" + filler + "middle" + filler + "\nlast\xFF");
  write_file(ranks / "rank-2.log", "short\n");
  write_file(ranks / "rank-3.xml", "no log");
  ASSERT_EQ(mkfifo((ranks / "rank-4.log").c_str(), 0600), 0);

  const std::vector<html::LogExcerpt> logs = log_excerpts(folder.path());
  ASSERT_EQ(logs.size(), 2U);
  EXPECT_EQ(logs[0].text, "short\n");
  EXPECT_EQ(logs[1].rank, 10);
  EXPECT_LT(logs[1].text.size(), 33000U);
  EXPECT_THAT(logs[1].text,
              testing::AllOf(testing::StartsWith("first\n"), testing::EndsWith("last\\xFF"),
                             HasSubstr("bytes left out"), Not(HasSubstr("middle"))));
}

TEST(LogExcerpts, ShareTheirRoom) {
  const ScratchFolder folder;
  for (int rank = 0; rank < 128; ++rank) {
    write_file(folder.path() / "ranks" / ("rank-" + std::to_string(rank) + ".log"),
               std::string(20000, 'x'));
  }
  EXPECT_LT(log_excerpts(folder.path()).at(127).text.size(), 17000U);
}

}  // namespace
}  // namespace muster::samples
