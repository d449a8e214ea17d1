#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/listing.hpp"

namespace muster {

/// The union of the lists that --gtest_list_tests wrote to --gtest_output, one for each rank. Each
/// suite's tests stay together. A rank may have none, as many mains turn the report off on all
/// ranks but one. Nothing if all have none, or any has something else.
std::optional<Listing> read_plain_listing(const std::vector<std::optional<std::string>>& files);

}  // namespace muster
