#include "tests/campaign/scenario.hpp"

#include <algorithm>
#include <array>
#include <random>

namespace muster::campaign {
namespace {

// Only what is meant to hang gets a short limit. It leaves the other ranks far more time than
// they need to reach their waits on an idle machine. Outside tests the limit covers start-up too.
constexpr double ample_limit = 120;
constexpr double hanging_test_limit = 3;
constexpr double hanging_step_limit = 8;

struct KindRow {
  const char* name;
  int weight;
};

// In the order of Kind. Hangs are rare because each takes its whole limit.
constexpr std::array<KindRow, 21> kinds = {{
    {"signal", 8},
    {"exit", 6},
    {"stack overflow", 2},
    {"closed descriptors", 2},
    {"stop", 1},
    {"hang", 1},
    {"ASSERT", 6},
    {"EXPECT", 5},
    {"exception", 5},
    {"skip", 6},
    {"missed collective", 7},
    {"extra collective", 5},
    {"different collective", 7},
    {"listed test that some ranks lack", 2},
    {"unlisted test that some ranks have", 2},
    {"daemon", 3},
    {"forked child", 2},
    {"chdir", 2},
    {"closed output", 1},
    {"bad bytes", 2},
    {"flood", 1},
}};

bool hangs(Kind kind) { return kind == Kind::hang || kind == Kind::stop; }

bool can_happen(Kind kind, Point point) {
  const bool inside_main = point != Point::start_up && point != Point::exit;
  switch (kind) {
    case Kind::missed_collective:
    case Kind::different_collective:
      return inside_main && point != Point::after_collectives && point != Point::destructor;
    case Kind::extra_collective:
    case Kind::skip:
    case Kind::closed_descriptors:
      return inside_main;
    case Kind::unregistered:
    case Kind::unlisted:
      return point >= Point::constructor && point <= Point::destructor;
    default:
      return true;
  }
}

class Drawing {
 public:
  explicit Drawing(std::uint64_t seed) : random_(seed) {}

  Scenario draw() {
    scenario_ = {.world_size = 2 + below(15), .limit = ample_limit};
    // No other fault would get to fire after one of these.
    const bool doomed = one_in(4);
    if (doomed) add_outside(whole_program, one_in(2) ? Point::start_up : Point::environment_set_up);
    bool winds_down = false;
    for (const char* suite : {"First", "Second", "Third"}) {
      const bool bad_set_up = !doomed && one_in(8);
      if (bad_set_up) add_outside(suite, Point::suite_set_up);
      const int count = 2 + below(6);
      for (int i = 0; i < count; ++i) add_test(suite, i, !doomed && !bad_set_up && !one_in(3));
      if (!doomed && !bad_set_up && one_in(4)) add_outside(suite, Point::suite_tear_down);
      winds_down = winds_down || bad_set_up;
    }
    // After a failed set-up the ranks tear down on their own, and nothing in that is judged.
    if (!doomed && !winds_down && !one_in(4))
      add_outside(whole_program, one_in(2) ? Point::environment_tear_down : Point::exit);
    return scenario_;
  }

 private:
  // The standard's distributions differ between libraries, and a seed must not.
  int below(int bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int count) { return below(count) == 0; }

  Kind draw_kind(Point point) {
    constexpr int heaviest = 8;
    for (;;) {
      const int row = below(kinds.size());
      const auto kind = static_cast<Kind>(row);
      if (below(heaviest) < kinds[row].weight && can_happen(kind, point)) return kind;
    }
  }

  std::vector<int> draw_ranks(int most) {
    std::vector<int> ranks;
    const int count = !one_in(4) ? 1 : one_in(4) ? most : 1 + below(most);
    while (std::ssize(ranks) < count) {
      const int rank = below(scenario_.world_size);
      if (std::count(ranks.begin(), ranks.end(), rank) == 0) ranks.push_back(rank);
    }
    std::sort(ranks.begin(), ranks.end());
    return ranks;
  }

  Kind add_fault(const std::string& subject, Point point) {
    const Kind kind = draw_kind(point);
    const bool only_some = kind == Kind::unregistered || kind == Kind::unlisted;
    scenario_.faults.push_back({subject, point, kind,
                                draw_ranks(scenario_.world_size - (only_some ? 1 : 0)),
                                below(1 << 20)});
    return kind;
  }

  void add_outside(const std::string& subject, Point point) {
    if (hangs(add_fault(subject, point))) scenario_.limit = hanging_step_limit;
  }

  void add_test(const std::string& suite, int number, bool faulty) {
    Test test{suite, "Test" + std::to_string(number), ample_limit};
    const auto point = static_cast<Point>(static_cast<int>(Point::constructor) + below(7));
    if (faulty && hangs(add_fault(test.full_name(), point))) test.limit = hanging_test_limit;
    scenario_.tests.push_back(test);
  }

  std::mt19937_64 random_;
  Scenario scenario_;
};

}  // namespace

const char* name_of(Point point) {
  constexpr std::array names = {
      "start-up", "environment set-up", "suite set-up",        "constructor",
      "SetUp",    "before collectives", "between collectives", "after collectives",
      "TearDown", "destructor",         "suite tear-down",     "environment tear-down",
      "exit"};
  return names.at(static_cast<int>(point));
}

const char* name_of(Kind kind) { return kinds.at(static_cast<int>(kind)).name; }

Scenario draw_scenario(std::uint64_t seed) { return Drawing(seed).draw(); }

}  // namespace muster::campaign
