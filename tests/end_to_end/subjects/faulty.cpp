// Each Fault test misbehaves on rank 1.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <muster/muster.hpp>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

bool culprit() { return muster::world().rank() == 1; }
void barrier() { muster::world().barrier(); }
std::string scratch(const std::string& name) { return std::getenv("SCRATCH") + ("/" + name); }

void leave_mark(const std::string& name) { std::ofstream(scratch(name)).close(); }

[[noreturn]] void wait_for_ever() {
  for (;;) pause();
}

[[noreturn]] void worker_waits_for_ever() { wait_for_ever(); }

volatile bool go_deeper = true;
// Large frames, so that the real stack runs out before a sanitizer's shadow of it.
int recurse(int depth) {
  const std::array<int, 256> ballast{depth};
  return go_deeper ? recurse(depth + 1) + ballast[0] : depth;
}

void start_daemon() {
  if (fork() == 0) {
    setsid();
    if (fork() != 0) _exit(0);
    std::signal(SIGTERM, SIG_IGN);
    leave_mark("daemon");
    wait_for_ever();
  }
  while (!std::ifstream(scratch("daemon"))) usleep(1000);
}

TEST(Before, Passes) { barrier(); }

TEST(Earlier, SpoilsTheExit) {
  if (culprit()) std::atexit([] { _exit(9); });
}
TEST(Earlier, SkipsAndSpoilsTheExit) {
  if (culprit()) std::atexit([] { _exit(9); });
  GTEST_SKIP();
}
TEST(Earlier, HangsTheExit) {
  if (!culprit()) return;
  std::atexit([] {
    leave_mark("exiting");
    wait_for_ever();
  });
}
TEST(Earlier, FailsItsSecondRun) {
  if (!culprit()) return;
  std::ofstream runs(scratch("runs"), std::ios::app | std::ios::ate);
  EXPECT_NE(runs.tellp(), 1) << "the real cause";
  runs << 'x';
}

TEST(Fault, Asserts) {
  ASSERT_FALSE(culprit()) << "the real cause";
  barrier();
}
TEST(Fault, FailsAndReturns) {
  EXPECT_FALSE(culprit()) << "the real cause";
  if (!culprit()) barrier();
}
TEST(Fault, FailsOnAThread) {
  std::thread([] { EXPECT_FALSE(culprit()) << "the real cause"; }).join();
}
TEST(Fault, AssertsWhilePeersAreStuck) {
  ASSERT_FALSE(culprit()) << "the real cause";
  wait_for_ever();
}
TEST(Fault, Throws) {
  if (culprit()) throw std::runtime_error("the real cause");
  barrier();
}
TEST(Fault, Aborts) {
  if (culprit()) {
    std::cerr << "the last words" << std::endl;
    std::abort();
  }
  barrier();
}
TEST(Fault, PrintsAndIsKilled) {
  if (!culprit()) return;
  std::printf("the last words\n");
  std::raise(SIGKILL);
}
TEST(Fault, EmptiesItsLog) {
  if (!culprit()) return;
  std::ofstream("/dev/stderr") << "the last words\n";
  std::abort();
}
TEST(Fault, CallsNowhere) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): no code is there.
  void (*volatile nowhere)() = reinterpret_cast<void (*)()>(std::uintptr_t{64});
  if (culprit()) nowhere();
  barrier();
}
TEST(Fault, OverflowsItsStack) {
  if (culprit()) recurse(0);
  barrier();
}
TEST(Fault, IsTerminated) {
  if (culprit()) kill(0, SIGTERM);
  barrier();
}
TEST(Fault, ExitsZero) {
  if (culprit()) std::exit(0);
}
TEST(Fault, ExitsEleven) {
  if (culprit()) _exit(11);
}
TEST(Fault, ExitsWhileItsChildHoldsTheSocket) {
  if (!culprit()) return;
  if (fork() == 0) wait_for_ever();
  _exit(0);
}
TEST(Fault, ClosesItsDescriptors) {
  for (int fd = 3; culprit() && fd < 100; ++fd) close(fd);
  barrier();
}

MUSTER_NEEDS_MATCHING("Fault.Hang*:Fault.Stops").timeout(2);
TEST(Fault, Hangs) {
  if (culprit()) wait_for_ever();
  barrier();
}
TEST(Fault, HangsInASleep) {
  if (culprit()) sleep(1000);
}
TEST(Fault, HangsOnAThread) {
  if (culprit()) std::thread(worker_waits_for_ever).join();
}
TEST(Fault, HangsInDlopen) {
  if (culprit()) dlopen(STUCK_LIBRARY, RTLD_NOW);
}
TEST(Fault, HangsEverywhere) { wait_for_ever(); }
TEST(Fault, Stops) {
  if (culprit()) std::raise(SIGSTOP);
  barrier();
}

TEST(Fault, SkipsAlone) {
  if (culprit()) GTEST_SKIP() << "not me";
}
TEST(Fault, SkipsBeforeBarrier) {
  if (culprit()) GTEST_SKIP() << "not me";
  barrier();
}
TEST(Fault, MissesBarrier) {
  if (!culprit()) barrier();
}
TEST(Fault, CallsAnExtraBarrier) {
  if (culprit()) barrier();
}
TEST(Fault, GathersAnotherType) {
  if (culprit()) {
    muster::world().all_gather(1.0);
  } else {
    muster::world().all_gather(1);
  }
}
TEST(Fault, BroadcastsFromAnotherRoot) { muster::world().broadcast(0, culprit() ? 1 : 0); }
TEST(Fault, DiffersWhileMostAreSlow) {
  if (muster::world().rank() > 1) sleep(1);
  culprit() ? void(muster::world().all_gather(1)) : barrier();
}
TEST(Fault, FailsInAForkedChild) {
  const pid_t child = fork();
  ASSERT_FALSE(child == 0 && culprit());
  if (child == 0) return;
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0) << "the real cause";
}
TEST(Fault, IgnoresItsFailedChild) {
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_FALSE(culprit()) << "the real cause";
    _exit(0);
  }
  waitpid(child, nullptr, 0);
}
TEST(Fault, SwallowsItsRelease) {
  if (culprit()) return;
  try {
    barrier();
  } catch (const muster::Released&) {
    barrier();
    leave_mark("went on");
  }
}

TEST(Fault, PrintsBadBytes) {
  EXPECT_FALSE(culprit()) << "the real cause \xff\x1b[31m]]><b>" << '\0';
}
TEST(Fault, FailsAgainAndAgain) {
  for (int i = 0; culprit() && i < 20000; ++i) ADD_FAILURE() << "the real cause " << i;
}
TEST(Fault, Floods) {
  const std::string mebibyte((1 << 20) - 1, 'x');
  for (int i = std::stoi(std::getenv("MEBIBYTES")); culprit() && i > 0; --i)
    std::cout << mebibyte << std::endl;
  if (culprit()) std::abort();
}
TEST(Fault, FailsOnce) {
  if (!culprit() || std::ifstream(scratch("tried"))) return;
  leave_mark("tried");
  std::abort();
}
TEST(Fault, FailsAndThenSkips) {
  if (std::ifstream(scratch("tried"))) GTEST_SKIP();
  barrier();
  leave_mark("tried");
  EXPECT_FALSE(culprit()) << "the real cause";
}
TEST(Fault, WaitsToBeKilled) {
  EXPECT_EQ(std::getenv("FAIL_FIRST") != nullptr && culprit(), false) << "the real cause";
  barrier();
  std::signal(SIGTERM, SIG_IGN);
  if (culprit()) start_daemon();
  if (muster::world().rank() == 0) std::raise(SIGSTOP);
  wait_for_ever();
}

class SyncedTearDown : public testing::Test {
  void TearDown() override { barrier(); }
};
TEST_F(SyncedTearDown, SkipsAlone) {
  if (culprit()) GTEST_SKIP() << "not me";
  barrier();
}
TEST_F(SyncedTearDown, SkipsEverywhere) { GTEST_SKIP() << "none of us"; }

TEST(Harmless, LeavesADaemon) {
  if (culprit()) start_daemon();
}
TEST(Harmless, ChangesDirectory) { ASSERT_EQ(chdir("/"), 0); }
TEST(Harmless, ForksAChildThatReturns) {
  const pid_t child = fork();
  if (child == 0) return barrier();
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
}
TEST(Harmless, WaitsForAMark) {
  leave_mark("waiting");
  while (!std::ifstream(scratch("go"))) usleep(1000);
}
TEST(HarmlessDeathTest, DiesOnPurpose) {
  barrier();
  const std::string own = "rank " + std::to_string(muster::world().rank()) + " of 4";
  EXPECT_DEATH(
      {
        std::cerr << "rank " << muster::world().rank() << " of " << muster::world().size();
        std::raise(SIGSEGV);
      },
      own);
  barrier();
}

TEST(Later, Passes) { barrier(); }

}  // namespace
