#include "core/os/process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>

#include "core/text/phrases.hpp"

namespace muster {
namespace {

/// The value in the first line of the form "field: value".
std::string field_in(const std::string& path, const std::string& field) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::string_view text = line;
    const std::size_t colon = text.find(':');
    if (trim(text.substr(0, colon)) == field) return std::string(trim(text.substr(colon + 1)));
  }
  return {};
}

}  // namespace

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::filesystem::path own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string random_word(int length) {
  std::random_device random;
  std::string word;
  for (int i = 0; i < length; ++i) word += "0123456789abcdef"[random() % 16];
  return word;
}

std::string signal_name(int signal) {
  // glibc has sigabbrev_np only from 2.32. These numbers are the same on x86-64 and Arm.
  static constexpr std::array names = {
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  static_assert(SIGBUS == 7 && SIGUSR1 == 10 && SIGCHLD == 17 && SIGSYS == names.size());
  if (signal >= 1 && signal <= SIGSYS) return std::string("SIG") + names[signal - 1];
  if (signal >= SIGRTMIN && signal <= SIGRTMAX)
    return "SIGRTMIN+" + std::to_string(signal - SIGRTMIN);
  return "signal " + std::to_string(signal);
}

std::string process_status(int pid, const std::string& field) {
  return field_in("/proc/" + std::to_string(pid) + "/status", field);
}

std::string processor_model() {
  const std::string path = "/proc/cpuinfo";
  const std::string name = field_in(path, "model name");
  // Arm's kernel gives numbers only.
  return !name.empty() ? name
                       : "implementer " + field_in(path, "CPU implementer") + ", part " +
                             field_in(path, "CPU part");
}

void end_as(int status) {
  if (!WIFSIGNALED(status)) ::_exit(WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  ::prctl(PR_SET_DUMPABLE, 0);  // only the child's core dump is useful
  std::signal(signal, SIG_DFL);
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, signal);
  ::sigprocmask(SIG_SETMASK, &others, nullptr);
  ::kill(::getpid(), signal);
  ::_exit(128 + signal);
}

void become(std::vector<std::string> command, const std::string& program) {
  std::vector<char*> pointers;
  pointers.reserve(command.size() + 1);
  for (std::string& word : command) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  ::execvp(program.empty() ? pointers[0] : program.c_str(), pointers.data());
}

std::optional<ucred> peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

AbstractAddress::AbstractAddress(const std::string& name) {
  address.sun_family = AF_UNIX;
  const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
}

}  // namespace muster
