#include "harness/launch/child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "core/os/process.hpp"
#include "core/os/valgrind.hpp"
#include "core/text/phrases.hpp"
#include "harness/launch/keeper.hpp"
#include "harness/launch/spawn.hpp"

namespace muster {

Child::Child(const Launch& launch) {
  std::vector<std::string> words = {"muster", keeper_subcommand,
                                    launch.output < 0 ? "terminal"
                                    : launch.gentle   ? "gentle"
                                                      : "apart"};
  words.insert(words.end(), launch.command.begin(), launch.command.end());
  pid_ = spawn(own_executable(), words, launch);
}

Child::~Child() {
  // Whoever killed it has waited as long as they wanted to.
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

std::optional<std::string> find_program(const std::string& word) {
  const auto runnable = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
  };
  if (word.find('/') != std::string::npos)
    return runnable(word) ? std::optional(word) : std::nullopt;
  for (const std::string& folder : split(variable("PATH").value_or("/usr/bin:/bin"), ':')) {
    if (std::string path = std::filesystem::path(folder.empty() ? "." : folder) / word;
        runnable(path))
      return path;
  }
  return std::nullopt;
}

std::string own_executable() {
  // Under valgrind --trace-children, running that link would run valgrind's own program.
  return under_valgrind() ? std::filesystem::read_symlink("/proc/self/exe") : "/proc/self/exe";
}

}  // namespace muster
