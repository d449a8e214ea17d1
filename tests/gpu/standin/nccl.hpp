#pragma once

// Stands in for the making and ending of NCCL's communicators, on the stand-in runtime.

#include <nccl.h>

#include "tests/gpu/standin/runtime.hpp"

namespace standin {

/// A collective whose peer never comes. It ends when the communicator is aborted.
Work stuck_collective(ncclComm_t comm);

}  // namespace standin
