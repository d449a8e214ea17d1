#pragma once

namespace muster {

/// Binds a TCP socket to a free port on loopback, and returns that. Throws MachineError.
int bind_to_loopback(int socket);

/// A TCP port that is free on loopback at this moment.
int free_port();

}  // namespace muster
