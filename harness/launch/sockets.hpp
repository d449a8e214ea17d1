#pragma once

// Listening for ranks and agents, and TCP between nodes. Addresses are numeric, IPv4 or IPv6. Every
// descriptor is close-on-exec, and TCP connections between nodes have TCP_NODELAY.

#include <system_error>
#include <vector>

#include "core/model/report.hpp"
#include "core/os/descriptor.hpp"
#include "harness/launch/event_loop.hpp"

namespace muster {

/// Listens on a bound socket, Unix or TCP, and hands each connection to a receiver.
class Acceptor {
 public:
  /// When descriptors run out, `make_room` may close a connection and return true. `peers` names
  /// those who connect, for the MachineError that this throws.
  Acceptor(EventLoop& loop, Descriptor socket, const std::string& peers,
           std::function<void(Descriptor)> receiver, std::function<bool()> make_room = {});
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;

  /// Takes one waiting connection now. False if there is none. Throws MachineError.
  bool accept();

 private:
  Descriptor socket_;
  std::function<void(Descriptor)> receiver_;
  std::function<bool()> make_room_;
  EventLoop::Watch accepting_;
};

/// The addresses of this machine's interfaces that are up, except loopback and link-local ones.
std::vector<std::string> own_addresses();

/// A bound TCP socket that does not listen yet.
struct ReservedPort {
  Descriptor socket;
  int port = 0;
  std::vector<std::string> addresses;  ///< at which other machines can reach it
};

/// Binds a free port on this address or host name, or else on all addresses. Throws UsageError for
/// an address that this machine does not have, and MachineError.
ReservedPort reserve_port(const std::optional<std::string>& address);

/// Tries all addresses at once, and returns the first connection that is made within `patience`.
/// If there is none, `failure` says why.
Descriptor connect_to_any(const std::vector<std::string>& addresses, int port,
                          std::chrono::milliseconds patience, std::error_code& failure);

/// Both are empty for a Unix socket.
std::string peer_address(int socket);
std::string local_address(int socket);

/// Whether sent data has gone unacknowledged for this long. The peer's kernel acknowledges even for
/// a suspended process, so this detects only a machine that is dead or cut off.
bool is_unanswered(int socket, Seconds limit);

}  // namespace muster
