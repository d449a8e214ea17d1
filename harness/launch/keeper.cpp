#include "harness/launch/keeper.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/os/descriptor.hpp"
#include "core/os/process.hpp"
#include "core/text/numbers.hpp"

namespace muster {
namespace {

constexpr int cannot_start = 127;

[[noreturn]] void fail_to_start(const char* program) {
  write_all(STDERR_FILENO,
            std::string("muster: cannot start ") + program + ": " + last_error() + "\n");
  ::_exit(cannot_start);
}

/// Ctrl-C, and a kill of the runner's process group, must reach the runner alone. A new session
/// would do that too, but Linux schedules each session apart, which slows every wake-up.
void leave_terminal() {
  ::setpgid(0, 0);
  const Descriptor terminal(::open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (terminal) ::ioctl(terminal.get(), TIOCNOTTY);
}

int start(char** command, bool background) {
  const int keeper = ::getpid();
  const int pid = ::fork();
  if (pid < 0) fail_to_start(command[0]);
  if (pid > 0) return pid;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != keeper) ::_exit(cannot_start);
  // So that a test which signals its process group spares the keeper.
  if (background) ::setpgid(0, 0);
  // A runner in the background of a shell inherits ignored signals, which a test does not expect.
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  if (const char* folder = std::getenv(start_folder_variable)) {
    if (::chdir(folder) != 0) fail_to_start((command[0] + std::string(" in ") + folder).c_str());
    ::unsetenv(start_folder_variable);
  }
  ::execvp(command[0], command);
  fail_to_start(command[0]);
}

int wait_for(int command, bool graceful) {
  constexpr unsigned seconds_to_tidy_up = 3;
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, SIGTERM);
  if (graceful) sigaddset(&awaited, SIGALRM);
  const int parent = ::getppid();
  bool ended_from_outside = false;
  std::optional<int> failure;
  for (;;) {
    int status = 0;
    int pid = 0;
    while ((pid = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (pid != command) continue;
      if (!graceful || status == 0) return ended_from_outside ? W_EXITCODE(0, SIGTERM) : status;
      // A launcher that gives up leaves agents behind, which have yet to tell how their ranks
      // ended.
      failure = status;
      ::alarm(seconds_to_tidy_up);
    }
    if (failure && pid < 0) return *failure;
    siginfo_t sender{};
    const int signal = ::sigwaitinfo(&awaited, &sender);
    if (signal != SIGTERM && signal != SIGALRM) continue;
    if (failure) return *failure;
    // Slurm signals every process of a job. Reporting SIGKILL would suggest the OOM killer.
    if (signal == SIGTERM && sender.si_pid != parent) ended_from_outside = true;
    ::kill(command, graceful ? SIGTERM : SIGKILL);
    if (std::exchange(graceful, false)) ::alarm(seconds_to_tidy_up);
  }
}

/// Returns how many it could signal.
int kill_children() {
  const std::string self = std::to_string(::getpid());
  int killed = 0;
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry("/proc", ignored), end; entry != end;
       entry.increment(ignored)) {
    const auto pid = parse_number<int>(entry->path().filename().string());
    if (pid && process_status(*pid, "PPid") == self && ::kill(*pid, SIGKILL) == 0) ++killed;
  }
  return killed;
}

/// As a subreaper, this process adopts the children of each process that it kills.
void kill_descendants() {
  for (int pid = 0; (pid = ::waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (pid > 0) continue;
    if (kill_children() == 0) return;  // what is left runs as another user
    ::waitpid(-1, nullptr, 0);
  }
}

}  // namespace

void keep(char** words) {
  sigset_t all;
  sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Under another name, `pkill -9 muster` leaves it to clean up.
  ::prctl(PR_SET_NAME, "rank-keeper");
  const std::string_view mode = words[0];
  const bool background = mode != "terminal";
  if (background) leave_terminal();
  const int status = wait_for(start(words + 1, background), mode == "graceful");
  kill_descendants();
  end_as(status);
}

}  // namespace muster
