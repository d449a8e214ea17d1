// A subject that knows nothing of muster, so that GoogleTest itself writes each rank's JUnit file.
// With WITH_MPI, it makes a collective of MPI at most points.

#include <gtest/gtest.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#include <algorithm>
#include <array>
#include <cstdlib>

#include "tests/campaign/injection.hpp"
#include "tests/campaign/misdeeds.hpp"

namespace muster::campaign {
namespace {

#ifdef WITH_MPI
/// Each point has its own, so that one which is left out cannot pair with the next.
void collective_after(Point point) {
  constexpr std::size_t most_ranks = 16;
  const std::array<int, most_ranks> in{};
  std::array<int, most_ranks> out{};
  switch (point) {
    case Point::start_up:
    case Point::after_collectives:
    case Point::destructor:
    case Point::exit:
      break;
    case Point::set_up:
      MPI_Allgather(in.data(), 1, MPI_INT, out.data(), 1, MPI_INT, MPI_COMM_WORLD);
      break;
    case Point::before_collectives:
      MPI_Allreduce(in.data(), out.data(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
      break;
    case Point::between_collectives:
      MPI_Alltoall(in.data(), 1, MPI_INT, out.data(), 1, MPI_INT, MPI_COMM_WORLD);
      break;
    case Point::tear_down:
      MPI_Reduce_scatter_block(in.data(), out.data(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
      break;
    default:
      MPI_Barrier(MPI_COMM_WORLD);
  }
}

void odd_collective() {
  int value = 0;
  MPI_Scan(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}
#else
void collective_after(Point /*point*/) {}
void odd_collective() {}
#endif

void fire(const Fault& fault) {
  record("fired", fault.subject);
  if (fault.kind == Kind::assertion) FAIL() << "injected";
  if (fault.kind == Kind::skip) GTEST_SKIP() << "injected";
  if (fault.kind == Kind::expectation) ADD_FAILURE() << "injected";
  if (fault.kind == Kind::extra_collective || fault.kind == Kind::different_collective)
    odd_collective();
  misbehave(fault, [] {});
}

void pass(Point point, const std::string& subject) {
  if (const Fault* fault = fault_at(point, subject)) {
    fire(*fault);
    if (fault->kind == Kind::assertion || fault->kind == Kind::skip ||
        fault->kind == Kind::missed_collective || fault->kind == Kind::different_collective)
      return;
  }
  collective_after(point);
}

std::string current_suite() {
  return testing::UnitTest::GetInstance()->current_test_suite()->name();
}

class PlainSubject : public testing::Test {
 public:
  static void SetUpTestSuite() { pass(Point::suite_set_up, current_suite()); }
  static void TearDownTestSuite() { pass(Point::suite_tear_down, current_suite()); }

  explicit PlainSubject(std::string name) : name_(std::move(name)) {
    pass(Point::constructor, name_);
  }
  ~PlainSubject() override { pass(Point::destructor, name_); }

 private:
  void SetUp() override { pass(Point::set_up, name_); }
  void TestBody() override {
    for (const Point point :
         {Point::before_collectives, Point::between_collectives, Point::after_collectives})
      pass(point, name_);
    record("ran", name_);
  }
  void TearDown() override { pass(Point::tear_down, name_); }

  std::string name_;
};

class PlainEnvironment : public testing::Environment {
  void SetUp() override { pass(Point::environment_set_up, whole_program); }
  void TearDown() override {
    pass(Point::environment_tear_down, whole_program);
    std::atexit([] { pass(Point::exit, whole_program); });
  }
};

}  // namespace
}  // namespace muster::campaign

int main(int argc, char** argv) {
  using namespace muster::campaign;
  testing::AddGlobalTestEnvironment(new PlainEnvironment);
  for (const Test& test : scenario().tests) {
    if (!exists_here(test)) continue;
    const std::string name = test.full_name();
    testing::RegisterTest(test.suite.c_str(), test.name.c_str(), nullptr, nullptr, __FILE__,
                          __LINE__, [name]() -> PlainSubject* { return new PlainSubject(name); });
  }
  // Only a small scenario expects its listing to go wrong.
  const bool lists = std::count(argv, argv + argc, std::string("--gtest_list_tests")) > 0;
  if (!lists || std::getenv(small_variable) != nullptr) pass(Point::start_up, whole_program);
  testing::InitGoogleTest(&argc, argv);
#ifdef WITH_MPI
  if (lists) return RUN_ALL_TESTS();
  MPI_Init(&argc, &argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
#else
  return RUN_ALL_TESTS();
#endif
}
