#include "harness/profile/installed.hpp"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace muster::profile {
namespace {

bool is_looked_for(const std::string& path, const std::string& processor) {
  const std::vector<std::string> places = nsys_places("/cuda", processor);
  return std::any_of(places.begin(), places.end(), [&](const std::string& place) {
    return ::fnmatch(place.c_str(), path.c_str(), FNM_PATHNAME) == 0;
  });
}

TEST(NsysImporter, IsLookedForInTheFolderOfThisProcessor) {
  for (const std::string root :
       {"/opt/nvidia/nsight-systems/2025.3.2", "/opt/nvidia/nsight-compute/2025.3.1/host",
        "/cuda/nsight-compute-2025.3.1/host"}) {
    const std::string for_arm = root + "/target-linux-sbsa-armv8/nsys";
    const std::string for_x86 = root + "/target-linux-x64/nsys";
    EXPECT_TRUE(is_looked_for(for_arm, "aarch64")) << for_arm;
    EXPECT_TRUE(is_looked_for(for_x86, "x86_64")) << for_x86;
    EXPECT_FALSE(is_looked_for(for_arm, "x86_64")) << for_arm;
    EXPECT_FALSE(is_looked_for(for_x86, "aarch64")) << for_x86;
  }
}

}  // namespace
}  // namespace muster::profile
