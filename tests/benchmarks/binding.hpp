#pragma once

// For the entries through which the *_peers.py scripts call the kernels.

#include <exception>
#include <string>

/// Null, or what went wrong.
template <class Call>
const char* error_of(const Call& call) {
  thread_local std::string reason;
  try {
    call();
    return nullptr;
  } catch (const std::exception& error) {
    reason = error.what();
    return reason.c_str();
  }
}
