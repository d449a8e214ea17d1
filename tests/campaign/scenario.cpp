#include "tests/campaign/scenario.hpp"

#include <algorithm>
#include <array>

#include "tests/campaign/random.hpp"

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

bool suits_small_scenario(Kind kind, bool plain) {
  if (hangs(kind) || kind == Kind::flood || kind == Kind::daemon) return false;
  const bool needs_muster = kind == Kind::missed_collective || kind == Kind::extra_collective ||
                            kind == Kind::different_collective || kind == Kind::closed_descriptors;
  return !(plain && needs_muster);
}

bool suits_pytest(Kind kind, Point point) {
  switch (kind) {
    case Kind::signal:
    case Kind::exit:
    case Kind::hang:
    case Kind::stop:
      return true;
    case Kind::skip:
      return point < Point::tear_down;
    case Kind::expectation:
    case Kind::unlisted:
    case Kind::closed_descriptors:
    case Kind::closed_output:
    case Kind::stack_overflow:
    case Kind::flood:
    case Kind::daemon:
      return false;
    default:
      return point <= Point::tear_down;
  }
}

bool suits_build(Kind kind, Point point, Build build) {
  if (build == Build::linked) return true;
  if (build == Build::pytest) return suits_pytest(kind, point);
  // GoogleTest itself counts no assertion after its run, and one before it only at the end.
  const bool asserts = kind == Kind::assertion || kind == Kind::expectation;
  if (asserts && (point == Point::start_up || point == Point::exit)) return false;
  // MPI forbids its use in a child.
  if (build == Build::mpi) return kind != Kind::forked_child;
  return kind != Kind::missed_collective && kind != Kind::extra_collective &&
         kind != Kind::different_collective;
}

class Drawing {
 public:
  explicit Drawing(std::uint64_t seed) : random_(seed) {}

  Scenario draw(Build build) {
    build_ = build;
    // Ranks that wait in MPI spin, so many would starve each other.
    scenario_ = {.world_size = 2 + below(build == Build::mpi ? 3 : 15), .limit = ample_limit};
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

  Scenario draw_small() {
    small_ = true;
    scenario_ = {.world_size = 2 + below(3), .limit = ample_limit, .plain = one_in(2)};
    for (const char* suite : {"First", "Second"}) {
      const int count = scenario_.tests.size() == 1 ? 2 : 1 + below(2);
      for (int i = 0; i < count; ++i) add_test(suite, i, false);
    }
    if (one_in(3)) {
      add_test(one_in(2) ? "Second" : "Third", 2, !one_in(3));
      scenario_.tests.back().late = true;
    }
    if (!scenario_.faults.empty() || one_in(3)) return scenario_;
    const Test& test = scenario_.tests.at(below(3));
    if (!one_in(4)) {
      add_fault(test.full_name(), draw_point_in_test());
    } else if (one_in(2)) {
      add_outside(test.suite, one_in(2) ? Point::suite_set_up : Point::suite_tear_down);
    } else {
      add_outside(whole_program,
                  random_.pick(std::array{Point::start_up, Point::environment_set_up,
                                          Point::environment_tear_down, Point::exit}));
    }
    return scenario_;
  }

  /// Its faults are in tests and their fixtures, or at the end.
  Scenario draw_for_pytest() {
    build_ = Build::pytest;
    scenario_ = {.world_size = 2 + below(3), .limit = ample_limit};
    for (const char* suite : {"First", "Second"}) {
      const int count = 2 + below(4);
      for (int i = 0; i < count; ++i) add_test(suite, i, one_in(2));
    }
    scenario_.limit = ample_limit;
    if (one_in(3))
      add_outside(whole_program, one_in(2) ? Point::environment_tear_down : Point::exit);
    return scenario_;
  }

 private:
  int below(int bound) { return random_.below(bound); }
  bool one_in(int count) { return random_.one_in(count); }

  Point draw_point_in_test() {
    if (build_ == Build::pytest)
      return static_cast<Point>(static_cast<int>(Point::set_up) + below(5));
    return static_cast<Point>(static_cast<int>(Point::constructor) + below(7));
  }

  Kind draw_kind(Point point) {
    constexpr int heaviest = 8;
    for (;;) {
      const int row = below(kinds.size());
      const auto kind = static_cast<Kind>(row);
      if (small_ && !suits_small_scenario(kind, scenario_.plain)) continue;
      if (!suits_build(kind, point, build_)) continue;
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
    // MPI makes a rank exit that has lost a peer, so of several exits only the first is blamed.
    const bool only_one =
        build_ == Build::mpi && (kind == Kind::exit || kind == Kind::closed_descriptors);
    scenario_.faults.push_back(
        {subject, point, kind,
         draw_ranks(only_one ? 1 : scenario_.world_size - (only_some ? 1 : 0)), below(1 << 20)});
    return kind;
  }

  void add_outside(const std::string& subject, Point point) {
    if (hangs(add_fault(subject, point))) scenario_.limit = hanging_step_limit;
  }

  void add_test(const std::string& suite, int number, bool faulty) {
    Test test{suite, "Test" + std::to_string(number), ample_limit};
    const Point point = draw_point_in_test();
    if (faulty && hangs(add_fault(test.full_name(), point))) test.limit = hanging_test_limit;
    // A plain binary has one limit for all its steps.
    if (build_ != Build::linked && test.limit < ample_limit) scenario_.limit = hanging_step_limit;
    scenario_.tests.push_back(test);
  }

  Random random_;
  Build build_ = Build::linked;
  bool small_ = false;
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

Scenario draw_scenario(std::uint64_t seed, Build build) {
  return build == Build::pytest ? Drawing(seed).draw_for_pytest() : Drawing(seed).draw(build);
}

Scenario draw_small_scenario(std::uint64_t seed) { return Drawing(seed).draw_small(); }

}  // namespace muster::campaign
