#pragma once

#include <optional>
#include <set>

#include "core/model/shake.hpp"

namespace muster::shake {

struct Settings {
  bool is_on = false;
  std::set<Kind> kinds = {Kind::streams,    Kind::ranks,        Kind::memory,
                          Kind::bounds_end, Kind::bounds_start, Kind::blocks};
  int budget = 16;             ///< variations of one test
  bool spends_budget = false;  ///< it was given, so what is left of it goes to later operations
  std::optional<Variation> replay;
  bool operator==(const Settings&) const = default;
};

}  // namespace muster::shake
