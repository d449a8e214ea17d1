#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "core/model/error.hpp"
#include "reporters/github/actions.hpp"
#include "reporters/github/annotations.hpp"
#include "reporters/github/workflow_commands.hpp"
#include "reporters/github/workspace.hpp"
#include "reporters/markdown/summary.hpp"
#include "tests/support/workflow_log.hpp"
#include "tests/unit/reporters/samples.hpp"

namespace muster::samples {
namespace {

namespace fs = std::filesystem;
using enum Outcome;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing_support::commands_in;
using testing_support::marks_in;

TEST(WorkflowCommands, AreDefusedWithABackslash) {
  EXPECT_EQ(without_commands("::error::a\n \t::add-mask::b\nc ###[group]d"),
            "\\::error::a\n \t\\::add-mask::b\nc ###\\[group]d");
}

TEST(WorkflowCommands, OtherTextStaysAsItIs) {
  const std::string text = "  ::getpid()\nstd::a::b\n## [x] #[y]\n:: \n\n\u00e9";
  EXPECT_EQ(without_commands(text), text);
}

TEST(WorkflowCommands, NoneSurvivesInRandomText) {
  const std::vector<std::string> pieces = {":",  "::", "#",      "##",     "[",    " ",    "\t",
                                           "\n", "\r", "\u200B", "\u00AD", "\x1B", "error"};
  std::mt19937 random(1);
  int with_commands = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (int i = 0; i < 10; ++i) text += pieces[random() % pieces.size()];
    with_commands += commands_in(text).empty() ? 0 : 1;
    const std::string safe = harmless(text);
    ASSERT_THAT(commands_in(safe), IsEmpty()) << testing::PrintToString(text);
    ASSERT_EQ(harmless(safe), safe);
  }
  EXPECT_GT(with_commands, 500);
}

TEST(WorkflowCommands, JsonAndFiltersKeepTheirMeaning) {
  const nlohmann::json value = {{"name", {"A.##[error]b"}}};
  const std::string json = json_without_commands(value.dump(2));
  EXPECT_THAT(commands_in(json), IsEmpty());
  EXPECT_EQ(nlohmann::json::parse(json), value);
  EXPECT_EQ(harmless_filter("A.[0]##[error]b"), "A.[0]##?error]b");
}

TEST(WorkflowCommands, TheRunnerReadsBackWhatWasWritten) {
  const std::string text = "50%0A, line=1::b\r\n::stop-commands::c";
  const auto commands = commands_in(workflow_command("error", {{"file", text}, {"a", "b"}}, text));
  ASSERT_EQ(commands.size(), 1);
  EXPECT_EQ(commands[0].name, "error");
  EXPECT_THAT(commands[0].properties,
              ElementsAre(testing::Pair("a", "b"), testing::Pair("file", text)));
  EXPECT_EQ(commands[0].data, text);
}

/// The repository is the folder src/.
std::string annotated(const Report& report) {
  return annotations(report, [](const std::string& name) -> std::optional<SourceFile> {
    if (!name.starts_with("src/")) return std::nullopt;
    return SourceFile{name, true};
  });
}

CaseResult fault(const std::string& name, const RankResult& culprit) {
  CaseResult entry = result(name, {pass, culprit});
  entry.info.file = "src/test.cu";
  entry.info.line = 3;
  return entry;
}

TEST(Annotations, MarkTheAssertionThenAFrameThenTheTest) {
  const std::string output = annotated(report({
      result("A.Passes", {pass, pass}),
      result("A.Skips", {skip, skip}),
      fault("A.Asserts", share(failed, {{"/usr/b.h", 1, "outer"}, {"src/a.cu", 48, "differ"}})),
      fault("A.Crashes", share(crashed, {{.text = "stack:\nf /usr/c.h:5\ng src/b.cu:7\n"}})),
      fault("A.Exits", share(crashed, {{.text = "exited with 0"}})),
  }));
  ASSERT_THAT(marks_in(output),
              ElementsAre("error src/a.cu:48", "error src/b.cu:7", "error src/test.cu:3"));
  const auto first = commands_in(output).front();
  EXPECT_EQ(first.properties.at("title"), "failed: A.Asserts (2 ranks)");
  EXPECT_THAT(first.data, HasSubstr("rank 1 src/a.cu:48\n  differ"));
}

TEST(Annotations, AFlakyTestIsAWarningWhereItFailed) {
  RankResult steady = pass;
  steady.earlier = {pass};
  RankResult shaky = pass;
  shaky.earlier = {share(failed, {{"src/a.cu", 9, "once"}})};
  EXPECT_THAT(marks_in(annotated(report({result("A.Shakes", {steady, shaky})}))),
              ElementsAre("warning src/a.cu:9"));
}

TEST(Annotations, TheLastOfTenNamesTheRest) {
  std::vector<CaseResult> cases;
  cases.reserve(12);
  for (int i = 0; i < 12; ++i) cases.push_back(fault("A.T" + std::to_string(i), share(failed)));
  const auto commands = commands_in(annotated(report(cases)));
  ASSERT_EQ(commands.size(), max_annotations);
  EXPECT_EQ(commands.back().data,
            "3 more tests:\nfailed: A.T9 (2 ranks)\nfailed: A.T10 (2 ranks)\n"
            "failed: A.T11 (2 ranks)");
}

TEST(Annotations, ALongMessageKeepsItsRerunCommand) {
  CaseResult entry = fault("A.Long", share(failed, {{"src/a.cu", 1, std::string(50000, 'x')}}));
  entry.info.rerun = "tests --seed 7";
  const auto commands = commands_in(annotated(report({entry})));
  ASSERT_EQ(commands.size(), 1);
  EXPECT_LT(commands[0].data.size(), 4096);
  EXPECT_THAT(commands[0].data, HasSubstr("tests --seed 7"));
}

TEST(Annotations, AProblemOfTheRunHasNoPlace) {
  const std::string output = annotated({.verdict = Verdict::error, .problems = {"found 0 GPUs"}});
  ASSERT_THAT(marks_in(output), ElementsAre("error"));
  EXPECT_EQ(commands_in(output)[0].data, "verdict error\nfound 0 GPUs");
}

TEST(Workspace, FindsAFileHoweverItWasNamed) {
  const ScratchFolder scratch;
  const fs::path root = scratch.path() / "repo";
  fs::create_directories(root / "src");
  fs::create_directories(root / "build/tests");
  fs::create_directory_symlink(root, scratch.path() / "link");
  std::ofstream(root / "src/a.cu").close();
  std::ofstream(scratch.path() / "outside.cu").close();
  const auto found = [&](const fs::path& name) {
    const auto file = find_in_workspace(scratch.path() / "link", root / "build/tests", name);
    return !file ? "nothing" : file->path + (file->exists ? "" : "?");
  };
  EXPECT_EQ(found(root / "src/a.cu"), "src/a.cu");
  EXPECT_EQ(found("src/a.cu"), "src/a.cu");
  EXPECT_EQ(found("../src/a.cu"), "src/a.cu");
  EXPECT_EQ(found("/built/elsewhere/src/a.cu"), "src/a.cu");
  EXPECT_EQ(found("src/b.cu"), "src/b.cu?");
  EXPECT_EQ(found(scratch.path() / "outside.cu"), "nothing");
  EXPECT_EQ(found("../outside.cu"), "nothing");
}

TEST(StepSummary, GrowsByWholePagesUpToItsLimit) {
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "summary";
  EXPECT_TRUE(append_to_summary(file, "one\n", 9));
  EXPECT_FALSE(append_to_summary(file, "four\n", 9));
  EXPECT_TRUE(append_to_summary(file, "two\n", 9));
  EXPECT_EQ(content_of(file), "one\n\ntwo\n");
  EXPECT_THROW(append_to_summary(file / "below", "", 9), MachineError);
}

TEST(StepSummary, AHeadlineNamesThreeSuitesAsText) {
  const Report run = report({result("<b>.a", {pass}), result("B.a", {pass}), result("B.b", {pass}),
                             result("C.a", {pass}), result("D.a", {pass}), result("E.a", {pass})});
  EXPECT_THAT(headline_markdown(run),
              testing::StartsWith("**muster: passed** (\\<b\\>, B, C, ...) 6 tests: 6 passed"));
}

}  // namespace
}  // namespace muster::samples
