// The one file that includes Boost.Process, which is slow to compile.

#include "harness/launch/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/version.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

// Old kernels and some containers have no pidfd_open.
#define BOOST_PROCESS_V2_DISABLE_PIDFD_OPEN
#if BOOST_VERSION < 108600
#define BOOST_PROCESS_V2_SEPARATE_COMPILATION
#endif
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#if BOOST_VERSION < 108600
#include <boost/process/v2/src.hpp>
#endif

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/os/valgrind.hpp"
#include "harness/launch/keeper.hpp"

namespace muster {
namespace {

namespace process = boost::process::v2;
using boost::system::error_code;

/// A Boost.Process initializer. The keeper gets the launch's descriptors and no others, and
/// SIGTERM when the runner dies.
struct Setup {
  const Launch& launch;

  error_code on_setup(process::posix::default_launcher& launcher,
                      const process::filesystem::path& /*program*/,
                      const char* const*& command_line) const {
    ++command_line;  // Boost puts the program's path before our own argv[0]
    if (launch.channel >= 0) launcher.fd_whitelist.push_back(channel_fd);
    for (const int fd : launch.inherited) launcher.fd_whitelist.push_back(fd);
    return {};
  }

  /// Runs between fork and exec.
  error_code on_exec_setup(process::posix::default_launcher& /*launcher*/,
                           const process::filesystem::path& /*program*/,
                           const char* const*& /*command_line*/) const {
    for (const int signal : {SIGTERM, SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
    bool done = ::prctl(PR_SET_PDEATHSIG, SIGTERM) == 0;
    if (launch.output >= 0) {
      done = done && ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0 &&
             ::dup2(launch.output, STDOUT_FILENO) >= 0 && ::dup2(launch.output, STDERR_FILENO) >= 0;
    }
    if (launch.channel >= 0) {
      done =
          done && ::dup2(launch.channel, channel_fd) >= 0 && ::fcntl(channel_fd, F_SETFD, 0) == 0;
    }
    return done ? error_code() : error_code(errno, boost::system::system_category());
  }
};

}  // namespace

Child::Child(const Launch& launch) {
  const char* mode = launch.output < 0 ? "terminal" : launch.graceful ? "graceful" : "background";
  std::vector<std::string> words = {"muster", keeper_subcommand, mode};
  words.insert(words.end(), launch.command.begin(), launch.command.end());
  std::vector<std::string> variables;
  for (const auto& [name, value] : launch.environment)
    variables.emplace_back(name).append("=").append(value);

  // Not the event loop's, whose descriptors Asio would rebuild in each forked child.
  boost::asio::io_context context;
  process::posix::default_launcher launcher;
  error_code error;
  auto child = launcher(context.get_executor(), error, own_executable(), words,
                        process::process_environment(variables), Setup{launch});
  if (error) {
    if (launcher.pid > 0) ::waitpid(launcher.pid, nullptr, 0);  // a failed exec leaves a zombie
    throw MachineError("cannot start " + launch.command.at(0) + ": " + error.message());
  }
  child.detach();
  pid_ = launcher.pid;
}

Child::~Child() {
  // A caller of kill() decides for itself how long to wait.
  if (killed_) return;
  kill();
  wait_for(std::chrono::seconds(5));
}

std::optional<event::Exited> Child::poll() {
  if (int status = 0; !exit_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_ = WIFSIGNALED(status) ? event::Exited{.signal = WTERMSIG(status)}
                                : event::Exited{.code = WEXITSTATUS(status)};
  }
  return exit_;
}

std::optional<event::Exited> Child::wait_for(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!poll() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return exit_;
}

std::optional<int> Child::command_pid() const {
  const std::string keeper = std::to_string(pid_);
  std::ifstream children("/proc/" + keeper + "/task/" + keeper + "/children");
  int first = 0;
  return !exit_ && children >> first ? std::optional(first) : std::nullopt;
}

void Child::kill() {
  killed_ = true;
  if (exit_) return;
  ::kill(pid_, SIGTERM);
  ::kill(pid_, SIGCONT);
}

std::string describe_exit(const event::Exited& exit) {
  return exit.signal != 0 ? "was killed by " + signal_name(exit.signal)
                          : "exited with code " + std::to_string(exit.code);
}

std::string as_command(const std::string& path) {
  return path.find('/') == std::string::npos ? "./" + path : path;
}

std::optional<std::string> find_program(const std::string& word) {
  const bool is_path = word.find('/') != std::string::npos;
  const std::string folders = is_path ? "" : variable("PATH").value_or("/usr/bin:/bin");
  // An empty entry is the working directory. Boost would skip a last one without the added colon.
  const std::vector<std::string> environment = {"PATH=" + folders + ":"};
  const std::string found = process::environment::find_executable(word, environment).string();
  return found.empty() ? std::nullopt : std::optional(as_command(found));
}

std::string own_executable() {
  // Under valgrind --trace-children, /proc/self/exe would start valgrind's own program.
  return under_valgrind() ? std::filesystem::read_symlink("/proc/self/exe") : "/proc/self/exe";
}

}  // namespace muster
