// The room that the variation `blocks` leaves a grid.

#include "fixtures/shake/room.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace muster::shake {
namespace {

using namespace testing;

TEST(ShakeRoom, HoldsSomeBlocksOfAnyGridButNotAll) {
  const Multiprocessors hopper{132, 228 << 10, 1 << 10};
  const auto fitting = [&](int bytes) {
    return hopper.shared_bytes / ((bytes + 1024 + 127) / 128 * 128);
  };
  for (const int bytes : {0, 100, 7000, 48 << 10, 113 << 10, 227 << 10}) {
    for (int occupancy = 1; occupancy <= std::min(32, fitting(bytes)); ++occupancy) {
      for (Grid grid{2, bytes, occupancy}; fits_at_once(hopper, grid); ++grid.blocks) {
        const int half = static_cast<int>(grid.blocks + 1) / 2;
        const Room room = room_for(hopper, grid, half);
        const int on_each = std::min(occupancy, fitting(room.shared_bytes));
        ASSERT_GE(room.shared_bytes, bytes);
        ASSERT_THAT(room.open * on_each, AllOf(Ge(half), Lt(grid.blocks)));
        ASSERT_GE(hopper.count * on_each, grid.blocks);
      }
    }
  }
}

}  // namespace
}  // namespace muster::shake
