import os
import time

import muster
import pytest

pytestmark = pytest.mark.muster(label="all")


@pytest.mark.muster(ranks=[1, 2, 4], env={"PAINT": "red {rank}"}, label=["sized"])
def test_sized(world):
    assert os.environ["PAINT"] == f"red {world.rank}"


@pytest.mark.muster(nvlink=True)
def test_linked():
    raise AssertionError


@pytest.fixture
def fresh():
    return []


def test_lucky(fresh):
    fresh.append(1)
    with open("visits", "a") as visits:
        visits.write(f"{os.getpid()}\n")
    assert fresh == [1]
    assert muster.seed() != int(os.environ.get("BAD_SEED", "-1"))


def test_nap(world):
    length = float(os.environ.get("NAP", "0.001")) * (world.rank == world.size - 1)
    assert muster.measure("nap", lambda: time.sleep(length), max_time=0.01).median >= 0.001
