#pragma once

#include "tests/campaign/scenario.hpp"

namespace muster::campaign {

/// Does what the fault says, if that needs neither GoogleTest nor a peer.
/// A forked child calls `collective`.
void misbehave(const Fault& fault, void (*collective)());

}  // namespace muster::campaign
