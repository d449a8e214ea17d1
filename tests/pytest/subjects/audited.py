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
    for name, work in {"returns async": lambda: later(), "lazy": lambda: (n for n in [1])}.items():
        with pytest.raises(TypeError, match="body would not run"):
            muster.measure(name, work)
    error = types.SimpleNamespace(item=lambda: float("nan"))
    with pytest.raises(TypeError, match="return a bool"):
        muster.measure("error", lambda: None, max_time=0, poison=list, check=lambda: error)
    with pytest.raises(TypeError, match="return a bool"):
        muster.measure("list", lambda: None, max_time=0, poison=list, check=lambda: [False])


def test_ranks_make_as_many_calls(world):
    calls = []
    set_up = list if world.rank == 0 else None
    muster.measure("work", lambda: calls.append(1), set_up=set_up, max_time=0)
    assert len(set(world.all_gather(len(calls)))) == 1


class Stream:
    """Stands in for torch's, and is busy until a moment on the host's clock."""

    device = 0
    busy_until = 0.0

    def launch(self):
        self.busy_until = time.perf_counter() + 0.05

    def synchronize(self):
        while time.perf_counter() < self.busy_until:
            pass


@pytest.fixture
def streams(monkeypatch):
    """Of a GPU whose memory moves 1 GB in a second, and on which every sample takes 50 ms."""
    main, side = Stream(), Stream()
    gpu = types.SimpleNamespace(
        clock_rate=1_000_000,
        multi_processor_count=1,
        is_integrated=False,
        memory_clock_rate=500_000,
        memory_bus_width=8,
        L2_cache_size=5e6,
    )
    event = types.SimpleNamespace(
        record=lambda: None, query=lambda: False, elapsed_time=lambda _: 50
    )
    cuda = types.SimpleNamespace(
        Event=lambda enable_timing: event,
        stream=contextlib.nullcontext,
        synchronize=lambda: (main.synchronize(), side.synchronize()),
        _sleep=lambda cycles: None,
        get_device_properties=lambda device: gpu,
    )
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(cuda=cuda))
    monkeypatch.delenv("MUSTER_TRACER", raising=False)
    return main, side


def test_rate(streams):
    def measure(name, **options):
        muster.measure(name, lambda: None, stream=streams[0], mode="hot", max_time=0, **options)

    measure("with the caches", bytes=64e6)
    measure("reread", bytes=66e6, rereads=True)
    with pytest.raises(AssertionError, match="needs at least 56000.0 µs"):
        measure("too fast", bytes=66e6)
    measure("arithmetic", flops=7e12)
    with pytest.raises(AssertionError, match="for its `flops`"):
        measure("too much arithmetic", flops=8e12)
    with pytest.raises(AssertionError, match="for its `bytes`"):
        measure("faster than the caches", bytes=15e9, rereads=True)


@pytest.mark.parametrize("joins", [True, False])
def test_side_stream(world, streams, joins):
    main, side = streams

    def work():
        side.launch()
        if joins or world.rank != 1:
            main.busy_until = side.busy_until

    muster.measure("work", work, stream=main, mode="hot", max_time=0)
