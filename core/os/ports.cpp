#include "core/os/ports.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "core/model/error.hpp"
#include "core/os/descriptor.hpp"

namespace muster {

int bind_to_loopback(int socket) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket, generic, size) != 0 || ::getsockname(socket, generic, &size) != 0)
    throw MachineError("cannot find a free port on 127.0.0.1: " + last_error());
  return ntohs(address.sin_port);
}

int free_port() {
  return bind_to_loopback(Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).get());
}

}  // namespace muster
