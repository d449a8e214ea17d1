#pragma once

#include <string>

#include "core/model/event.hpp"

namespace muster {

/// What one call of a measurement ran in each build: a line for each of the longest operations.
std::string describe_work(const event::Traced& old_one, const event::Traced& new_one);

}  // namespace muster
