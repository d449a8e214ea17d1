#include "harness/launch/sockets.hpp"

#include <fcntl.h>
#include <ifaddrs.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <list>

#include "core/model/error.hpp"

namespace muster {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using TcpSocket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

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
  tcp::endpoint end;
  socklen_t size = end.capacity();
  return ask(socket, end.data(), &size) == 0 ? text_of(end.data()) : "";
}

/// Asio does not set close-on-exec. Accepted connections inherit TCP_NODELAY from their listener.
Descriptor release_socket(TcpSocket& socket) {
  ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
  socket.set_option(tcp::no_delay(true));
  return Descriptor(socket.release());
}

}  // namespace

Acceptor::Acceptor(EventLoop& loop, Descriptor socket, const std::string& peers,
                   std::function<void(Descriptor)> receiver, std::function<bool()> make_room)
    : socket_(std::move(socket)), receiver_(std::move(receiver)), make_room_(std::move(make_room)) {
  if (::listen(socket_.get(), SOMAXCONN) != 0)
    throw MachineError("cannot listen for " + peers + ": " + last_error());
  accepting_ = loop.watch(socket_.get(), EventLoop::Ready::to_read, [this] { accept(); });
}

bool Acceptor::accept() {
  Descriptor socket(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket && (errno == EMFILE || errno == ENFILE) && !(make_room_ && make_room_()))
    throw MachineError("cannot accept a rank: " + last_error());
  if (!socket) return false;
  receiver_(std::move(socket));
  return true;
}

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
  asio::io_context context;
  tcp::resolver resolver(context);
  error_code error;
  const std::vector<std::string> wildcards = {"::", "0.0.0.0"};
  for (const std::string& host : address ? std::vector{*address} : wildcards) {
    for (const auto& entry : resolver.resolve(host, "0", tcp::resolver::numeric_service, error)) {
      TcpSocket socket(context);
      try {
        socket.open(entry.endpoint().protocol());
        if (entry.endpoint().address().is_v6()) socket.set_option(asio::ip::v6_only(false));
        socket.bind(entry);
      } catch (const boost::system::system_error& refusal) {
        error = refusal.code();
        continue;
      }
      const tcp::endpoint own = socket.local_endpoint();
      return {release_socket(socket), own.port(),
              own.address().is_unspecified() ? own_addresses() : std::vector{text_of(own.data())}};
    }
  }
  if (address) throw UsageError("--listen: " + *address + " is no address of this machine");
  throw MachineError("cannot find a free port: " + error.message());
}

Descriptor connect_to_any(const std::vector<std::string>& addresses, int port,
                          std::chrono::milliseconds patience, std::error_code& failure) {
  asio::io_context context;
  std::list<TcpSocket> sockets;
  Descriptor connected;
  failure = std::make_error_code(std::errc::network_unreachable);
  for (const std::string& address : addresses) {
    error_code malformed;
    const tcp::endpoint peer(asio::ip::make_address(address, malformed), port);
    if (malformed) continue;
    TcpSocket& socket = sockets.emplace_back(context);
    socket.async_connect(peer, [&](const error_code& error) {
      failure = error;
      if (error) return;
      connected = release_socket(socket);
      context.stop();
    });
  }
  context.run_for(patience);
  if (!context.stopped()) failure = std::make_error_code(std::errc::timed_out);
  return connected;
}

std::string peer_address(int socket) { return end_of(socket, ::getpeername); }
std::string local_address(int socket) { return end_of(socket, ::getsockname); }

bool is_unanswered(int socket, Seconds limit) {
  tcp_info state{};
  socklen_t size = sizeof state;
  if (::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &size) != 0) return false;
  // A live peer with a full window is probed ever more rarely, but answers each probe.
  const bool asks_again = state.tcpi_retransmits > 0 || state.tcpi_probes > 1;
  return asks_again && std::chrono::milliseconds(state.tcpi_last_ack_recv) > limit;
}

}  // namespace muster
