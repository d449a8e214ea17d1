#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/listing.hpp"

namespace muster {

/// Reads the XML that --gtest_list_tests writes to --gtest_output. Nothing if it is not that.
std::optional<Listing> read_plain_listing(const std::string& xml);

/// The union of the listings. Each suite's tests stay together.
Listing merge_listings(std::vector<Listing> listings);

}  // namespace muster
