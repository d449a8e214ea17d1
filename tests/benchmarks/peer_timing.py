"""What the *_peers.py scripts share.

The method is that of muster's cold mode: L2 is flushed, and the events and one call are queued
behind a kernel that waits. The contenders take turns on the same inputs.
"""

import argparse
import ctypes
import statistics
from collections.abc import Callable
from pathlib import Path

import torch

WARM_UP_TURNS = 10
GATE_CYCLES = 600_000

Call = Callable[[], torch.Tensor]


class Binding:
    """A library of *_binding.cpp. Each entry takes the current stream after its arguments."""

    def __init__(self, path: str | Path) -> None:
        if not Path(path).is_file():
            raise SystemExit(f"{path} is missing: build the target benchmarks")
        self._binding = ctypes.CDLL(str(Path(path).resolve()))

    def call(self, name: str, *arguments: int | torch.Tensor) -> None:
        entry = getattr(self._binding, name)
        entry.restype = ctypes.c_char_p
        words = [
            one if isinstance(one, int) else ctypes.c_void_p(one.data_ptr()) for one in arguments
        ]
        if error := entry(*words, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)):
            raise SystemExit(error.decode())


def parser_for(description: str | None) -> argparse.ArgumentParser:
    def count(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("it must be at least 1")
        return int(text)

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("binding", type=Binding, help="the kernel's built lib*_binding.so")
    parser.add_argument("--turns", type=count, default=100, help="samples of each contender")
    return parser


def print_heading(columns: list[str]) -> None:
    if not torch.cuda.is_available():
        raise SystemExit("PyTorch sees no GPU")
    versions = f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}"
    print(f"{torch.cuda.get_device_name()}, {versions}. Medians in µs, and the ratio to ours.\n")
    print_row(columns)
    print("|---" * len(columns) + "|")


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def cells_of(times: dict[str, float]) -> list[str]:
    """The first is ours."""
    own, *others = times.values()
    return [f"{own:.1f}", *(f"{time:.1f} ({time / own:.2f} ×)" for time in others)]


def require_close(name: str, actual: torch.Tensor, expected: torch.Tensor, most: float) -> None:
    """In each index of the first dimension."""
    norms = [array.flatten(1).norm(dim=1) for array in (actual - expected, expected)]
    error = float((norms[0] / norms[1]).max())
    if not error <= most:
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


def checked_medians_us(
    calls: dict[str, Call], turns: int, check: Callable[[str, torch.Tensor], None]
) -> dict[str, float]:
    """After the timing, each output is poisoned and made once more for `check`."""
    times = medians_us(calls, turns)
    for name, call in calls.items():
        call().fill_(float("nan"))
        check(name, call())
    return times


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
