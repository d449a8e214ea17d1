#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/listing.hpp"

namespace muster {

/// Reads the XML that --gtest_list_tests writes to --gtest_output. Nothing if it is not that.
std::optional<Listing> read_plain_listing(const std::string& xml);

/// Every test that any of them has, suite by suite.
Listing united(std::vector<Listing> listings);

}  // namespace muster
