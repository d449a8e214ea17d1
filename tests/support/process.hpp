#pragma once

// Runs programs as a user would, for the tests that look at muster from outside.

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace muster::testing_support {

using Words = std::vector<std::string>;
/// Changes to the environment. No value removes the variable.
using Variables = std::map<std::string, std::optional<std::string>>;

/// A temporary folder, removed with all that is in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

struct Ending {
  int code = -1;  ///< as a shell gives it: 128 + n after signal n. -1 if it had to be killed
  long peak_memory_kib = 0;  ///< of the largest process among it and those it waited for
};

/// A program in a session of its own, killed if it is still there at the end. It does not inherit
/// the variables of muster, GoogleTest and CI that steer the test which starts it.
class Process {
 public:
  /// `terminal` is the path of a pseudo-terminal to run on. Without one, stdin is empty.
  Process(const Words& command, const std::filesystem::path& folder,
          const Variables& variables = {}, const std::string& terminal = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int pid() const { return pid_; }
  Ending wait(std::chrono::seconds patience);

  /// Stdout and stderr so far.
  std::string output() const;

 private:
  int pid_ = -1;
  int output_ = -1;
  std::optional<Ending> ending_;
};

/// MUSTER_TEST_PYTHON, or else the system's, whose pytest ci/install.sh installs.
std::string python_for_tests();

/// The whole file, or nothing if there is none.
std::string contents(const std::filesystem::path& file);

bool eventually(const std::function<bool()>& holds, std::chrono::seconds patience);

/// The live processes whose environment holds `assignment`, as "NAME=value".
std::vector<int> processes_with(const std::string& assignment);

}  // namespace muster::testing_support
