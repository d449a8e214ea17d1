// muster profile from outside, with stand-ins for the tools.

#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;

class Profile : public MusterRun {
 protected:
  /// Of these tests of the subject, on two ranks.
  int tests(const std::string& tool, const std::string& filter, Words options = {}) {
    options.insert(options.end(), {program("standin_subject"), "--gtest_filter=Subject." + filter});
    env["FIRST"] = program("standin_subject");
    return profile(tool, options);
  }

  int command(const std::string& tool, const Words& words, Words options = {}) {
    options.emplace_back("--");
    options.insert(options.end(), words.begin(), words.end());
    env["FIRST"] = words.front();
    return profile(tool, options);
  }

  int profile(const std::string& tool, Words options) {
    env["TOOL"] = tool;
    env.emplace("SAMPLE",
                OWN_FOLDER "/samples/" + std::string(tool == "ncu" ? "ncu.csv" : "work.sqlite"));
    if (tool != "trace")
      options.insert(options.begin(), {"--tool-path", OWN_FOLDER "/stand_ins/tool.sh"});
    options.insert(options.begin(), {"--tool", tool, "-n", "2", "-o", out});
    return muster("profile", options);
  }

  std::string words(int rank) const { return contents(dir / ("words-" + std::to_string(rank))); }
  std::string result(const std::string& name) const { return contents(out / name); }
  int count_in_log(int rank, const std::string& text) const {
    const std::string whole = log(rank);
    int count = 0;
    for (auto at = whole.find(text); at != std::string::npos; at = whole.find(text, at + 1))
      ++count;
    return count;
  }
};

TEST_F(Profile, RefusesBadUsageAndUnfitToolsBeforeItWritesAnything) {
  const auto refused = [&](int code, const char* why) {
    EXPECT_EQ(code, 2) << why;
    EXPECT_THAT(said, HasSubstr(why));
  };
  refused(muster("profile", {"--", "true"}), "choose one with --tool");
  refused(muster("profile", {"--tool", "ncu"}), "give a command after --");
  refused(muster("profile", {"--tool", "perf", "--", "true"}),
          "one of trace, nsys, ncu, sanitizer");
  refused(command("ncu", {"true"}, {"--check", "memcheck"}), "--check is for --tool sanitizer");
  refused(command("ncu", {"true"}, {"--kill"}), "--kill needs --lockstep");
  refused(command("ncu", {"true"}, {"--tool-path", "absent"}), "cannot find the program absent");
  refused(command("trace", {"true"}, {"--tool-path", "absent"}), "cannot find the tracer");
  refused(command("ncu", {"true"}, {"--replay", "absent"}), "there is no folder absent");
  refused(command("ncu", {"true"}, {"--collect", "a", "--replay", "."}), "both collect and replay");
  refused(command("ncu", {"true"}, {"--replay-iterations", "5-2"}), "as 3-7 or 5");
  refused(command("ncu", {"true"}, {"--replay-iterations", "2"}), "needs --replay");
  refused(command("ncu", {"true"}, {"--lockstep"}), "needs a GPU for each rank");
  refused(command("ncu", {"true"}, {"--tool-arg=--replay-mode=application"}), "needs --lockstep");
  refused(command("ncu", {"true"}, {"--retries", "1"}), "a retry would hide");
  refused(command("ncu", {"true"}, {"--replay", "."}), "holds no recording");
  refused(command("ncu", {"true"}, {"--tool-arg=--export=x"}), "muster sets --export itself");
  refused(command("ncu", {"true"}, {"--tool-arg=-ox"}), "muster sets --export itself");
  refused(command("ncu", {"true"}, {"--kernel", "a", "--tool-arg=-k"}), "sets --kernel-name");
  env["VERSION"] = "2025.3.1.0";
  refused(command("ncu", {"true"}, {"--lockstep"}), "--lockstep needs ncu 2025.4 or later");
  env["VERSION"] = "2021.1";
  refused(command("sanitizer", {"true"}), "is of 2021.1");
  env["VERSION_EXIT"] = "1";
  refused(command("ncu", {"true"}), "does not tell its version");
  EXPECT_FALSE(exists(out));
}

TEST_F(Profile, FixesSeedAndIterationsAndWarmsUpWithoutTheTool) {
  ASSERT_EQ(tests("ncu", "Gathers:Subject.Measures", {"--warm-up", "--iterations", "9"}), 0);
  for (const std::string& text : {log(1), result("warm-up/ranks/rank-1.log")})
    EXPECT_THAT(text, AllOf(HasSubstr("with seed 1\n"), HasSubstr("\n10 calls\n")));
  EXPECT_FALSE(exists(out / "warm-up/captures"));

  EXPECT_EQ(command("ncu", {"false"}, {"--warm-up"}), 3);
  EXPECT_THAT(said, HasSubstr("the warm-up run failed"));
  EXPECT_FALSE(exists(out / "profile.json"));
}

TEST_F(Profile, DoesNotPassACollectionThatSavedNothing) {
  const auto collect = [&](const std::string& script) {
    return muster("exec", {"-o", out, "--collect", ".", "--", "sh", "-c", script});
  };
  EXPECT_EQ(collect("echo >$MUSTER_COLLECT/routing.rank-$RANK.rec"), 0);
  EXPECT_EQ(collect("true"), 3);
  EXPECT_THAT(said, HasSubstr("--collect saved nothing"));
  EXPECT_EQ(collect("false"), 1);
  EXPECT_EQ(collect("echo >$MUSTER_COLLECT/routing.rank-$RANK.rec"), 0);
}

TEST_F(Profile, ShowsWhatAFailingCommandSaidBeforeAProgressBar) {
  const std::string script =
      R"(printf 'the cause\r\n'; for i in $(seq 200); do printf '\r%80s' $i%; done; exit 1)";
  EXPECT_EQ(command("ncu", {"sh", "-c", script}), 1);
  EXPECT_THAT(entry("exec.sh").message,
              AllOf(ContainsRegex("the cause\n +200%"), Not(HasSubstr("199%"))));
}

TEST_F(Profile, PutsNcusMetricsSideBySide) {
  ASSERT_EQ(command("ncu", {"true"}, {"--kernel", "incr", "--tool-arg=-c", "--tool-arg=3"}), 0);
  EXPECT_THAT(words(1), AllOf(HasSubstr("--clock-control none"), HasSubstr("regex:incr"),
                              HasSubstr("PmSampling"), HasSubstr("SourceCounters"),
                              Not(HasSubstr("--launch-count")), EndsWith("-c 3\n")));
  EXPECT_THAT(result("profile-metrics.csv"), StartsWith("format,kernel,metric,rank_0,rank_1\r\n"));
  EXPECT_THAT(result("summary.md"), HasSubstr("| launches | 2 | 2 |"));
  EXPECT_THAT(result("result.json"), HasSubstr("2026.1"));

  std::filesystem::remove(out / "report.html");
  EXPECT_EQ(muster("report", {out}), 0);
  EXPECT_THAT(result("report.html"), HasSubstr("achieved occupancy"));
}

TEST_F(Profile, FailsWithItsTool) {
  env["TOOL_EXIT"] = "9";
  EXPECT_EQ(tests("ncu", "Gathers"), 1);
  EXPECT_THAT(said, HasSubstr("code 9"));
  env["TOOL_EXIT"] = "0";
  env["SAMPLE"] = "/dev/null";
  EXPECT_EQ(tests("ncu", "Gathers"), 3);
  EXPECT_THAT(said, HasSubstr("rank-0.ncu-rep: it lists no kernel"));
}

TEST_F(Profile, ChargesAFindingToItsTestAndRank) {
  ASSERT_EQ(tests("sanitizer", "Gathers:*Races:*ComesAfter", {"--check", "racecheck"}), 1);
  EXPECT_EQ(outcomes(), (Outcomes{{"Subject.Gathers", "passed"},
                                  {"Subject.Races", "failed"},
                                  {"Subject.ComesAfter", "passed"}}));
  const Entry races = entry("Subject.Races");
  EXPECT_THAT(races.blamed, ElementsAre(1));
  EXPECT_THAT(races.message, HasSubstr("Race reported"));
  EXPECT_THAT(races.rerun, AllOf(StartsWith("muster profile "), HasSubstr("--check racecheck")));
  EXPECT_THAT(result("profile-findings.csv"), HasSubstr("\n1,0,0,\"\"\r\n1,1,1,\"Error: Race"));
}

TEST_F(Profile, FailsForAFindingThatNoTestTook) {
  ASSERT_EQ(tests("sanitizer", "Gathers"), 0);
  env["LATE_RANK"] = "1";
  EXPECT_EQ(tests("sanitizer", "Gathers"), 1);
  EXPECT_THAT(said, HasSubstr("Leaked 8 bytes"));
  EXPECT_EQ(command("sanitizer", {"true"}), 1);
  EXPECT_THAT(entry("exec.true").blamed, ElementsAre(1));
}

TEST_F(Profile, FailsIfTheSanitizerCountsErrorsThatItDoesNotList) {
  env["TOTAL"] = "3";
  EXPECT_EQ(command("sanitizer", {"true"}), 1);
  EXPECT_THAT(said, HasSubstr("counts errors"));
}

TEST_F(Profile, AGroupMayGiveTheSanitizerNoWorkButARankMayNot) {
  env["NO_CUDA_IN"] = "rank-1.log";
  EXPECT_EQ(tests("sanitizer", "Gathers:*ComesAfter", {"--needs", "fresh_process"}), 0);
  EXPECT_THAT(result("captures/rank-1.log"), HasSubstr("before first instrumented"));
  EXPECT_EQ(tests("sanitizer", "Gathers"), 3);
  EXPECT_THAT(said, HasSubstr("no capture with GPU work came from rank 1"));
}

TEST_F(Profile, OnlyAProfileRemovesCapturesThatNoProfileMade) {
  std::filesystem::create_directories(out / "captures");
  write("out/captures/rank-7.nsys-rep", "the user's");
  ASSERT_EQ(muster("exec", {"-o", out, "--", "true"}), 0);
  EXPECT_TRUE(exists(out / "captures/rank-7.nsys-rep"));
  ASSERT_EQ(command("sanitizer", {"true"}), 0);
  EXPECT_FALSE(exists(out / "captures/rank-7.nsys-rep"));
}

class Lockstep : public Profile {
 protected:
  Lockstep() {
    write("topo", "\tGPU0\tGPU1\nGPU0\t X \tNV4\nGPU1\tNV4\t X \n");
    env["CUDA_VISIBLE_DEVICES"] = std::nullopt;
    env["PASSES"] = "3";
  }
  int in_lockstep(const std::string& filter, Words options = {}) {
    options.insert(options.end(), {"--lockstep", "--topology", "topo"});
    return tests("ncu", filter, options);
  }
};

TEST_F(Lockstep, ServesEveryPassAndReportsEachTestOnce) {
  ASSERT_EQ(in_lockstep("Gathers:*ComesAfter"), 0);
  EXPECT_THAT(entries(), SizeIs(2));
  EXPECT_EQ(count_in_log(1, "gathered"), 3);
  const std::string first = words(0);
  EXPECT_THAT(first,
              ContainsRegex("--replay-mode application --communicator tcp "
                            "--communicator-tcp-hostname 127.0.0.1 --communicator-tcp-port "
                            "[1-9][0-9]+ --communicator-tcp-num-peers 2 --lockstep-kernel-launch"));
  EXPECT_THAT(words(1), EndsWith(first.substr(first.find("--replay-mode"))));
}

TEST_F(Lockstep, EndsAtAPassThatFails) {
  env["BAD_PASS"] = "2";
  ASSERT_EQ(in_lockstep("Gathers:*ComesAfter"), 1);
  EXPECT_EQ(outcomes(),
            (Outcomes{{"Subject.Gathers", "failed"}, {"Subject.ComesAfter", "passed"}}));
  EXPECT_THAT(entry("Subject.Gathers").blamed, ElementsAre(1));
}

TEST_F(Lockstep, FailsIfOneToolStopsEarlyOrFails) {
  env["PASSES_1"] = "2";
  EXPECT_EQ(in_lockstep("Gathers"), 1);
  EXPECT_THAT(said, HasSubstr("rank 1"));
  env["PASSES_1"] = "3";
  env["TOOL_EXIT"] = "9";
  EXPECT_EQ(in_lockstep("Gathers"), 1);
  EXPECT_THAT(said, HasSubstr("code 9"));
}

TEST_F(Lockstep, SkipsWhatAKillCutsOff) {
  ASSERT_EQ(in_lockstep("Gathers:*WaitsToBeKilled:*ComesAfter", {"--kill"}), 0);
  EXPECT_EQ(outcomes(), (Outcomes{{"Subject.Gathers", "passed"},
                                  {"Subject.WaitsToBeKilled", "skipped"},
                                  {"Subject.ComesAfter", "skipped"}}));
  EXPECT_EQ(count_in_log(0, "gathered"), 3);
  EXPECT_EQ(in_lockstep("WaitsToBeKilled", {"--kill"}), 0);
  env["TOOL_EXIT"] = "9";
  EXPECT_EQ(in_lockstep("WaitsToBeKilled", {"--kill"}), 1);
}

#ifdef MUSTER_HAS_SQLITE
TEST_F(Profile, SummarisesNsysAndTakesNoEarlierCaptureForThisRuns) {
  out = dir / "100% <new>";
  ASSERT_EQ(
      command("nsys", {"printenv", "NCCL_DEBUG_FILE"}, {"--capture-range", "work", "--nccl-logs"}),
      0);
  EXPECT_THAT(words(0), AllOf(HasSubstr("--cuda-graph-trace=node"),
                              HasSubstr("--nvtx-capture=work"), Not(HasSubstr("%"))));
  EXPECT_THAT(log(1), HasSubstr("/captures/rank-1.nccl\n"));
  EXPECT_THAT(result("profile-ranges.csv"), HasSubstr(" / work / iteration\",1,20,40,"));
  EXPECT_THAT(result("report.html"), HasSubstr("spin(int)"));
  EXPECT_TRUE(exists(out / "trace.json"));

  env["LOST_RANK"] = "1";
  EXPECT_EQ(command("nsys", {"true"}), 3);
  EXPECT_EQ(verdict(), "error");
  EXPECT_THAT(said, HasSubstr("no capture with GPU work came from rank 1"));
  EXPECT_EQ(command("nsys", {"true"}, {"--wrap-ranks", "0"}), 0);
  env["ENDING"] = "qdstrm";
  EXPECT_EQ(command("nsys", {"true"}), 3);
  EXPECT_THAT(said, HasSubstr("install libdw1"));
  EXPECT_FALSE(exists(out / "trace.json"));
}

TEST_F(Profile, MissesOneGroupsCaptureAndAlignRefusesTheRest) {
  const Words two_groups = {"--needs", "fresh_process"};
  ASSERT_EQ(tests("nsys", "Gathers:*ComesAfter", two_groups), 0);
  const Words align = {out.string() + "@0", out, "-o", "aligned"};
  ASSERT_EQ(muster("align", align), 0);

  env["LOST_NAME"] = "rank-1.2";
  EXPECT_EQ(tests("nsys", "Gathers:*ComesAfter", two_groups), 3);
  EXPECT_THAT(said, HasSubstr("rank-1.2.sqlite"));
  EXPECT_EQ(muster("align", align), 2);
  EXPECT_THAT(said, HasSubstr("is not whole"));
  EXPECT_FALSE(exists(dir / "aligned/alignment.json"));
  EXPECT_EQ(muster("align", {align[0], out / "trace.json"}), 2);
  EXPECT_THAT(said, HasSubstr("is not whole"));
}
#endif

#ifdef HAS_TRACER
TEST_F(Profile, TracesEachProcessAndItsRanges) {
  env["MUSTER_CUPTI"] = "";
  ASSERT_EQ(command("trace", {"sh", "-c", "$0 && $0", program("standin_traced")}), 0);
  EXPECT_THAT(result("profile-details.csv"),
              AllOf(HasSubstr("1,\"\",1,\"second\",4,1.2e-05,"),
                    HasSubstr("1,\"before <CUDA>\",0,\"first(float*)\",2,2e-06,"),
                    HasSubstr("1,\"before <CUDA> / library:größe\",1,\"second\",2,4e-06,")));
  EXPECT_THAT(result("report.html"), HasSubstr(">before &lt;CUDA&gt;</td>"));
  EXPECT_THAT(result("summary.md"), HasSubstr("| before \\<CUDA\\> |"));
  EXPECT_EQ(muster("align", {out.string() + "@0", out / "trace.json", "--tolerance", "0"}), 0);
}

TEST_F(Profile, DoesNotPassATraceThatIsMissingOrPartial) {
  const auto is_error = [&](const Words& words, const char* why) {
    EXPECT_EQ(command("trace", words), 3);
    EXPECT_THAT(said, HasSubstr(why));
  };
  env["MUSTER_CUPTI"] = "";
  is_error({"true"}, "no capture with GPU work came from ranks 0, 1");
  is_error({program("standin_traced"), "_exit"}, "was cut short");
  is_error({program("standin_traced"), "drops"}, "lost 3 records. Have the program wait");
  is_error({program("standin_traced"), "refuses"}, "Run without the other profiler");
  env["MUSTER_CUPTI"] = dir / "absent.so";
  is_error({program("standin_traced")}, "cannot load CUPTI");
}
#endif

}  // namespace
}  // namespace muster::testing_support
