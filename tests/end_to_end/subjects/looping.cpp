// COUNT tests, in suites of ten, that misbehave as variables say. Each variable lists their names.
// Every test adds "name seed pid" to the file `visits`, on rank 0.

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <muster/muster.hpp>
#include <set>
#include <sstream>
#include <string>
#include <utility>

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int number(const char* name, int otherwise) {
  return variable(name).empty() ? otherwise : std::stoi(variable(name));
}

bool lists(const char* name, const std::string& test) {
  return (" " + variable(name) + " ").find(" " + test + " ") != std::string::npos;
}

std::set<std::string> tests_so_far;

bool all_polluters_ran() {
  std::istringstream names(variable("POLLUTERS"));
  for (std::string name; names >> name;) {
    if (!tests_so_far.contains(name)) return false;
  }
  return muster::world().size() >= number("LEAST_RANKS", 1);
}

void visit(const std::string& what) {
  if (muster::world().rank() > 0) return;
  std::ofstream("visits", std::ios::app)
      << what << " " << muster::seed() << " " << getpid() << "\n";
}

class Looping : public testing::Test {
 public:
  explicit Looping(std::string name) : name_(std::move(name)) {}

 private:
  void TestBody() override {
    visit(name_);
    const bool is_last = muster::world().rank() == muster::world().size() - 1;
    const bool is_unlucky = muster::seed() % number("ONE_SEED_IN", 1) == 0;
    if (is_last && is_unlucky && lists("FAILS", name_)) ADD_FAILURE() << "seed " << muster::seed();
    if (is_last && is_unlucky && lists("CRASHES", name_)) std::abort();
    if (lists("VICTIM", name_) && all_polluters_ran()) ADD_FAILURE() << "polluted";
    if (lists("SKIPS", name_)) GTEST_SKIP();
    if (lists("SLOW", name_)) usleep(1000 * number("SLOW_MS", 100));
    if (lists("GATHERS", name_)) gather();
    tests_so_far.insert(name_);
    muster::world().barrier();
  }

  static void gather() {
    const auto part_of = [](int rank) {
      return std::string(rank == 1 ? 1 : number("BYTES", 1), static_cast<char>('a' + rank));
    };
    const auto parts = muster::world().all_gather(part_of(muster::world().rank()));
    for (int rank = 0; rank < muster::world().size(); ++rank)
      EXPECT_TRUE(parts.at(rank) == part_of(rank));
  }

  std::string name_;
};

struct Surroundings : testing::Environment {
  void SetUp() override {
    visit("set-up");
    if (lists("SKIPS", "all")) GTEST_SKIP();
  }
  void TearDown() override {
    for (const std::string& name : tests_so_far) EXPECT_FALSE(lists("LEAKS", name));
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (lists("CRASHES", "main")) std::abort();
  for (int i = 0; i < number("COUNT", 3); ++i) {
    const std::string test = "T" + std::to_string(i);
    testing::RegisterTest(("S" + std::to_string(i / 10)).c_str(), test.c_str(), nullptr, nullptr,
                          __FILE__, __LINE__, [test] { return new Looping(test); });
  }
  testing::AddGlobalTestEnvironment(new Surroundings);
  muster::init(&argc, argv);
  return muster::run_all_tests();
}
