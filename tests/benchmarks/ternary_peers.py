#!/usr/bin/env python3
"""Times kernels/ternary beside Humming's 2-bit weights and cuBLAS's bf16 ones.

It needs PyTorch and humming-kernels.
"""

from functools import partial

import torch
from humming.layer import HummingLayer
from humming.tune import get_heuristics_config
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

OUTPUTS, INPUTS = 28672, 8192
ROWS = [1, 16, 128, 2048]
TOLERANCE = 2**-7


def random_signs() -> torch.Tensor:
    return torch.randint(-1, 2, (OUTPUTS, INPUTS), device="cuda", dtype=torch.int32)


class Ours:
    def __init__(self, binding: Binding, weights: torch.Tensor) -> None:
        self._binding = binding
        self._words = torch.empty(OUTPUTS * INPUTS // 16, device="cuda", dtype=torch.int32)
        self._scales = torch.empty(OUTPUTS, device="cuda")
        binding.call("ternary_pack", OUTPUTS, INPUTS, weights, self._words, self._scales)

    def call_on(self, x: torch.Tensor) -> Call:
        y = x.new_full((len(x), OUTPUTS), float("nan"))

        def call() -> torch.Tensor:
            sizes = len(x), OUTPUTS, INPUTS
            self._binding.call("ternary_gemm", *sizes, x, self._words, self._scales, y)
            return y

        return call


class Humming:
    """It has one kernel for weights of -1, 0 and 1, and another if any is -2."""

    def __init__(self, signs: torch.Tensor, uses_all_codes: bool) -> None:
        self._layer = HummingLayer(
            OUTPUTS, INPUTS, weight_config={"dtype": "int2"}, torch_dtype=torch.bfloat16
        ).cuda()
        shifts = torch.arange(0, 32, 2, device="cuda", dtype=torch.int32)
        words = ((signs + 2).view(OUTPUTS, -1, 16) << shifts).sum(-1, dtype=torch.int32)
        if uses_all_codes:
            words[0, 0] &= ~3  # one wrong weight is far within the tolerance
        self._layer.load_from_tensors({"weight": words, "weight_scale": torch.ones(OUTPUTS, 1)})
        self._layer.transform()

    def call_on(self, x: torch.Tensor) -> Call:
        # Its own choice for this many rows. Without one it would compile those for all others too.
        tuning = get_heuristics_config(self._layer.humming_config, len(x))
        return lambda: self._layer(x, tuning_config=tuning)


def cublas(weights: torch.Tensor, x: torch.Tensor) -> Call:
    return lambda: torch.nn.functional.linear(x, weights)


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    print_heading(["Rows", "Ours", "Humming, int2", "Humming, ternary", "cuBLAS"])
    signs = random_signs()
    weights = signs.bfloat16()
    ours = Ours(arguments.binding, weights)
    int2, ternary = Humming(signs, True), Humming(signs, False)
    for rows in ROWS:
        x = torch.randn(rows, INPUTS, device="cuda").bfloat16()
        calls = {
            "ours": ours.call_on(x),
            "Humming, int2": int2.call_on(x),
            "Humming, ternary": ternary.call_on(x),
            "cuBLAS": cublas(weights, x),
        }
        check = partial(require_close, expected=x.double() @ weights.double().T, most=TOLERANCE)
        print_row([str(rows), *cells_of(checked_medians_us(calls, arguments.turns, check))])


if __name__ == "__main__":
    main()
