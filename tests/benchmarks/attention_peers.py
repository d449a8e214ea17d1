#!/usr/bin/env python3
"""Times kernels/attention beside PyTorch's FlashAttention-2 and cuDNN, in bf16, and prints a table.

The method is that of muster's cold mode: L2 is flushed, and the events and one call are queued
behind a kernel that waits. The contenders take turns on the same inputs, and each output is checked
against double precision first.
"""

import argparse
import ctypes
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

SHAPES = ["1,8,128,64", "4,8,512,64", "16,8,2048,64", "4,32,2048,128"]
WARM_UP_TURNS = 10
GATE_CYCLES = 600_000
TOLERANCE = 2**-8

Call = Callable[[], torch.Tensor]


class Problem(NamedTuple):
    queries: torch.Tensor
    keys: torch.Tensor
    values: torch.Tensor
    causal: bool


def ours(library: ctypes.CDLL, problem: Problem, portable: bool) -> Call:
    entry = library.attention_bf16
    entry.argtypes = [ctypes.c_int] * 4 + [ctypes.c_bool] * 2 + [ctypes.c_void_p] * 5
    entry.restype = ctypes.c_char_p
    output = torch.full_like(problem.queries, float("nan"))

    def call() -> torch.Tensor:
        pointers = [array.data_ptr() for array in (*problem[:3], output)]
        stream = torch.cuda.current_stream().cuda_stream
        if error := entry(*output.shape, problem.causal, portable, *pointers, stream):
            raise SystemExit(error.decode())
        return output

    return call


def peer(backend: SDPBackend, problem: Problem) -> Call:
    def call() -> torch.Tensor:
        with sdpa_kernel(backend):
            return scaled_dot_product_attention(*problem[:3], is_causal=problem.causal)

    return call


def check(calls: dict[str, Call], problem: Problem) -> None:
    """Compares the last head of each batch."""
    last = [array[:, -1:].double() for array in problem[:3]]
    expected = peer(SDPBackend.MATH, Problem(last[0], last[1], last[2], problem.causal))()
    for name, call in calls.items():
        error = float((call()[:, -1:] - expected).norm() / expected.norm())
        if not error <= TOLERANCE:
            raise SystemExit(f"{name} is wrong: its relative error is {error}")


def sample_us(call: Call, filler: torch.Tensor) -> float:
    began, ended = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for longer in range(8):
        filler.zero_()
        torch.cuda._sleep(GATE_CYCLES << longer)
        began.record()
        call()
        ended.record()
        queued_in_time = not began.query()
        ended.synchronize()
        if queued_in_time:
            return 1000 * float(began.elapsed_time(ended))
    raise SystemExit("a call waits for the GPU, so its launch cannot be kept out of its time")


def medians_us(calls: dict[str, Call], turns: int) -> dict[str, float]:
    cache_bytes = torch.cuda.get_device_properties().L2_cache_size
    filler = torch.empty(2 * cache_bytes, dtype=torch.uint8, device="cuda")
    samples: dict[str, list[float]] = {name: [] for name in calls}
    names = list(calls)
    for turn in range(WARM_UP_TURNS + turns):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(sample_us(calls[name], filler))
    return {name: statistics.median(times[WARM_UP_TURNS:]) for name, times in samples.items()}


def row(library: ctypes.CDLL, shape: list[int], causal: bool, deviation: float, turns: int) -> str:
    queries, keys, values = (
        (factor * torch.randn(shape, device="cuda")).bfloat16() for factor in (deviation, 1, 1)
    )
    problem = Problem(queries, keys, values, causal)
    calls = {
        "ours": ours(library, problem, portable=False),
        "cuDNN": peer(SDPBackend.CUDNN_ATTENTION, problem),
        "FlashAttention-2": peer(SDPBackend.FLASH_ATTENTION, problem),
        "portable": ours(library, problem, portable=True),
    }
    check(calls, problem)
    times = medians_us(calls, turns)
    own = times.pop("ours")
    flops = (2 if causal else 4) * queries.numel() * shape[2]
    cells = [", ".join(map(str, shape)), "causal" if causal else "full"]
    cells += [f"{own:.1f}", f"{flops / own / 1e6:.0f}"]
    cells += [f"{time:.1f} ({time / own:.2f} ×)" for time in times.values()]
    return "| " + " | ".join(cells) + " |"


def parse_shape(text: str) -> list[int]:
    sizes = text.split(",")
    if len(sizes) != 4 or not all(size.isdecimal() and int(size) > 0 for size in sizes):
        raise argparse.ArgumentTypeError(f"{text!r} is not BATCH,HEADS,LENGTH,HEAD_SIZE")
    return [int(size) for size in sizes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the built libattention_binding.so")
    parser.add_argument("shapes", nargs="*", type=parse_shape, help="BATCH,HEADS,LENGTH,HEAD_SIZE")
    parser.add_argument("--turns", type=int, default=100, help="samples of each contender")
    parser.add_argument("--deviation", type=float, default=1, help="of the logits")
    arguments = parser.parse_args()
    if arguments.turns < 1:
        parser.error("--turns must be at least 1")
    if not arguments.library.is_file():
        parser.error(f"{arguments.library} is missing: build the target attention_binding")
    if not torch.cuda.is_available():
        raise SystemExit("PyTorch sees no GPU")

    library = ctypes.CDLL(str(arguments.library.resolve()))
    versions = f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}"
    print(f"{torch.cuda.get_device_name()}, {versions}. Medians in µs, and the ratio to ours.\n")
    print("| Shape | Mask | Ours | TFLOP/s | cuDNN | FlashAttention-2 | Our portable path |")
    print("|---" * 7 + "|")
    for shape in arguments.shapes or map(parse_shape, SHAPES):
        for causal in (False, True):
            print(row(library, shape, causal, arguments.deviation, arguments.turns))


if __name__ == "__main__":
    main()
