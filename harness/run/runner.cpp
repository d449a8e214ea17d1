#include "harness/run/runner.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "core/os/descriptor.hpp"
#include "core/trace/variables.hpp"
#include "harness/launch/timeout_clock.hpp"

namespace muster {
namespace {

using Clock = std::chrono::steady_clock;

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

class Runner {
 public:
  Runner(const Work& work, const Settings& settings, LaunchBackend& backend,
         const std::filesystem::path& folder, Results& results, Console& console)
      : settings_(settings),
        console_(console),
        backend_(backend),
        logs_(folder / "ranks"),
        scheduler_(work, settings, folder, results, console) {
    loop_.on_signal([this](int signal) { on_signal(signal); });
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM}) loop_.catch_signal(signal);
    // Under nohup it is ignored, and must stay so.
    if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) loop_.catch_signal(SIGHUP);
  }

  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner() { loop_.release_signals(); }

  int run() {
    for (start_groups(); busy();) {
      Time wake = next_tick_;
      for (const Running& one : running_)
        wake = std::min(wake, one.group->deadline().value_or(wake));
      loop_.run_for(wake - clock_.now());
      for (Running& one : running_) {
        if (one.terminal && one.group->has_exited(*settings_.debugged_rank)) one.terminal.reset();
        one.group->on_time();
        if (scheduler_.failed_fast()) one.group->stop_after_step();
      }
      scheduler_.announce();
      if (clock_.now() >= next_tick_) on_tick();
      if (retire_groups()) {
        start_groups();
      } else {
        start_ready_groups();
      }
    }
    if (signal_ == 0 && scheduler_.failed_fast()) scheduler_.excuse_the_rest();
    return signal_;
  }

 private:
  struct Waiting {
    Job job;
    std::unique_ptr<RankProcesses> processes;
  };

  struct Running {
    explicit Running(Job&& taken) : job(std::move(taken)) {}
    Job job;
    std::optional<TerminalGuard> terminal;
    std::unique_ptr<Group> group;
  };

  bool busy() const { return !running_.empty() || !waiting_.empty(); }

  bool stopping() const { return signal_ != 0 || scheduler_.failed_fast(); }

  void start_groups() {
    while (!stopping() && std::ssize(running_) + std::ssize(waiting_) < settings_.jobs &&
           scheduler_.has_work(!busy())) {
      std::optional<Job> job = scheduler_.take();
      if (!job) break;
      const Placement& placement = scheduler_.placement_of(*job);
      if (const auto obstacle = backend_.obstacle(placement)) {
        scheduler_.give_up(*job, *obstacle);
        continue;
      }
      auto processes = backend_.reserve(placement, scheduler_.gpus_to_lock(*job),
                                        [this](const std::string& text) { console_.notice(text); });
      waiting_.push_back({std::move(*job), std::move(processes)});
    }
    start_ready_groups();
  }

  void start_ready_groups() {
    if (stopping()) return waiting_.clear();
    waiting_.remove_if([this](Waiting& one) {
      const bool ready = one.processes->get_ready();
      if (ready) start(one);
      return ready;
    });
  }

  void start(Waiting& ready) {
    Running& started = running_.emplace_back(std::move(ready.job));
    Assignment assignment = scheduler_.assignment_for(started.job);
    assignment.launcher = ready.processes->launcher();
    if (settings_.debugged_rank && *settings_.debugged_rank < assignment.world_size)
      started.terminal.emplace();
    Group::Context context{settings_, logs_, console_, [this] { return clock_.now(); },
                           [this, &started](Command command) {
                             scheduler_.take_report(started.job, std::move(command));
                           }};
    GroupLaunch launch = scheduler_.launch_for(started.job, assignment);
    if (settings_.profiled) launch.variables[tracing::group_variable] = std::to_string(++groups_);
    started.group = std::make_unique<Group>(std::move(context), std::move(assignment),
                                            std::move(launch), std::move(ready.processes));
  }

  bool retire_groups() {
    return 0 < running_.remove_if([this](Running& one) {
      if (!one.group->over()) return false;
      scheduler_.finish(one.job, one.group->unfinished());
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
      if (one.group->holding() && enter_was_pressed()) one.group->resume();
      names.push_back(one.group->step_name());
    }
    console_.progress(names, Clock::now() - began_);
  }

  const Settings& settings_;
  Console& console_;
  LaunchBackend& backend_;
  EventLoop& loop_ = backend_.loop();
  LogFolder logs_;
  Scheduler scheduler_;
  TimeoutClock clock_;
  std::list<Waiting> waiting_;  ///< for other runners, or for the launcher
  std::list<Running> running_;
  int groups_ = 0;  ///< started so far
  int signal_ = 0;
  Time began_ = Clock::now();
  Time next_tick_ = began_;
};

}  // namespace

int run_plan(const Work& work, const Settings& settings, LaunchBackend& backend,
             const std::filesystem::path& folder, Results& results, Console& console) {
  // Under a launcher, the GPUs' locks are held on their nodes.
  allow_descriptors_for(work.plan.ranks,
                        work.machine.nodes.empty() ? 10 * work.machine.gpus.size() : 0);
  return Runner(work, settings, backend, folder, results, console).run();
}

}  // namespace muster
