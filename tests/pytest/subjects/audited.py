"""Measurements that cannot be believed, on rank 1, and their honest twins."""

import contextlib
import sys
import time
import types

import muster
import pytest


@pytest.mark.parametrize("caches", [False, True])
def test_output(world, caches):
    output = []

    def work():
        if not (caches and world.rank == 1 and hasattr(work, "done")):
            output[:] = [42]
        work.done = True

    muster.measure("work", work, max_time=0, poison=output.clear, check=lambda: output == [42])


def test_check_needs_poison():
    with pytest.raises(ValueError, match="go together"):
        muster.measure("work", lambda: None, check=lambda: True)


def test_refusals():
    async def later():
        pass

    with pytest.raises(TypeError, match="would not run its body"):
        muster.measure("async", later)
    with pytest.raises(TypeError, match="return a bool"):
        muster.measure("list", lambda: None, max_time=0, poison=list, check=lambda: [False])


class Stream:
    """Stands in for torch's, and is busy until a moment on the host's clock."""

    device = 0
    busy_until = 0.0

    def launch(self):
        self.busy_until = time.perf_counter() + 0.05

    def synchronize(self):
        while time.perf_counter() < self.busy_until:
            pass


@pytest.mark.parametrize("joins", [True, False])
def test_side_stream(world, monkeypatch, joins):
    main, side = Stream(), Stream()
    event = types.SimpleNamespace(
        record=lambda: None, query=lambda: False, elapsed_time=lambda _: 50
    )
    cuda = types.SimpleNamespace(
        Event=lambda enable_timing: event,
        stream=contextlib.nullcontext,
        synchronize=lambda: (main.synchronize(), side.synchronize()),
        _sleep=lambda cycles: None,
    )
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(cuda=cuda))

    def work():
        side.launch()
        if joins or world.rank != 1:
            main.busy_until = side.busy_until

    muster.measure("work", work, stream=main, mode="hot", max_time=0)
