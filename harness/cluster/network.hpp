#pragma once

// TCP between the runner and its agents. Addresses are numeric, IPv4 or IPv6.

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/model/report.hpp"
#include "core/os/descriptor.hpp"

namespace muster {

/// Those of this machine's interfaces that are up, without loopback and link-local ones.
std::vector<std::string> own_addresses();

/// A port that is kept, on which nothing listens yet.
struct ReservedPort {
  Descriptor socket;
  int port = 0;
  std::vector<std::string> addresses;  ///< at which other machines may find it
};

/// On this address or host name, or else on all. Throws UsageError for one that this machine does
/// not have, and MachineError.
ReservedPort reserve_port(const std::optional<std::string>& address);

/// Tries all at once, and gives the first that answers within `patience`. If none, errno says why.
Descriptor connect_to_any(const std::vector<std::string>& addresses, int port,
                          std::chrono::milliseconds patience);

/// Both are empty for a Unix socket.
std::string peer_address(int socket);
std::string local_address(int socket);

/// Small messages then go out at once.
void send_without_delay(int socket);

/// Whether the other machine has left what was sent unacknowledged for this long. Its kernel
/// answers even for a process that is suspended.
bool is_unanswered(int socket, Seconds limit);

}  // namespace muster
