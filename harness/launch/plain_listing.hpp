#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/listing.hpp"

namespace muster {

/// The union of the lists that --gtest_list_tests wrote to --gtest_output, one for each rank. Each
/// suite's tests stay together. Nothing if any is not such a list.
std::optional<Listing> read_plain_listing(const std::vector<std::string>& files);

}  // namespace muster
