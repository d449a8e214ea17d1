// muster align on traces that are made up here, so that the right answer is known.

#include <chrono>
#include <random>

#include "core/os/process.hpp"
#include "core/trace/capture.hpp"
#include "harness/trace/sequence.hpp"
#include "tests/support/muster_run.hpp"

namespace muster::testing_support {
namespace {

using namespace testing;
using namespace tracing;

/// Writes a capture as a program would make it.
class Script {
 public:
  explicit Script(int rank = 0) : lines_(capture_heading(rank, 1)) {}

  /// Inside a graph it leaves no mark.
  void range(const std::string& name, const std::function<void()>& body) {
    const std::uint64_t id = ++clock_;
    if (node_ == 0) add_record(lines_, "open", {id, id, thread_}, name);
    body();
    if (node_ == 0) add_record(lines_, "close", {id, ++clock_});
  }

  void graph(const std::function<void()>& body) {
    launch();
    node_ = 1;
    body();
    node_ = 0;
  }

  void kernel(const std::string& name, std::uint64_t microseconds, std::uint64_t blocks = 1) {
    if (node_ == 0) launch();
    const std::uint64_t start = std::exchange(gpu_, gpu_ + 1000 * microseconds);
    add_record(lines_, "kernel",
               {start, gpu_, 0, 7, launch_, node_ == 0 ? 0 : node_++, 0, blocks, 1, 1, 32, 1, 1},
               name);
  }

  void on_another_thread(const std::function<void()>& body) {
    ++thread_;
    body();
    --thread_;
  }

  void open_for_good(const std::string& name) {
    const std::uint64_t id = ++clock_;
    add_record(lines_, "open", {id, id, thread_}, name);
  }

  /// All have the same kernels, and the experts of layer n take 10 (n + 1) µs and `extra`.
  void layers(int first, int last, int extra = 0) {
    for (int layer = first; layer <= last; ++layer) {
      range("layer " + std::to_string(layer), [&] {
        kernel("attention", 30);
        kernel("experts", 10 * (layer + 1) + extra);
      });
    }
  }

  void iterations(int count, const std::function<void(int)>& body) {
    for (int i = 0; i < count; ++i) range("iteration", [&] { body(i); });
  }

  std::string text() const { return lines_ + "end\n"; }

 private:
  void launch() { add_record(lines_, "launch", {++launch_, ++clock_, thread_}); }

  std::string lines_;
  std::uint64_t clock_ = 0, gpu_ = 1'000'000, launch_ = 0, node_ = 0, thread_ = 1;
};

class Align : public MusterRun {
 protected:
  Align() {
    // ASan would hold on to what is freed.
    env["ASAN_OPTIONS"] = variable("ASAN_OPTIONS").value_or("") + ":quarantine_size_mb=0";
    make("full",
         [](Script& s) { s.iterations(5, [&](int) { s.graph([&] { s.layers(0, 7); }); }); });
    make("eager", [](Script& s) { s.iterations(2, [&](int) { s.layers(0, 7); }); });
    make("alone",
         [](Script& s) { s.iterations(3, [&](int) { s.graph([&] { s.layers(5, 7); }); }); });
  }

  void make(const std::string& name, const std::function<void(Script&)>& body, int rank = 0) {
    Script script(rank);
    body(script);
    std::filesystem::create_directories((dir / name).parent_path());
    write(name, script.text());
  }

  int align(Words words) {
    words.insert(words.end(), {"-o", out});
    return muster("align", words);
  }
  std::string json() const { return contents(out / "alignment.json"); }
};

TEST_F(Align, FindsLayersInsideAGraphByAnEagerRunsMarks) {
  make("part", [](Script& s) { s.iterations(1, [&](int) { s.layers(5, 7); }); });
  ASSERT_EQ(align({"full", "part", "--marks", "eager", "--range", "layer [5-7]", "--tolerance=0"}),
            0);
  EXPECT_THAT(json(),
              AllOf(HasSubstr(R"("error_percent":0.0,)"), HasSubstr(R"("correlation":1.0,)"),
                    HasSubstr(R"("range":"layer 7","duration":{"median":8e-05,)"),
                    HasSubstr(R"("end":{"median":0.0003,)")));
  EXPECT_EQ(align({"full", "alone", "--marks", "eager", "--range", "layer [5-7]", "--tolerance=0"}),
            0);
  EXPECT_EQ(align({"full", "alone", "--marks", "eager", "--range", "layer [0-2]"}), 1);
  // Six like layers fit the eight in three places, so they get no marks and are taken whole.
  make("six", [](Script& s) { s.iterations(1, [&](int) { s.graph([&] { s.layers(2, 7); }); }); });
  EXPECT_EQ(align({"full", "six", "--marks", "eager", "--range", "layer [2-7]", "--tolerance=0"}),
            0);
  EXPECT_EQ(align({"full", "alone", "--range", "layer 5"}), 2);
  EXPECT_THAT(said, HasSubstr("need --marks"));
}

TEST_F(Align, CarriesMarksWithoutIterationRangesAndIntoAGraphForEachLayer) {
  make("bare", [](Script& s) { s.graph([&] { s.layers(0, 7); }); });
  make("rounds", [](Script& s) { s.layers(0, 7), s.layers(0, 7); });
  make("pieces", [](Script& s) {
    s.iterations(2, [&](int) {
      for (int n = 0; n < 8; ++n) s.graph([&] { s.layers(n, n); });
    });
  });
  EXPECT_EQ(align({"eager", "bare", "--marks", "rounds", "--range", "layer 6", "--tolerance=0"}),
            0);
  EXPECT_EQ(align({"eager", "pieces", "--marks", "eager", "--range", "layer 6", "--tolerance=0"}),
            0);
}

TEST_F(Align, JudgesTheErrorAfterWarmUp) {
  make("slow",
       [](Script& s) { s.iterations(5, [&](int i) { s.layers(5, 7, i < 3 ? 500 : 15); }); });
  EXPECT_EQ(align({"alone", "slow", "--drop", "2", "--tolerance", "15%"}), 0);
  EXPECT_EQ(align({"alone", "slow", "--drop", "2"}), 1);
  EXPECT_THAT(said, HasSubstr("the error is 15.0%, above 10.0%"));
  EXPECT_THAT(json(), StartsWith(R"({"format":1,"verdict":"failed",)"));
  EXPECT_EQ(align({"alone", "slow", "--tolerance", "100"}), 1);
  EXPECT_EQ(align({"slow", "alone", "--reference-iterations", "3-4", "--tolerance", "14"}), 0);
}

TEST_F(Align, ListsKernelsThatOnlyOneSideHas) {
  make("extra", [](Script& s) {
    s.iterations(4, [&](int i) {
      s.layers(5, 5);
      s.kernel("<script>probe", 20);
      if (i == 0) s.kernel("once", 40);
      s.layers(6, 7);
      s.kernel("experts", 10, 2);
    });
  });
  ASSERT_EQ(align({"alone", "extra", "--tolerance", "0"}), 0);
  EXPECT_THAT(json(), AllOf(HasSubstr(R"("name":"experts","grid":[2,1,1])"),
                            HasSubstr(R"("range":"","calls":0.25,"time":1e-05)")));
  EXPECT_THAT(contents(out / "alignment.html"),
              AllOf(HasSubstr("<svg"), HasSubstr("&lt;script&gt;probe"), Not(HasSubstr("<script")),
                    Not(HasSubstr("http:")), Not(HasSubstr("https:"))));
  EXPECT_EQ(align({"alone", "extra", "--min-match", "90"}), 1);
  EXPECT_THAT(said, HasSubstr("only 88.2% of the target's kernel time matches"));
  make("other", [](Script& s) { s.kernel("other", 1); });
  EXPECT_EQ(align({"alone", "other", "--min-match", "0"}), 1);
}

TEST_F(Align, DropsTheFirstOfTheChosenIterations) {
  make("cold", [](Script& s) { s.iterations(9, [&](int i) { s.layers(5, 7, i == 5 ? 0 : 99); }); });
  EXPECT_EQ(align({"cold", "alone", "--reference-iterations", "3-5", "--drop", "2"}), 0);
  EXPECT_EQ(align({"cold", "alone", "--reference-iterations", "5", "--drop", "1"}), 2);
  EXPECT_THAT(said, HasSubstr("none of --reference-iterations left after --drop"));
}

TEST_F(Align, CountsWhatAnotherThreadQueuesDuringAnIteration) {
  for (const int backward : {100, 200}) {
    make("backward" + std::to_string(backward), [&](Script& s) {
      s.on_another_thread([&] { s.kernel("set-up", 1); });
      s.iterations(3, [&](int) {
        s.kernel("forward", 100);
        s.on_another_thread([&] { s.range("grad", [&] { s.kernel("backward", backward); }); });
      });
    });
  }
  EXPECT_EQ(align({"backward100", "backward200"}), 1);
  EXPECT_THAT(said, HasSubstr("the error is 50.0%"));
  EXPECT_THAT(json(), Not(HasSubstr("set-up")));
  EXPECT_EQ(align({"backward100", "backward200", "--range", "grad"}), 1);
  EXPECT_THAT(said, HasSubstr("the error is 100.0%"));
}

TEST_F(Align, SaysWhatItLeavesOutOrTakesWhole) {
  make("mostly", [](Script& s) {
    s.kernel("set-up", 2700);
    s.iterations(1, [&](int) { s.layers(5, 7); });
  });
  EXPECT_EQ(align({"alone", "mostly"}), 0);
  const std::string outside = "has 90.0% of its kernel time outside the iterations";
  for (const std::string& text : {said, json(), contents(out / "alignment.html")})
    EXPECT_THAT(text, HasSubstr(outside));
  align({"eager", "mostly", "--range", "layer [0-2]"});
  EXPECT_THAT(said, HasSubstr("mostly@0 is taken whole, since it has no kernel in a range"));
  align({"eager", "full"});
  EXPECT_THAT(said, Not(HasSubstr("NOTE")));
}

TEST_F(Align, TakesARanksGroupsAsOneWhole) {
  for (const int rank : {0, 1, 2}) {
    for (const int group : {2, 3, 4}) {
      make(
          "groups/rank-" + std::to_string(rank) + "." + std::to_string(group) + ".trace",
          [&](Script& s) { s.kernel(group == 4 ? "b" : "a", rank == 2 && group == 2 ? 40 : 10); },
          rank);
    }
  }
  EXPECT_EQ(align({"groups@0", "groups@1", "--tolerance", "0", "--min-match", "100"}), 0);
  EXPECT_EQ(align({"groups@0", "groups@2"}), 1);
  EXPECT_THAT(said, HasSubstr("the error is 100.0%"));
  write("groups/rank-2.4.trace", "");
  EXPECT_EQ(align({"groups@0", "groups@1"}), 0);
}

TEST_F(Align, MatchesKernelsWhoseGridChangesWithTheIteration) {
  const auto routed = [&](const char* name, const std::vector<int>& grids, int first_time) {
    make(name, [&](Script& s) {
      s.iterations(4, [&](int i) {
        s.kernel("attention", 100);
        s.kernel("experts", grids[i] == 1 ? first_time : 100, grids[i]);
      });
    });
  };
  routed("a", {1, 2, 3, 4}, 100);
  routed("shuffled", {4, 3, 1, 2}, 100);
  routed("slower", {1, 2, 3, 4}, 260);
  routed("skewed", {1, 1, 1, 4}, 100);
  EXPECT_EQ(align({"a", "shuffled", "--tolerance", "0", "--min-match", "100"}), 0);
  // 160 µs in one iteration of four, each of 200.
  EXPECT_EQ(align({"a", "slower"}), 1);
  EXPECT_THAT(said, HasSubstr("the error is 20.0%"));
  EXPECT_EQ(align({"a", "skewed"}), 1);
  EXPECT_THAT(said, HasSubstr("only 75.0% of the reference's kernel time matches"));
}

TEST_F(Align, TellsApartLikeKernelsOfAnOccasionalStep) {
  const auto stepping = [&](const char* name, int first, int middle) {
    make(name, [&](Script& s) {
      s.iterations(4, [&](int i) {
        s.kernel("forward", 100);
        if (i % 2 != first) return;
        for (const int time : {10, middle, 10}) s.kernel("update", time);
      });
    });
  };
  stepping("even", 0, 180);
  stepping("odd", 1, 180);
  stepping("slower", 0, 380);
  EXPECT_EQ(align({"even", "odd", "--tolerance", "0", "--min-match", "100"}), 0);
  EXPECT_EQ(align({"odd", "even", "--tolerance", "0", "--min-match", "100"}), 0);
  EXPECT_EQ(align({"even", "slower"}), 1);
  EXPECT_THAT(said, HasSubstr("the error is 50.0%"));
}

TEST_F(Align, DoesNotMatchCallsThatOneSideMakesMoreOften) {
  for (const int from : {0, 3}) {
    make("from" + std::to_string(from), [&](Script& s) {
      s.iterations(4, [&](int i) {
        s.kernel("gate", 100, i);
        if (i >= from) s.kernel("experts", 100);
      });
    });
  }
  EXPECT_EQ(align({"from0", "from3"}), 1);
  EXPECT_THAT(said, HasSubstr("only 62.5% of the reference's kernel time matches"));
}

TEST_F(Align, PairsRanksOrComparesThemWithOne) {
  for (const int rank : {0, 1, 10}) {
    for (const std::string run : {"a", "b"}) {
      make(
          run + "/captures/rank-" + std::to_string(rank) + ".trace",
          [&](Script& s) { s.layers(0, 1, rank == 10 ? 50 : 0); }, rank);
    }
  }
  EXPECT_EQ(align({"a", "b"}), 0);
  EXPECT_EQ(align({"a@0", "a"}), 1);
  EXPECT_THAT(said, AllOf(HasSubstr("FAIL  a@10:"), Not(HasSubstr("FAIL  a@1:"))));
}

TEST_F(Align, RefusesWhatItCannotCompare) {
  write("cut", contents(dir / "full").substr(0, 500));
  const std::pair<Words, const char*> cases[] = {
      {{"full"}, "at least one target"},
      {{"full", "full"}, "the reference itself"},
      {{"full", "absent"}, "cannot read absent"},
      {{"full", "cut"}, "cut@0 was cut short"},
      {{"full@3", "alone"}, "no GPU work of rank 3"},
      {{"full", "alone", "--drop", "3"}, "alone@0 has only 3 iterations"},
      {{"full", "alone", "--iteration", "step"}, "no kernel in a range 'step'"},
      {{"eager", "full", "--range", "layer 1", "--range", "layer 9"}, "range 'layer 9'"},
      {{"eager", "full", "--marks", "alone"}, "must be an eager run"},
      {{"full", "alone", "--min-match", "101"}, "at most 100"}};
  for (const auto& [words, why] : cases) {
    EXPECT_EQ(align(words), 2) << why;
    EXPECT_THAT(said, HasSubstr(why));
  }
  EXPECT_FALSE(exists(out));
}

TEST_F(Align, TakesTwentyThousandKernelsInLittleMemory) {
  // Unrelated sequences are the worst case.
  std::mt19937 random(1);
  for (const char* name : {"a", "b"}) {
    make(name, [&](Script& s) {
      for (int i = 0; i < 20000; ++i) s.kernel("k" + std::to_string(random() % 20), 5);
    });
  }
  const auto began = std::chrono::steady_clock::now();
  EXPECT_EQ(align({"a", "b", "--min-match", "30"}), 0);
  RecordProperty("milliseconds",
                 (std::chrono::steady_clock::now() - began) / std::chrono::milliseconds(1));
  RecordProperty("peak_kib", ending.peak_memory_kib);
  EXPECT_LT(ending.peak_memory_kib, 480'000);
}

TEST_F(Align, TakesRangesThatAreNeverClosedInLittleMemory) {
  for (const char* name : {"a", "b"}) {
    make(name, [&](Script& s) {
      for (int i = 0; i < 20000; ++i) {
        s.open_for_good("layer " + std::to_string(i));
        s.kernel("k", 5);
      }
    });
  }
  EXPECT_EQ(align({"a", "b"}), 0);
  EXPECT_LT(ending.peak_memory_kib, 480'000);
}

TEST(CommonSubsequence, IsAsLongAsThePlainTableSays) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    tracing::Sequence a(random() % 200);
    tracing::Sequence b(random() % 300);
    for (tracing::Sequence* sequence : {&a, &b}) {
      for (int& symbol : *sequence) symbol = static_cast<int>(random() % (1 + trial));
    }
    std::vector<std::size_t> row(b.size() + 1);
    for (const int symbol : a) {
      const std::vector<std::size_t> above = row;
      for (std::size_t j = 0; j < b.size(); ++j)
        row[j + 1] = symbol == b[j] ? above[j] + 1 : std::max(row[j], above[j + 1]);
    }
    const Pairs pairs = common_subsequence(a, b);
    ASSERT_EQ(pairs.size(), row.back());
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      ASSERT_EQ(a.at(pairs[i].first), b.at(pairs[i].second));
      ASSERT_TRUE(i == 0 ||
                  (pairs[i - 1].first < pairs[i].first && pairs[i - 1].second < pairs[i].second));
    }
  }
}

}  // namespace
}  // namespace muster::testing_support
