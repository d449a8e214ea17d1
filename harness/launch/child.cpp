// The one file that includes Boost.Process, which is slow to compile.

#include "harness/launch/child.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/version.hpp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

// Version 1 is the one that every supported Boost has. What is used of it needs no library.
#define BOOST_PROCESS_VERSION 1
#if BOOST_VERSION < 108600
#include <boost/process/child.hpp>
#include <boost/process/error.hpp>
#include <boost/process/extend.hpp>
#else
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/error.hpp>
#include <boost/process/v1/extend.hpp>
#endif

#include "core/model/error.hpp"
#include "core/os/process.hpp"
#include "core/os/valgrind.hpp"
#include "core/text/numbers.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/keeper.hpp"

namespace muster {
namespace {

namespace process = boost::process;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Boost's own way, limit_handles, closes the standard streams too, and in some versions the pipe
/// that reports a failed exec.
bool close_on_exec_all_but(const std::vector<int>& kept) {
  DIR* const folder = ::opendir("/proc/self/fd");
  if (folder == nullptr) return false;
  while (const dirent* entry = ::readdir(folder)) {
    const int fd = parse_number<int>(entry->d_name).value_or(0);
    if (fd > STDERR_FILENO && std::find(kept.begin(), kept.end(), fd) == kept.end())
      ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
  ::closedir(folder);
  return true;
}

/// Runs between fork and exec. The keeper gets the launch's descriptors and no others, and SIGTERM
/// when the runner dies.
bool prepare_keeper(const Launch& launch) {
  for (const int signal : {SIGTERM, SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
  bool done = ::prctl(PR_SET_PDEATHSIG, SIGTERM) == 0;
  if (launch.output >= 0) {
    done = done && ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0 &&
           ::dup2(launch.output, STDOUT_FILENO) >= 0 && ::dup2(launch.output, STDERR_FILENO) >= 0;
  }
  done = done && close_on_exec_all_but(launch.inherited);
  if (launch.channel >= 0)
    done = done && ::dup2(launch.channel, channel_fd) >= 0 && ::fcntl(channel_fd, F_SETFD, 0) == 0;
  return done;
}

}  // namespace

Child::Child(const Launch& launch) {
  const char* mode = launch.output < 0 ? "terminal" : launch.graceful ? "graceful" : "background";
  std::vector<std::string> words = {"muster", keeper_subcommand, mode};
  words.insert(words.end(), launch.command.begin(), launch.command.end());
  std::vector<std::string> variables;
  for (const auto& [name, value] : launch.environment)
    variables.emplace_back(name).append("=").append(value);
  const std::string program = own_executable();
  std::vector<char*> arguments = pointers_to(words);
  std::vector<char*> environment = pointers_to(variables);

  // Boost's initializers for these would replace argv[0], and split variables at their colons.
  const auto describe = [&](auto& executor) {
    executor.exe = program.c_str();
    executor.cmd_line = arguments.data();
    executor.env = environment.data();
  };
  const auto prepare = [&](auto& executor) {
    if (prepare_keeper(launch)) return;
    executor.set_error(std::error_code(errno, std::system_category()), "set-up");
    ::_exit(EXIT_FAILURE);  // Boost would go on to exec
  };
  const auto reap = [](auto& executor, const std::error_code& /*error*/) {
    if (executor.pid > 0) ::waitpid(executor.pid, nullptr, 0);
  };
  std::error_code error;
  process::child child(process::extend::on_setup(describe), process::extend::on_exec_setup(prepare),
                       process::extend::on_error(reap), error);
  if (error) throw MachineError("cannot start " + launch.command.at(0) + ": " + error.message());
  pid_ = child.id();
  child.detach();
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
  // An empty entry is the working directory.
  for (const std::string& folder : split(folders.empty() ? ":" : folders, ':')) {
    const std::filesystem::path file = std::filesystem::path(folder) / word;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(file, ignored) && ::access(file.c_str(), X_OK) == 0)
      return as_command(file);
  }
  return std::nullopt;
}

std::string own_executable() {
  // Under valgrind --trace-children, /proc/self/exe would start valgrind's own program.
  return under_valgrind() ? std::filesystem::read_symlink("/proc/self/exe") : "/proc/self/exe";
}

}  // namespace muster
