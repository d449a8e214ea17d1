// Tests that a file describes, with times that no clock gives. So copies of this program serve as
// different builds: one named `old` reads old.script, as "A.b:x=100,crash A.c:". See `perform`.
// The word "@A.*" gives those tests the label `speed`.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <muster/muster.hpp>
#include <sstream>
#include <string>
#include <thread>

#include "fixtures/rank/timer.hpp"

namespace {

namespace fs = std::filesystem;

bool is_last_rank() { return muster::world().rank() + 1 == muster::world().size(); }

bool anything_ticks() {
  if (!fs::exists("ticks")) return false;
  const auto size = fs::file_size("ticks");
  for (int tries = 0; tries < 20 && fs::file_size("ticks") == size; ++tries)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  return fs::file_size("ticks") > size;
}

double number_after(char mark, const std::string& text) {
  const auto at = text.find(mark);
  return at == std::string::npos ? 0 : std::stod(text.substr(at + 1));
}

/// Only the last rank takes the time. It takes ten times as long while any process is `busy`, or
/// any thread `ticks`.
class ScriptedTimer : public muster::detail::Timer {
 public:
  explicit ScriptedTimer(const std::string& time)
      : microseconds_(std::stod(time)),
        stall_(number_after('+', time)),
        dies_(time.ends_with('!')) {}
  void first_call() override {}
  int batch_for(double /*seconds*/) const override { return 1; }
  void set_batch(int /*calls*/) override {}
  Sample sample(const Start& start) override {
    start.roughly();
    if (dies_ && is_last_rank()) {
      // Samples this slow leave room for no more than four in the warm-up.
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      if (++samples_ == 6) std::abort();
    }
    if (!is_last_rank()) return {1e-6};
    const double stall = ++calls_ % 10 == 0 ? stall_ : 0;
    return {(microseconds_ + stall) * (fs::exists("busy") || anything_ticks() ? 1e-5 : 1e-6)};
  }
  muster::rank::TimedCalls calls() override {
    return {[] {}};
  }
  void describe(muster::MeasurementRecord& record) const override { record.mode = "host"; }

 private:
  double microseconds_;
  double stall_;
  bool dies_;
  int calls_ = 0;
  int samples_ = 0;
};

/// Counts this build's processes, in a run on one rank.
int process_number() {
  const std::string file = std::string("processes_") + program_invocation_short_name;
  std::ofstream(file, std::ios::app) << '.';
  return static_cast<int>(fs::file_size(file));
}

/// NAME=100 measures that many microseconds. NAME=100/120 gives these in alternate processes, and
/// NAME=100! dies in one of its turns. NAME=100+50 takes 50 more in every tenth call, and
/// NAME=100F8B4 states 8 flops and 4 bytes.
void measure(const std::string& name, std::string time) {
  if (const auto slash = time.find('/'); slash != std::string::npos && process_number() % 2 == 0)
    time.erase(0, slash + 1);
  auto timer = std::make_shared<ScriptedTimer>(time);
  muster::detail::measure(name, [&](const muster::MeasureOptions&) { return timer; },
                          {.bytes = number_after('B', time),
                           .flops = number_after('F', time),
                           .max_time = std::chrono::seconds(0)});
}

/// From the file `kernel`: here, in the last folder of KERNELS, or where --kernel says.
std::string loaded_time() {
  std::string file = "kernel";
  for (const std::string& word : testing::internal::GetArgvs()) {
    if (word.starts_with("--kernel=")) file = word.substr(word.find('=') + 1);
  }
  if (const char* path = std::getenv("KERNELS")) {
    std::istringstream folders(path);
    for (std::string folder; std::getline(folders, folder, ':');) file = folder + "/kernel";
  }
  std::string time;
  std::ifstream(file) >> time;
  return time;
}

/// Never rests, and leaves a sign of that.
void tick() {
  for (std::ofstream file("ticks", std::ios::app); file << '.' << std::flush;)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
}

void start_ticking_daemon() {
  if (const int child = ::fork(); child != 0) {
    ::waitpid(child, nullptr, 0);
    return;
  }
  ::setsid();
  if (::fork() == 0) tick();
  ::_exit(0);
}

void perform(const std::string& action) {
  if (const auto equals = action.find('='); equals != std::string::npos)
    return measure(action.substr(0, equals), action.substr(equals + 1));
  if (action == "loads") return measure("loaded", loaded_time());
  if (action.starts_with("opens/")) {
    EXPECT_NE(::dlopen(action.substr(action.find('/')).c_str(), RTLD_NOW), nullptr);
  }
  if (action == "unsteady") return measure("in " + std::to_string(process_number()), "100");
  if (action == "skip") GTEST_SKIP() << "not today";
  if (!is_last_rank()) return;
  if (action == "ticks") std::thread(tick).detach();
  if (action == "daemon") start_ticking_daemon();
  if (action == "fail") FAIL() << "wrong sum";
  if (action == "crash") std::abort();
  while (action == "hang") ::pause();
  if (action == "busy") {
    std::ofstream("busy") << '.';
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    fs::remove("busy");
  }
}

class Scripted : public testing::Test {
 public:
  explicit Scripted(std::string actions) : actions_(std::move(actions)) {}

 private:
  void TestBody() override {
    std::istringstream actions(actions_);
    for (std::string action; !IsSkipped() && std::getline(actions, action, ',');) perform(action);
  }

  std::string actions_;
};

}  // namespace

int main(int argc, char** argv) {
  std::ifstream words(std::string(argv[0]) + ".script");
  for (std::string word; words >> word;) {
    if (word == "unlistable") std::abort();
    if (word == "unstartable" && std::getenv("RANK") != nullptr) std::abort();
    if (word.starts_with('@'))
      muster::NeedsBuilder(word.substr(1).c_str(), true, __FILE__, __LINE__).label("speed");
    const auto dot = word.find('.');
    const auto colon = word.find(':');
    if (colon == std::string::npos) continue;
    testing::RegisterTest(word.substr(0, dot).c_str(),
                          word.substr(dot + 1, colon - dot - 1).c_str(), nullptr, nullptr, __FILE__,
                          __LINE__,
                          [=]() -> Scripted* { return new Scripted(word.substr(colon + 1)); });
  }
  muster::init(&argc, argv);
  return muster::run_all_tests();
}
