// A program whose tests depend on its surroundings. They are named in TESTS and in ./tests.txt, and
// each does what its name starts with. It is built both linked with muster and plain.

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#ifdef LINKED
#include <muster/muster.hpp>
#endif

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}
bool fault(const std::string& name) { return variable("FAULT") == name; }

/// The allocator rounds sizes up, so only a memory checker notices.
void overrun() {
  std::vector<char> bytes(10);
  const volatile std::size_t length = bytes.size() + 1;
  std::memset(bytes.data(), 0, length);
}

class Named : public testing::Test {
 public:
  explicit Named(std::string name) : name_(std::move(name)) {}

 private:
  bool is(const std::string& deed) const { return name_.find("." + deed) != std::string::npos; }

  void TestBody() override {
    std::cout << "inside " << name_ << std::endl;
    if (is("Fails")) FAIL() << "the real cause";
    if (is("Skips")) GTEST_SKIP();
    if (is("Leaves")) _exit(0);
    if (is("Overruns")) overrun();
    if (is("Reopens")) std::ofstream("/dev/stderr") << "written by name\n";
    while (is("Waits")) pause();
    if (is("Checks")) {
      EXPECT_EQ(variable("STATE"), "sound");
    }
#ifdef LINKED
    muster::world().barrier();
#endif
  }

  std::string name_;
};

void add_tests(std::istream&& names) {
  for (std::string name; names >> name;) {
    const std::size_t dot = name.find('.');
    testing::RegisterTest(name.substr(0, dot).c_str(), name.substr(dot + 1).c_str(), nullptr,
                          nullptr, __FILE__, __LINE__, [name] { return new Named(name); });
  }
}

struct Surroundings : testing::Environment {
  void TearDown() override { std::cout << "torn down" << std::endl; }
};

struct Thrower : testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (part.fatally_failed()) throw testing::AssertionException(part);
  }
};

void add_thrower() { testing::UnitTest::GetInstance()->listeners().Append(new Thrower); }

}  // namespace

int main(int argc, char** argv) {
  if (fault("start-up crash")) std::abort();
  add_tests(std::istringstream(variable("TESTS")));
  add_tests(std::ifstream("tests.txt"));
  add_tests(std::istringstream(variable(("TESTS_AT_" + variable("WORLD_SIZE")).c_str())));
  testing::AddGlobalTestEnvironment(new Surroundings);
  if (fault("early listener")) add_thrower();
#ifdef LINKED
  if (!fault("GoogleTest's main")) {
    muster::init(&argc, argv);
    if (muster::listing()) std::ofstream(variable("SCRATCH") + "/listings", std::ios::app) << "x";
    if (fault("late listener")) add_thrower();
    return muster::run_all_tests();
  }
#endif
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
