// The readers of captures, recordings and the tools' output, and the summaries. The files in
// samples/ are of tests/gpu/trace/subject.cpp on an H200.

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>

#include "core/model/error.hpp"
#include "core/trace/findings.hpp"
#include "core/trace/recording.hpp"
#include "harness/profile/ncu_metrics.hpp"
#include "harness/trace/load.hpp"
#include "harness/trace/summary.hpp"
#include "tests/support/process.hpp"

#ifdef MUSTER_HAS_SQLITE
#include <sqlite3.h>
#endif

namespace muster::tracing {
namespace {

using namespace testing;
using testing_support::contents;

const std::filesystem::path samples = OWN_FOLDER "/samples";

std::string refusal(const std::function<void()>& read) {
  try {
    read();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "(it was accepted)";
}

std::string csv(const Timelines& timelines, int table) {
  return table_csv(summary_tables(timelines).at(table));
}

class Readers : public Test {
 protected:
  Timelines read(const std::string& text) {
    std::ofstream(file, std::ios::binary) << text;
    return load_timelines(file);
  }
  std::string why_refused(const std::string& text) {
    return refusal([&] { read(text); });
  }

  testing_support::Scratch scratch;
  std::filesystem::path file = scratch.path() / "input";
};

// Two kernels overlap by 1 s on two streams. After 2 s of idleness a copy follows, which another
// thread queued while the ranges were open.
const std::string capture = R"(muster-trace 1
process 3 77
open 1 10 5 outer
launch 1 11 5
open 2 12 5 =inner, op_id = 4
launch 2 13 5
launch 3 13 6
close 2 14
close 1 15
take 1 0 500
take 2 0 700
free 3 0 500
kernel 2000000000 5000000000 0 8 2 0 0 1 1 1 32 1 1 b
kernel 1000000000 3000000000 0 7 1 0 0 1 1 1 32 1 1 _Z1av
copy 7000000000 8000000000 0 7 3 0 4096 1
end
)";

TEST_F(Readers, SummariseOverlapIdleTimeAndNestedRanges) {
  const Timelines timelines = read(capture);
  EXPECT_THAT(csv(timelines, 0), EndsWith("\n1,3,2,5,1,1,4096,7,1,2,1200\r\n"));
  EXPECT_THAT(csv(timelines, 1),
              EndsWith("\n1,\"b\",1,3,60,3,3,3,3\r\n1,\"a()\",1,2,40,2,2,2,3\r\n"));
  EXPECT_THAT(csv(timelines, 2), EndsWith("\n1,\"outer\",3,1,2,5,0,0,0,4,1,0\r\n"
                                          "1,\"outer / =inner\",3,1,1,3,0,0,0,3,0,0\r\n"));
}

TEST_F(Readers, AddUpProcessesOfARankOnlyWhileTheyRunSideBySide) {
  const auto process = [&](int start, int end) {
    const std::string from = std::to_string(start) + "000000000 ";
    return read("muster-trace 1\ntake " + from + "0 100\nkernel " + from + std::to_string(end) +
                "000000000 0 7 1 0 0 1 1 1 32 1 1 k\nend\n")
        .at(0);
  };
  // A span of 4 s and one of 1 s, with an overlap of 1 s.
  EXPECT_THAT(csv({process(1, 3), process(20, 21), process(2, 5)}, 0),
              EndsWith("\n1,0,3,6,0,0,0,5,1,0,200\r\n"));
}

TEST_F(Readers, EndACopyWhereTheNextOnItsStreamStarts) {
  const Timelines timelines =
      read("muster-trace 1\ncopy 10 900 0 7 1 0 8 8\nfill 15 16 0 8 2 0 8\nfill 20 30 0 7 3 0 8\n");
  EXPECT_EQ(timelines.at(0).operations.at(0).end, 20);
}

TEST_F(Readers, GiveThePerfettoFileBack) {
  for (const Timelines& timelines : {read(capture), load_timelines(samples / "work.trace")}) {
    const Timelines again = read(perfetto_json(timelines));
    EXPECT_EQ(csv(again, 2), csv(timelines, 2));
    EXPECT_EQ(csv(again, 3), csv(timelines, 3));
    const auto waited = [](const Timelines& all) {
      return all.at(0).operations.back().start - all.at(0).operations.back().queued;
    };
    EXPECT_EQ(waited(again), waited(timelines));
  }
  EXPECT_THAT(perfetto_json(read(capture)),
              HasSubstr(R"("GPU 0 memory","ts":0.001,"args":{"bytes":1200})"));
}

TEST_F(Readers, TakeACaptureCutAnywhereAsFlawed) {
  for (std::size_t size = capture.find('\n'); size < capture.size() - 1; ++size)
    EXPECT_THAT(read(capture.substr(0, size)).at(0).flaw, HasSubstr("cut short")) << size;
  EXPECT_EQ(read("\xEF\xBB\xBFmuster-trace 1\r\n\r\nend").at(0).flaw, "");
}

TEST_F(Readers, RefuseBadFilesByName) {
  const std::string json = perfetto_json(read(capture));
  const auto json_with = [&](const std::string& old, const std::string& text) {
    return std::string(json).replace(json.find(old), old.size(), text);
  };
  const std::pair<std::string, std::string> cases[] = {
      {"", "is empty"},
      {"name,time\n", "is no trace"},
      {"muster-trace 2\n", "has format 2"},
      {"muster-trace 1\nfill 5 4 0 0 0 0 0\n", ":2 is damaged: it ends before it starts"},
      {"muster-trace 1\n\nlaunch 1 -2 3\n", ":3 is damaged: expected a whole number"},
      {"muster-trace 1\nprocess 9999999999 1\n", "too large"},
      {"muster-trace 1\nkernels\n", "unknown record"},
      {R"({"traceEvents":[{"ph":"X"}]})", "not a trace.json that muster wrote"},
      {json.substr(0, 300), "parse error"},
      {json_with("_format\":1", "_format\":2"), "another format"},
      {json_with("\"parent\":-1", "\"parent\":0"), "has not come before"},
      {json_with("\"dur\":0.005", "\"dur\":1e300"), "dur is out of range"},
      {"SQLite format 3 and no more", "cannot read"}};
  for (const auto& [text, why] : cases)
    EXPECT_THAT(why_refused(text), AllOf(HasSubstr(file.string()), HasSubstr(why)));
  EXPECT_THAT(refusal([&] { load_timelines(scratch.path()); }), HasSubstr("holds no traces"));
}

#ifdef MUSTER_HAS_SQLITE
class Nsys : public Readers {
 protected:
  Timelines changed_by(const std::string& sql) {
    std::ofstream(file, std::ios::binary) << contents(samples / "work.sqlite");
    sqlite3* database = nullptr;
    sqlite3_open(file.c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, ("pragma synchronous = off;" + sql).c_str(), nullptr, nullptr,
                           nullptr),
              SQLITE_OK);
    sqlite3_close(database);
    return load_timelines(file);
  }
  const std::string kernels = " CUPTI_ACTIVITY_KIND_KERNEL ";
};

TEST_F(Nsys, SeesTheWorkThatTheTracerSees) {
  const auto work_in = [](const Timeline& timeline) {
    const std::vector<Name> paths = range_paths(timeline);
    std::vector<std::string> work;
    for (const Operation& one : timeline.operations) {
      if (!one.is_kernel()) continue;
      work.push_back(paths.at(one.range).text() + one.name.text() + PrintToString(one.grid) +
                     (one.node != 0 ? " in a graph" : ""));
    }
    return work;
  };
  const auto seen = work_in(changed_by("").at(0));
  EXPECT_EQ(std::count_if(seen.begin(), seen.end(), Matches(HasSubstr("in a graph"))), 20);
  EXPECT_EQ(seen, work_in(load_timelines(samples / "work.trace").at(0)));
}

TEST_F(Nsys, DoesWithoutTablesAndColumnsThatOtherVersionsLack) {
  const Timelines lean = changed_by(
      "drop table NVTX_EVENTS; drop table CUPTI_ACTIVITY_KIND_MEMCPY; drop table "
      "CUPTI_ACTIVITY_KIND_RUNTIME; drop table TARGET_INFO_SESSION_START_TIME;"
      "alter table" +
      kernels + "rename column mangledName to other");
  EXPECT_THAT(csv(lean, 1), HasSubstr("spin(int)\",20,"));
}

TEST_F(Nsys, TellsApartLaunchesOfAGraphThatHaveNoIds) {
  const Timelines timelines =
      changed_by("update" + kernels + "set correlationId = 0 where graphNodeId > 0");
  std::map<std::int64_t, int> sizes;
  for (const Operation& one : timelines.at(0).operations) {
    if (one.node != 0) ++sizes[one.launch];
  }
  EXPECT_THAT(sizes, AllOf(SizeIs(10), Each(Pair(_, 2))));
}

TEST_F(Nsys, TakesAGraphThatWasNotTracedByNodeAsOneKernel) {
  const Timelines timelines = changed_by(
      "create table CUPTI_ACTIVITY_KIND_GRAPH_TRACE as select min(start) as start, max(end) as "
      "end, deviceId, streamId, correlationId, globalPid from" +
      kernels + "where graphNodeId > 0 group by correlationId; delete from" + kernels +
      "where graphNodeId > 0");
  EXPECT_THAT(csv(timelines, 3),
              HasSubstr("iteration\",0,\"A graph, without --cuda-graph-trace=node\",10,"));
}

TEST_F(Nsys, RefusesWhatIsDamaged) {
  const std::pair<std::string, std::string> cases[] = {
      {"drop table StringIds", "no table StringIds"},
      {"delete from StringIds", "lacks the id"},
      {"alter table" + kernels + "rename column gridX to x", "no such column: gridX"},
      {"update" + kernels + "set start = 'soon'", "start holds something other"},
      {"update" + kernels + "set end = start - 1", "ends before it starts"},
      {"update" + kernels + "set end = 9223372036854775807", "is no time"}};
  for (const auto& one : cases)
    EXPECT_THAT(refusal([&] { changed_by(one.first); }), HasSubstr(one.second));
}
#endif

const InputKind routing{"routing", 1, 4, "int32", 4, {2, 1}};
const std::string recording =
    write_recording(routing, {{5, "aaaaaaaabbbbbbbbcccccccc"}, {6, std::string(16, '\n')}});

std::string why_no_replay(const std::string& file, const InputKind& kind, int layer = 5) {
  return refusal([&] { read_recording(file, "FILE", kind, {layer}, IterationSpan{1, 2}); });
}

TEST(Recording, GivesTheChosenLayersAndIterations) {
  EXPECT_EQ(read_recording(recording, "", routing, {5}, read_iteration_span("1-2")),
            (LayerValues{{5, "bbbbbbbbcccccccc"}}));
  EXPECT_EQ(read_recording(recording, "", routing, {6}, {}),
            (LayerValues{{6, std::string(16, '\n')}}));
}

TEST(Recording, NamesWhatDiffers) {
  EXPECT_EQ(why_no_replay(recording, {"routing", 1, 2, "int32", 4, {2, 1}}),
            "cannot replay routing: FILE was collected with world size 4, but this run has 2");
  EXPECT_THAT(why_no_replay(recording, {"routing", 0, 4, "int32", 4, {2, 1}}), HasSubstr("rank 1"));
  EXPECT_THAT(why_no_replay(recording, {"routing", 1, 4, "int32", 4, {1, 2}}),
              HasSubstr("shape 2x1"));
  EXPECT_THAT(why_no_replay(recording, {"routing", 1, 4, "f32", 4, {2, 1}}),
              HasSubstr("type int32"));
  EXPECT_THAT(why_no_replay(recording, routing, 7), HasSubstr("no layer 7. It has 5, 6"));
  EXPECT_THAT(why_no_replay(recording, routing, 6), HasSubstr("no iteration 2 of layer 6"));
  EXPECT_THAT(why_no_replay("muster-recording 2\n", routing), HasSubstr("has format 2"));
}

TEST(Recording, IsRefusedAfterAnyCutOrChangedByte) {
  for (std::size_t at = 0; at < recording.size(); ++at) {
    std::string changed = recording;
    changed[at] ^= 1;
    for (const std::string& file : {changed, recording.substr(0, at)}) {
      EXPECT_THAT(why_no_replay(file, routing),
                  ContainsRegex("FILE (is damaged|is not a recording|has format)"))
          << at;
    }
  }
}

TEST(Findings, AreCountedInTheSanitizersLogs) {
  EXPECT_THAT(findings_in(contents(samples / "racecheck.log")),
              ElementsAre(HasSubstr("Race reported")));
  EXPECT_THAT(findings_in("========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n"),
              IsEmpty());
  EXPECT_THAT(findings_in("========= Error: Device not supported\n"), SizeIs(1));
  const std::string no_cuda = "Target application terminated before first instrumented API call\n";
  EXPECT_THAT(findings_in("========= " + no_cuda), IsEmpty());
  EXPECT_THAT(findings_in("========= Error: " + no_cuda), SizeIs(1));
}

TEST(NcuCsv, IsReadByItsHeadings) {
  const std::string heading =
      "==PROF== hello\n\"gpu__time_duration.sum\",\"Kernel Name\"\r\n\"ns\",\"\"\n";
  const auto launches = profile::read_ncu_csv(heading + "\"1,500\",\"f(int, int)\"\n");
  ASSERT_THAT(launches, SizeIs(1));
  EXPECT_THAT(launches[0].kernel, StartsWith("f(int, int)"));
  EXPECT_EQ(launches[0].values[0], 1.5);
  EXPECT_THAT(launches[0].values[1], IsNan());
  EXPECT_THAT(refusal([&] { profile::read_ncu_csv(heading + "\"1\"\n"); }),
              HasSubstr("does not fit"));
}

}  // namespace
}  // namespace muster::tracing
