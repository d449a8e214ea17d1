#include "harness/run/runner.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "core/model/error.hpp"
#include "core/text/phrases.hpp"
#include "harness/run/gpu_locks.hpp"
#include "harness/run/sources.hpp"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto tick = 100ms;

/// Time that counts against the ranks. While the runner is suspended, or waits for a pager to take
/// its output, they wait for it, so that time is left out.
class AttentiveClock {
 public:
  Time now() {
    constexpr auto longest_gap = 2s;
    const Time real = Clock::now();
    if (real - last_ > longest_gap) absent_ += real - last_ - tick;
    last_ = real;
    return real - absent_;
  }

 private:
  Time last_ = Clock::now();
  Clock::duration absent_{};
};

/// A debugger that is killed leaves the terminal as it had set it.
class TerminalGuard {
 public:
  TerminalGuard() : saved_(::tcgetattr(STDIN_FILENO, &modes_) == 0) {}
  TerminalGuard(const TerminalGuard&) = delete;
  TerminalGuard& operator=(const TerminalGuard&) = delete;
  ~TerminalGuard() {
    if (!saved_) return;
    const auto before = std::signal(SIGTTOU, SIG_IGN);
    ::tcsetpgrp(STDIN_FILENO, foreground_);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &modes_);
    std::signal(SIGTTOU, before);
  }

 private:
  termios modes_{};
  bool saved_;
  pid_t foreground_ = ::tcgetpgrp(STDIN_FILENO);
};

bool enter_was_pressed() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (::isatty(STDIN_FILENO) == 0 || ::poll(&input, 1, 0) <= 0) return false;
  ::tcflush(STDIN_FILENO, TCIFLUSH);
  return true;
}

void allow_descriptors_for(int ranks, std::size_t gpus) {
  const rlim_t wanted = 3 * static_cast<rlim_t>(ranks) + 10 * gpus + 32;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = wanted;
  if (::setrlimit(RLIMIT_NOFILE, &limit) != 0) {
    throw MachineError(counted(ranks, "rank") + " need " + std::to_string(wanted) +
                       " open files, and the limit is " + std::to_string(limit.rlim_max) +
                       ". Raise it with ulimit -Hn");
  }
}

class Runner {
 public:
  Runner(const Work& work, const Settings& settings, const std::filesystem::path& folder,
         Results& results, Console& console)
      : settings_(settings),
        console_(console),
        logs_(folder / "ranks"),
        agenda_(work, settings, folder, results, console) {
    loop_.on_signal([this](int signal) { on_signal(signal); });
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM}) loop_.catch_signal(signal);
    // Under nohup it is ignored, and must stay so.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) loop_.catch_signal(SIGHUP);
  }

  int run() {
    for (start_groups(); busy();) {
      Time wake = next_tick_;
      for (const Running& one : running_)
        wake = std::min(wake, one.group->deadline().value_or(wake));
      loop_.run_for(wake - clock_.now());
      for (Running& one : running_) {
        one.group->on_time();
        if (agenda_.failed_fast()) one.group->stop_after_step();
      }
      agenda_.announce();
      const bool ticked = clock_.now() >= next_tick_;
      if (ticked) on_tick();
      if (retire_groups() || (ticked && !waiting_.empty())) start_groups();
    }
    if (signal_ == 0 && agenda_.failed_fast()) agenda_.excuse_the_rest();
    return signal_;
  }

 private:
  struct Waiting {
    Job job;
    GpuTurn turn;
    bool announced = false;
  };

  struct Running {
    explicit Running(Waiting&& ready) : job(std::move(ready.job)), turn(std::move(ready.turn)) {}
    Job job;
    GpuTurn turn;
    std::optional<TerminalGuard> terminal;
    std::unique_ptr<Group> group;
  };

  bool busy() const { return !running_.empty() || !waiting_.empty(); }

  void start_groups() {
    if (signal_ != 0 || agenda_.failed_fast()) return waiting_.clear();
    while (std::ssize(running_) + std::ssize(waiting_) < settings_.jobs &&
           agenda_.has_work(!busy())) {
      std::optional<Job> job = agenda_.take();
      if (!job) break;
      GpuTurn turn(agenda_.gpus_to_lock(*job));
      waiting_.push_back({std::move(*job), std::move(turn)});
    }
    waiting_.remove_if([this](Waiting& one) {
      const Gpu* busy = one.turn.advance();
      if (busy == nullptr) start(one);
      if (busy != nullptr && !std::exchange(one.announced, true))
        console_.notice(waiting_words + (" " + std::to_string(busy->index)));
      return busy == nullptr;
    });
  }

  void start(Waiting& ready) {
    Running& started = running_.emplace_back(std::move(ready));
    Assignment assignment = agenda_.assignment_for(started.job);
    if (settings_.debugged_rank && *settings_.debugged_rank < assignment.world_size)
      started.terminal.emplace();
    const Group::MakeSource make_source =
        sources_.maker(agenda_.binary_of(started.job), assignment);
    Group::Context context{settings_, logs_, console_, [this] { return clock_.now(); },
                           [this, &started](Command command) {
                             agenda_.take_report(started.job, std::move(command));
                           }};
    GroupLaunch launch = agenda_.launch_for(started.job);
    launch.variables[held_gpus_variable] = started.turn.held();
    started.group =
        std::make_unique<Group>(std::move(context), std::move(assignment), launch, make_source);
  }

  bool retire_groups() {
    return 0 < running_.remove_if([this](Running& one) {
      if (!one.group->over()) return false;
      one.group->close();
      agenda_.finish(one.job, one.group->unfinished());
      return true;
    });
  }

  void on_signal(int signal) {
    if (signal == SIGCHLD) {
      for (Running& one : running_) one.group->notice_exits();
      return;
    }
    // At a debugger's prompt, Ctrl-C is meant for the debugger.
    if (signal == SIGINT && !running_.empty() && running_.front().terminal) return;
    if (signal_ == 0) signal_ = signal;
    for (Running& one : running_) one.group->interrupt();
  }

  void on_tick() {
    next_tick_ = clock_.now() + tick;
    std::vector<std::string> names;
    for (Running& one : running_) {
      one.group->show_output();
      if (one.group->holding() && enter_was_pressed()) one.group->resume();
      names.push_back(one.group->step_name());
    }
    console_.progress(names, Clock::now() - began_);
  }

  const Settings& settings_;
  Console& console_;
  EventLoop loop_;
  Sources sources_{loop_};
  LogFolder logs_;
  Agenda agenda_;
  AttentiveClock clock_;
  std::list<Waiting> waiting_;  ///< for other runners
  std::list<Running> running_;
  int signal_ = 0;
  Time began_ = Clock::now();
  Time next_tick_ = began_;
};

}  // namespace

int run_plan(const Work& work, const Settings& settings, const std::filesystem::path& folder,
             Results& results, Console& console) {
  allow_descriptors_for(work.plan.ranks, work.machine.gpus.size());
  return Runner(work, settings, folder, results, console).run();
}

}  // namespace muster
