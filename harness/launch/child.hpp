#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/model/event.hpp"
#include "harness/launch/environment.hpp"

namespace muster {

struct Launch {
  std::vector<std::string> command;  ///< its first word is looked up on PATH unless it has a slash
  Environment environment;
  int output = -1;   ///< takes stdout and stderr. If negative, the command gets the terminal
  int channel = -1;  ///< becomes descriptor 3
  std::vector<int> inherited;  ///< other descriptors that the command inherits
  bool graceful = false;       ///< kill() sends SIGTERM first, and SIGKILL a few seconds later
};

inline constexpr int channel_fd = 3;

/// A command that runs under a keeper, so that nothing it starts outlives it or the runner.
class Child {
 public:
  /// Throws MachineError. A command that cannot be found exits 127, and says so in its output.
  explicit Child(const Launch& launch);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// How the command ended, once it and all its descendants have.
  std::optional<event::Exited> poll();
  std::optional<event::Exited> wait_for(std::chrono::milliseconds patience);

  int keeper_pid() const { return pid_; }

  /// The pid of the command, not of its keeper. Nothing unless the command is running.
  std::optional<int> command_pid() const;

  /// Has the keeper kill the command and all its descendants. Does not wait.
  void kill();

 private:
  int pid_ = -1;
  bool killed_ = false;
  std::optional<event::Exited> exit_;
};

/// As "exited with code 1" or "was killed by SIGSEGV".
std::string describe_exit(const event::Exited& exit);

/// Puts "./" before a bare file name, so that it is not looked up on PATH.
std::string as_command(const std::string& path);

/// The path of an executable file. A word without a slash is looked up on PATH.
std::optional<std::string> find_program(const std::string& word);

/// The runner's own executable, even if it has been rebuilt since it started.
std::string own_executable();

}  // namespace muster
