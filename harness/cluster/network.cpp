#include "harness/cluster/network.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "core/model/error.hpp"

namespace muster {
namespace {

constexpr int stream = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

std::string text_of(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  if (address == nullptr || (address->sa_family != AF_INET && address->sa_family != AF_INET6))
    return {};
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  ::getnameinfo(address, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  const std::string text = host.data();
  const std::string_view mapped = "::ffff:";
  return text.starts_with(mapped) ? text.substr(mapped.size()) : text;
}

std::string end_of(int socket, decltype(::getpeername)& ask) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  return ask(socket, generic, &size) == 0 ? text_of(generic) : "";
}

using Resolved = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Resolved resolve(const std::string& host, int port, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0)
    found = nullptr;
  return {found, ::freeaddrinfo};
}

Descriptor bound_to(const std::string& host) {
  const Resolved all = resolve(host, 0, 0);
  for (const addrinfo* one = all.get(); one != nullptr; one = one->ai_next) {
    Descriptor socket(::socket(one->ai_family, stream, 0));
    const int off = 0;
    if (one->ai_family == AF_INET6)
      ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (socket && ::bind(socket.get(), one->ai_addr, one->ai_addrlen) == 0) return socket;
  }
  return {};
}

}  // namespace

std::vector<std::string> own_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  std::vector<std::string> addresses;
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    const std::string address = text_of(one->ifa_addr);
    const bool link_local = address.starts_with("fe80:") || address.starts_with("169.254.");
    if ((one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP && !address.empty() && !link_local)
      addresses.push_back(address);
  }
  ::freeifaddrs(first);
  return addresses;
}

ReservedPort reserve_port(const std::optional<std::string>& address) {
  ReservedPort reserved{bound_to(address.value_or("::"))};
  if (!reserved.socket && address)
    throw UsageError("--listen: " + *address + " is no address of this machine");
  if (!reserved.socket) reserved.socket = bound_to("0.0.0.0");
  sockaddr_in6 bound{};  // the port has the same place in both families
  socklen_t size = sizeof bound;
  if (::getsockname(reserved.socket.get(), reinterpret_cast<sockaddr*>(&bound), &size) != 0)
    throw MachineError("cannot find a free port: " + last_error());
  reserved.port = ntohs(bound.sin6_port);
  const std::string own = local_address(reserved.socket.get());
  reserved.addresses = own == "::" || own == "0.0.0.0" ? own_addresses() : std::vector{own};
  return reserved;
}

Descriptor connect_to_any(const std::vector<std::string>& addresses, int port,
                          std::chrono::milliseconds patience) {
  int failure = ENETUNREACH;
  std::vector<Descriptor> sockets;
  std::vector<pollfd> pending;
  for (const std::string& address : addresses) {
    const Resolved to = resolve(address, port, AI_NUMERICHOST);
    if (!to) continue;
    Descriptor socket(::socket(to->ai_family, stream, 0));
    if (::connect(socket.get(), to->ai_addr, to->ai_addrlen) != 0 && errno != EINPROGRESS) {
      failure = errno;
      continue;
    }
    pending.push_back({socket.get(), POLLOUT, 0});
    sockets.push_back(std::move(socket));
  }
  for (std::size_t left = pending.size(); left > 0;) {
    if (::poll(pending.data(), pending.size(), static_cast<int>(patience.count())) <= 0) {
      failure = ETIMEDOUT;
      break;
    }
    for (std::size_t at = 0; at < pending.size(); ++at) {
      if (pending[at].revents == 0) continue;
      socklen_t size = sizeof failure;
      if (::getsockopt(pending[at].fd, SOL_SOCKET, SO_ERROR, &failure, &size) == 0 && failure == 0)
        return std::move(sockets[at]);
      pending[at].fd = -1;
      --left;
    }
  }
  sockets.clear();
  errno = failure;
  return {};
}

std::string peer_address(int socket) { return end_of(socket, ::getpeername); }
std::string local_address(int socket) { return end_of(socket, ::getsockname); }

void send_without_delay(int socket) {
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool is_unanswered(int socket, Seconds limit) {
  tcp_info state{};
  socklen_t size = sizeof state;
  if (::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &size) != 0) return false;
  // A full window is probed at growing intervals, but each probe is answered.
  const bool asks_again = state.tcpi_retransmits > 0 || state.tcpi_probes > 1;
  return asks_again && std::chrono::milliseconds(state.tcpi_last_ack_recv) > limit;
}

}  // namespace muster
