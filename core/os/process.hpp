#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace muster {

/// A variable of this process's environment.
std::optional<std::string> variable(const char* name);

std::string host_name();

/// Where this process's executable was started from.
std::filesystem::path own_path();

/// Random hexadecimal digits.
std::string random_word(int length);

/// The model of this machine's CPU.
std::string processor_model();

/// As "SIGSEGV".
std::string signal_name(int signal);

/// A field of /proc/PID/status, as "State" or "PPid". Empty if there is no such process.
std::string process_status(int pid, const std::string& field);

/// Ends this process as a child did, with its exit code or by its signal. `status` is waitpid's.
[[noreturn]] void end_as(int status);

/// Replaces this process with `program`, or else with the command's first word. If it returns,
/// errno says why.
void become(std::vector<std::string> command, const std::string& program = {});

/// The process at the other end of a Unix socket.
std::optional<ucred> peer_of(int socket);

/// The address of a Unix socket in the abstract namespace, which leaves no file behind.
struct AbstractAddress {
  explicit AbstractAddress(const std::string& name);
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{};
  socklen_t size = 0;
};

}  // namespace muster
