#pragma once

#include <string>

#include "core/model/report.hpp"

namespace muster::html {

/// What the page's scripts draw, as JSON that can stand inside a script element.
std::string data(const Report& report);

}  // namespace muster::html
