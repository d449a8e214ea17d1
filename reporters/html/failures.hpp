#pragma once

#include <string>

#include "core/model/report.hpp"

namespace muster::html {

/// The page's sections on problems, failures, and flaky and quarantined tests, if any.
std::string failures(const Report& report);

}  // namespace muster::html
