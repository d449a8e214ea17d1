"""torch.distributed over NCCL. FAULT says what rank 1 does in the second test."""

import ctypes
import os
import time

import muster
import pytest
import torch
import torch.distributed as dist

FAULT = os.environ.get("FAULT") if os.environ["RANK"] == "1" else None


@pytest.fixture(scope="session", autouse=True)
def group():
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl")
    yield
    dist.destroy_process_group()


@pytest.mark.parametrize("place", ["first", "second", "third"])
def test_sum(place):
    fault = FAULT if place == "second" else None
    total = torch.ones(256, device="cuda")
    assert fault != "assert", "the real cause"
    if fault == "crash":
        ctypes.string_at(0)
    if fault == "hang":
        time.sleep(1000)
    if fault == "kernel":
        total[torch.tensor([1000], device="cuda")] = 0
    if os.environ.get("FAULT") == "absent":
        lazy = dist.new_group()  # its communicator is made by its first collective
        if fault is None:
            dist.all_reduce(total.clone(), group=lazy)
        dist.barrier()
    if fault not in ("omit", "kernel"):
        dist.all_reduce(total)
        assert total.eq(dist.get_world_size()).all()


@pytest.mark.muster(ranks=1)
@pytest.mark.parametrize("mode", ["cold", "hot", "graph"])
def test_measures_the_gpu_and_not_the_launch(mode):
    stream = torch.cuda.current_stream()

    def slow_to_launch(cycles):
        time.sleep(0.002)
        torch.cuda._sleep(cycles)

    short = muster.measure("short", lambda: slow_to_launch(200_000), stream=stream, mode=mode)
    long = muster.measure("long", lambda: slow_to_launch(400_000), stream=stream, mode=mode)
    assert long.median / short.median == pytest.approx(2, rel=0.1)


@pytest.mark.muster(ranks=1)
@pytest.mark.parametrize("mode", ["cold", "hot"])
def test_refuses_a_time_that_leaves_out_work(mode):
    main, side = torch.cuda.current_stream(), torch.cuda.Stream()
    x = torch.zeros(1024, device="cuda")

    def measure(name, forks, joins, **options):
        def work():
            if forks:
                side.wait_stream(main)
            with torch.cuda.stream(side):
                if forks:
                    torch.cuda._sleep(400_000)
                x.neg_()
            if joins:
                main.wait_stream(side)

        muster.measure(name, work, stream=main, mode=mode, max_time=0.1, **options)

    measure("honest", forks=True, joins=True)
    with pytest.raises(AssertionError, match=r"neg.* on stream \d+ is not waited for"):
        measure("unjoined", forks=True, joins=False)
    with pytest.raises(AssertionError, match=r"neg.* on stream \d+ does not wait for"):
        measure("short and unordered", forks=False, joins=True)
    with pytest.raises(AssertionError, match="the GPU needs at least"):
        measure("faster than memory", forks=True, joins=True, bytes=1e11)


@pytest.mark.muster(ranks=1, fresh_process=True)
def test_a_graph_holds_the_work_on_a_stream_that_is_named():
    def measure(name, stream):
        tokens = []

        def work():
            tokens.pop()
            with torch.cuda.stream(stream):
                torch.cuda._sleep(400_000)

        options = {"stream": stream, "mode": "graph", "set_up": lambda: tokens.append(1)}
        return muster.measure(name, work, max_time=0.1, **options)

    assert measure("own", torch.cuda.Stream()).median > 100e-6
    with pytest.raises(RuntimeError, match="captur"):
        measure("default", torch.cuda.default_stream())


def test_believes_a_collective_and_a_call_that_waits():
    x, stream = torch.zeros(1024, device="cuda"), torch.cuda.current_stream()
    muster.measure("sum", lambda: dist.all_reduce(x), stream=stream, max_time=0.1)
    muster.measure("wait", lambda: x.sum().item(), stream=stream, max_time=0.1)
