#pragma once

#include "tests/campaign/scenario.hpp"

namespace muster::campaign {

/// Does what the fault says, if that needs neither GoogleTest nor a peer.
void misbehave(const Fault& fault);

}  // namespace muster::campaign
