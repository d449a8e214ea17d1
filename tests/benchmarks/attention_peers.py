#!/usr/bin/env python3
"""Times kernels/attention beside cuDNN and FlashAttention-2 and -3, in bf16, with their errors.

It needs PyTorch and fa3-fwd.
"""

import argparse
from functools import partial
from typing import NamedTuple

import torch
from peer_timing import (
    Binding,
    Call,
    cells_of,
    checked_medians_us,
    parser_for,
    print_heading,
    print_row,
    require_close,
)
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

SHAPES = ["1,8,128,64", "4,8,512,64", "16,8,2048,64", "4,32,2048,128"]
TOLERANCE = 2**-8


class Problem(NamedTuple):
    queries: torch.Tensor
    keys: torch.Tensor
    values: torch.Tensor
    causal: bool


def random_problem(shape: list[int], causal: bool, deviation: float) -> Problem:
    queries, keys, values = (
        (factor * torch.randn(shape, device="cuda")).bfloat16() for factor in (deviation, 1, 1)
    )
    return Problem(queries, keys, values, causal)


def ours(binding: Binding, problem: Problem, portable: bool) -> Call:
    output = torch.full_like(problem.queries, float("nan"))

    def call() -> torch.Tensor:
        binding.call(
            "attention_bf16", *output.shape, problem.causal, portable, *problem[:3], output
        )
        return output

    return call


def peer(backend: SDPBackend, problem: Problem) -> Call:
    def call() -> torch.Tensor:
        with sdpa_kernel(backend):
            return scaled_dot_product_attention(*problem[:3], is_causal=problem.causal)

    return call


def flash_attention_3(problem: Problem) -> Call:
    """It gets the layout that it is made for, with positions before heads."""
    from fa3_fwd_interface import flash_attn_func

    arrays = [array.transpose(1, 2).contiguous() for array in problem[:3]]
    return lambda: flash_attn_func(*arrays, causal=problem.causal).transpose(1, 2)


def worst_row_errors(calls: dict[str, Call], problem: Problem) -> dict[str, float]:
    """In the last head of each batch, against double precision, relative to the row's norm."""
    last = [array[:, -1:].double() for array in problem[:3]]
    expected = peer(SDPBackend.MATH, Problem(last[0], last[1], last[2], problem.causal))()
    errors = {}
    for name, call in calls.items():
        actual = call()[:, -1:]
        require_close(name, actual, expected, TOLERANCE)
        errors[name] = float(((actual - expected).norm(dim=-1) / expected.norm(dim=-1)).max())
    return errors


def parse_shape(text: str) -> list[int]:
    sizes = text.split(",")
    if len(sizes) != 4 or not all(size.isdecimal() and int(size) > 0 for size in sizes):
        raise argparse.ArgumentTypeError(f"{text!r} is not BATCH,HEADS,LENGTH,HEAD_SIZE")
    return [int(size) for size in sizes]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("shapes", nargs="*", type=parse_shape, help="BATCH,HEADS,LENGTH,HEAD_SIZE")
    parser.add_argument("--deviation", type=float, default=1, help="of the logits")
    arguments = parser.parse_args()
    peers = ["cuDNN", "FlashAttention-3", "FlashAttention-2", "Our portable path"]
    print_heading(["Shape", "Mask", "Ours", *peers, "Worst row error: ours, cuDNN"])
    for shape in arguments.shapes or map(parse_shape, SHAPES):
        for causal in (False, True):
            problem = random_problem(shape, causal, arguments.deviation)
            calls = {
                "ours": ours(arguments.binding, problem, portable=False),
                "cuDNN": peer(SDPBackend.CUDNN_ATTENTION, problem),
                "FlashAttention-3": flash_attention_3(problem),
                "FlashAttention-2": peer(SDPBackend.FLASH_ATTENTION, problem),
                "portable": ours(arguments.binding, problem, portable=True),
            }
            errors = worst_row_errors(calls, problem)
            cells = [", ".join(map(str, shape)), "causal" if causal else "full"]
            # Two outputs that are both within the tolerance differ by at most twice that.
            check = partial(require_close, expected=calls["cuDNN"]().float(), most=2 * TOLERANCE)
            cells += cells_of(checked_medians_us(calls, arguments.turns, check))
            print_row([*cells, f"{errors['ours']:.4f}, {errors['cuDNN']:.4f}"])


if __name__ == "__main__":
    main()
