#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

// Each target gives any bytes to a parser, and says whether it accepted them. An exception that
// leaves a target is a finding.

namespace muster::fuzz {

bool baseline(std::string_view bytes);
bool journal(std::string_view bytes);
bool junit(std::string_view bytes);
bool protocol(std::string_view bytes);
bool topology(std::string_view bytes);

/// Of no type that the code under test throws, so that no target catches it.
struct BrokenProperty : std::logic_error {
  using std::logic_error::logic_error;
};

inline void require(bool holds, const char* property) {
  if (!holds) throw BrokenProperty(std::string("it does not hold that ") + property);
}

}  // namespace muster::fuzz
