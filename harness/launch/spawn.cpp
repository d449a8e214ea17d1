// The one file that includes Boost.Process, which is slow to compile.

#include "harness/launch/spawn.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/version.hpp>
#include <csignal>
#include <utility>

// Old kernels and some containers have no pidfd_open.
#define BOOST_PROCESS_V2_DISABLE_PIDFD_OPEN
#if BOOST_VERSION < 108600
#define BOOST_PROCESS_V2_SEPARATE_COMPILATION
#endif
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/process.hpp>
#if BOOST_VERSION < 108600
#include <boost/process/v2/src.hpp>
#endif

#include "core/model/error.hpp"

namespace muster {
namespace {

namespace process = boost::process::v2;
using boost::system::error_code;

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

/// An initializer in Boost.Process's sense.
struct Setup {
  const Launch& launch;
  const char* const* words;
  const char* const* variables;

  error_code on_setup(process::posix::default_launcher& launcher,
                      const process::filesystem::path& /*program*/,
                      const char* const*& command_line) const {
    command_line = words;
    launcher.env = variables;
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

int spawn(const std::string& program, const std::vector<std::string>& words, const Launch& launch) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : launch.environment)
    variables.emplace_back(name).append("=").append(value);
  const auto word_pointers = pointers_to(words);
  const auto variable_pointers = pointers_to(variables);

  // Not the event loop's, whose descriptors Asio would rebuild in each forked child.
  boost::asio::io_context context;
  process::posix::default_launcher launcher;
  error_code error;
  auto child = launcher(context.get_executor(), error, program, std::vector<std::string>(),
                        Setup{launch, word_pointers.data(), variable_pointers.data()});
  if (error) {
    if (launcher.pid > 0) ::waitpid(launcher.pid, nullptr, 0);  // a failed exec leaves a zombie
    throw MachineError("cannot start " + launch.command.at(0) + ": " + error.message());
  }
  child.detach();
  return launcher.pid;
}

}  // namespace muster
