#include "tests/support/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "core/os/descriptor.hpp"
#include "core/text/numbers.hpp"

namespace muster::testing_support {
namespace {

namespace fs = std::filesystem;

Words environment_with(const Variables& changes) {
  Words variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const bool steers = text.starts_with("GTEST_") || text.starts_with("MUSTER_FLAGS=") ||
                        text.starts_with("MUSTER_CTEST_FLAGS=") ||
                        text.starts_with("GITHUB_ACTIONS=");
    if (!steers && !changes.contains(text.substr(0, text.find('=')))) variables.push_back(text);
  }
  for (const auto& [name, value] : changes) {
    if (value) variables.push_back(name + "=" + *value);
  }
  return variables;
}

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "muster-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error("mkdtemp: " + last_error());
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Process::Process(const Words& command, const fs::path& folder, const Variables& variables,
                 const std::string& terminal)
    : output_(::memfd_create("output", MFD_CLOEXEC)) {
  ::fcntl(output_, F_SETFL, O_APPEND);
  Words words = command;
  Words environment = environment_with(variables);
  const auto word_pointers = pointers_to(words);
  const auto variable_pointers = pointers_to(environment);
  pid_ = ::fork();
  if (pid_ < 0) throw std::runtime_error("fork: " + last_error());
  if (pid_ > 0) return;
  ::setsid();
  // Under nohup, or in a shell's background job, some are ignored.
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT}) std::signal(signal, SIG_DFL);
  const int input = ::open(terminal.empty() ? "/dev/null" : terminal.c_str(), O_RDWR);
  ::dup2(input, STDIN_FILENO);
  ::dup2(terminal.empty() ? output_ : input, STDOUT_FILENO);
  ::dup2(STDOUT_FILENO, STDERR_FILENO);
  const rlimit no_cores{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_cores);
  if (::chdir(folder.c_str()) == 0)
    ::execvpe(word_pointers[0], word_pointers.data(), variable_pointers.data());
  ::_exit(127);
}

Process::~Process() {
  wait(std::chrono::seconds(0));
  ::close(output_);
}

Ending Process::wait(std::chrono::seconds patience) {
  if (ending_) return *ending_;
  int status = 0;
  rusage usage{};
  if (!eventually([&] { return ::wait4(pid_, &status, WNOHANG, &usage) == pid_; }, patience)) {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
    return ending_.emplace();
  }
  ending_ = {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), usage.ru_maxrss};
  return *ending_;
}

std::string Process::output() const { return read_at(output_, 0, size_of_file(output_)); }

std::string python_for_tests() {
  const char* chosen = std::getenv("MUSTER_TEST_PYTHON");
  return chosen != nullptr ? chosen : "/usr/bin/python3";
}

std::string contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

bool eventually(const std::function<bool()>& holds, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

std::vector<int> processes_with(const std::string& assignment) {
  std::vector<int> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = parse_number<int>(entry.path().filename().string());
    if (pid && contents(entry.path() / "environ").find(assignment + '\0') != std::string::npos)
      found.push_back(*pid);
  }
  return found;
}

}  // namespace muster::testing_support
