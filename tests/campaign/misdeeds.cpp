#include "tests/campaign/misdeeds.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

namespace muster::campaign {
namespace {

[[noreturn]] void hang() {
  for (;;) ::pause();
}

void die_of_signal(int detail) {
  const std::array signals = {SIGSEGV, SIGABRT, SIGBUS,    SIGFPE,  SIGILL,  SIGTRAP,
                              SIGSYS,  SIGKILL, SIGTERM,   SIGINT,  SIGHUP,  SIGQUIT,
                              SIGUSR1, SIGUSR2, SIGPIPE,   SIGALRM, SIGXCPU, SIGXFSZ,
                              SIGPROF, SIGIO,   SIGVTALRM, SIGPWR,  SIGRTMIN};
  std::raise(signals[detail % signals.size()]);
}

[[noreturn]] void exit_early(const Fault& fault) {
  // At exit, 0 is no fault and a second call of exit is undefined.
  if (fault.point == Point::exit) ::_exit(1 + fault.detail % 255);
  const int code = fault.detail % 3 == 0 ? 0 : fault.detail / 6 % 256;
  if (fault.detail % 2 == 0) ::_exit(code);
  std::exit(code);
}

int descend(const volatile char* above) {
  std::array<volatile char, 1024> frame{};
  frame[0] = *above;
  return frame[0] == 0 ? descend(frame.data()) + frame[1] : 0;
}

void overflow_stack() {
  // The stack may have no limit at all.
  const rlimit small{1 << 20, 1 << 20};
  ::setrlimit(RLIMIT_STACK, &small);
  const char top = 0;
  descend(&top);
}

template <class Body>
void in_a_child(Body body) {
  const int child = ::fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child == 0) {
    body();
    ::_exit(0);
  }
  ::waitpid(child, nullptr, 0);
}

/// It keeps the rank's socket and log open.
void leave_daemon(int detail) {
  in_a_child([detail] {
    if (detail % 2 == 0) ::setsid();
    if (::fork() != 0) return;
    std::signal(SIGTERM, SIG_IGN);
    std::signal(SIGHUP, SIG_IGN);
    ::alarm(600);  // should both the runner and the driver be gone
    hang();
  });
}

void print(const std::string& bytes, std::FILE* stream) {
  std::fwrite(bytes.data(), 1, bytes.size(), stream);
  std::fflush(stream);
}

std::string every_byte() {
  std::string bytes = "]]><&\x1b[2J\n[  PASSED  ] 1 test.\n";
  for (int byte = 255; byte >= 0; --byte) bytes.push_back(static_cast<char>(byte));
  return bytes;
}

void close_descriptors(int first, int last) {
  for (int fd = first; fd <= last; ++fd) ::close(fd);
}

}  // namespace

void misbehave(const Fault& fault, void (*collective)()) {
  switch (fault.kind) {
    case Kind::signal:
      return die_of_signal(fault.detail);
    case Kind::exit:
      exit_early(fault);
    case Kind::stack_overflow:
      return overflow_stack();
    case Kind::closed_descriptors:
      return close_descriptors(3, 1023);
    case Kind::stop:
      std::raise(SIGSTOP);
      return;
    case Kind::hang:
      hang();
    case Kind::exception:
      if (fault.detail % 2 == 0) throw std::runtime_error(every_byte());
      throw int{fault.detail};
    case Kind::daemon:
      return leave_daemon(fault.detail);
    case Kind::forked_child:
      return in_a_child([collective] {
        collective();
        std::abort();
      });
    case Kind::changed_directory:
      return std::filesystem::current_path("/");
    case Kind::closed_output:
      return close_descriptors(STDIN_FILENO, STDERR_FILENO);
    case Kind::bad_bytes:
      return print(every_byte(), fault.detail % 2 == 0 ? stdout : stderr);
    case Kind::flood:
      return print(std::string(4 << 20, fault.detail % 2 == 0 ? 'x' : '\n'), stdout);
    default:
      return;
  }
}

}  // namespace muster::campaign
