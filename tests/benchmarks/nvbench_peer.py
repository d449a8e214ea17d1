#!/usr/bin/env python3
"""Times three of gate_kernels' kernels with nvbench, from the package cuda-bench.

usage: nvbench_peer.py libattention_binding.so [nvbench's options]
"""

import sys
from collections.abc import Callable

import torch
from attention_peers import Problem, ours
from cuda import bench
from peer_timing import Binding


def time(state: bench.State, work: Callable[[], object]) -> None:
    torch.cuda.synchronize()
    stream = torch.cuda.ExternalStream(state.get_stream().addressof())
    with torch.cuda.stream(stream):
        work()  # its first call may wait for the device, which nvbench holds
        state.exec(lambda _launch: work(), batched=False)


def uniform(*shape: int) -> torch.Tensor:
    return (2 * torch.rand(shape, device="cuda") - 1).bfloat16()


def gemm(state: bench.State) -> None:
    a, b, c = uniform(4096, 8192), uniform(4096, 8192), uniform(8192, 8192)
    time(state, lambda: torch.mm(b.t(), a, out=c))


def large_copy(state: bench.State) -> None:
    source, target = uniform(128 << 20), uniform(128 << 20)
    time(state, lambda: target.copy_(source))


def attention(state: bench.State) -> None:
    shape = (4, 32, 2048, 128)
    queries, keys = (torch.randn(shape, device="cuda").bfloat16() for _ in range(2))
    problem = Problem(queries, keys, uniform(*shape), causal=False)
    time(state, ours(Binding(sys.argv[1]), problem, portable=False))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for benchmark in (gemm, large_copy, attention):
        bench.register(benchmark)
    bench.run_all_benchmarks([sys.argv[0], *sys.argv[2:]])
