import enum

import muster
import pytest


class Kind(enum.Enum):
    ring = 1
    tree = 2


pytestmark = pytest.mark.muster(axis={"n": [7]})


@pytest.mark.muster(
    axis={"n": range(1, 3), "share": [0.1 + 0.2], "kind": Kind}, open_axis={"shape": ["2x2"]}
)
def test_grid(world):
    for point in muster.sweep():
        assert world.all_gather(str(point)) == [str(point)] * world.size
        assert list(map(type, point.values())) == [int, float, Kind, str]
        muster.measure("step", lambda: None, max_time=0)
    for _ in muster.sweep():
        break
    muster.measure("after", lambda: None, max_time=0)
