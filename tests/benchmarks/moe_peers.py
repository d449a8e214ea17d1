#!/usr/bin/env python3
"""Times kernels/moe at one rank beside Humming's FP4 × FP8 experts, on the same weights.

Ours does the whole layer. Humming does both products and the activation, from a graph, in each of
two layouts. Its tokens are sorted beforehand, its parts are not summed, and its activations have
one scale for each row. It needs PyTorch and humming-kernels.
"""

from typing import Any, NamedTuple

import torch
from humming.forward import may_process_input
from humming.layer import HummingLayer
from humming.testing.data import generate_moe_tensors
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

HIDDEN, INTERMEDIATE, EXPERTS, TOP_K = 4096, 2048, 32, 6
TOKENS = [1, 64, 512, 8192]
TOKEN_SCALE_BYTE = 121
TOLERANCE = 0.05  # the reference does not round the activations to FP8
SWIGLU = "fminf(a, 10.f) / (1.f + __expf(-fminf(a, 10.f))) * fminf(fmaxf(b, -10.f), 10.f)"


class Fp4(NamedTuple):
    values: torch.Tensor
    scales: torch.Tensor

    def of_expert(self, expert: int) -> torch.Tensor:
        sizes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], device="cuda")
        codes = torch.stack([self.values[expert] & 15, self.values[expert] >> 4], -1).flatten(1)
        scales = torch.exp2(self.scales[expert] - 127.0).repeat_interleave(32, 1)
        return torch.cat([sizes, -sizes])[codes.long()] * scales


def random_fp4(rows: int, columns: int) -> Fp4:
    def draw(low: int, high: int, width: int) -> torch.Tensor:
        return torch.randint(low, high, (EXPERTS, rows, width), device="cuda", dtype=torch.uint8)

    return Fp4(draw(0, 256, columns // 2), draw(119, 123, columns // 32))


class Batch:
    """Every routing weight is 1."""

    def __init__(self, tokens: int) -> None:
        values = 64 * torch.randn(tokens, HIDDEN, device="cuda")
        self.values = values.clamp(-448, 448).to(torch.float8_e4m3fn)
        self.scale = 2.0 ** (TOKEN_SCALE_BYTE - 127)
        self.experts = torch.rand(tokens, EXPERTS, device="cuda").topk(TOP_K).indices.int()

    def output(self, w1: Fp4, w2: Fp4) -> torch.Tensor:
        x = self.values.float() * self.scale
        sums = torch.zeros_like(x)
        for expert in range(EXPERTS):
            chosen = (self.experts == expert).any(1)
            gate, up = (x[chosen] @ w1.of_expert(expert).T).chunk(2, 1)
            h = torch.nn.functional.silu(gate.clamp(max=10)) * up.clamp(-10, 10)
            sums[chosen] += h @ w2.of_expert(expert).T
        return sums

    def floor_us(self) -> float:
        weights = 3 * HIDDEN * INTERMEDIATE
        moved = len(self.experts.unique()) * weights * 17 / 32 + self.values.numel() * 97 / 32
        return float(max(moved / 4.8e6, 2 * self.experts.numel() * weights / 989e6))


class Ours:
    def __init__(self, binding: Binding, w1: Fp4, w2: Fp4) -> None:
        self._binding = binding
        binding.call("moe_prepare", HIDDEN, INTERMEDIATE, EXPERTS, TOP_K, max(TOKENS), *w1, *w2)

    def call_on(self, batch: Batch) -> Call:
        count = len(batch.values)
        scales = torch.full((count, HIDDEN // 32), TOKEN_SCALE_BYTE, device="cuda").byte()
        tokens = batch.values, scales, batch.experts, torch.ones(count, TOP_K, device="cuda")
        output = torch.full((count, HIDDEN), float("nan"), device="cuda").bfloat16()
        counts = batch.experts.new_empty(EXPERTS)

        def call() -> torch.Tensor:
            self._binding.call("moe_forward", count, *tokens, output, counts)
            return output

        return call


def humming_layer(weights: Fp4) -> HummingLayer:
    layer = HummingLayer(
        weights.values.shape[1],
        2 * weights.values.shape[2],
        weight_config={"dtype": "float4e2m1", "group_size": 32, "scale_dtype": "float8e8m0"},
        input_config={"dtype": "float8e4m3"},
        num_experts=EXPERTS,
        torch_dtype=torch.bfloat16,
    ).cuda()
    scales = weights.scales.view(torch.float8_e8m0fnu)
    layer.load_from_tensors({"weight": weights.values.view(torch.int32), "weight_scale": scales})
    layer.transform()
    return layer


def humming(layers: list[HummingLayer], batch: Batch, layout: str) -> tuple[Call, torch.Tensor]:
    """Also returns the token of each row of the call's result."""

    def options_for(layer: HummingLayer) -> dict[str, Any]:
        slots = batch.experts.numel()
        tuning = get_heuristics_config(layer.humming_config, slots, gemm_type=layout)
        routes = generate_moe_tensors(batch.experts, EXPERTS, layout, tuning["block_shape"][0])
        names = "expert_layout", "sorted_ids", "expert_ids", "num_tokens_padded"
        configs = {"tuning_config": tuning, "compute_config": {"gemm_type": layout}}
        return {**dict(zip(names, routes[1:])), **configs}

    first, second = map(options_for, layers)
    x, slots = batch.values, torch.arange(batch.experts.numel(), device="cuda")
    if layout == "indexed":
        first["top_k"] = TOP_K
    else:
        slots = batch.experts.flatten().argsort(stable=True)
        x = x.view(torch.uint8)[slots // TOP_K].view(x.dtype)
    x_scales = torch.full((len(x), 1), batch.scale, device="cuda")

    def products() -> torch.Tensor:
        h, _, scales = may_process_input(
            layers[1].humming_config,
            layers[0](x, input_scale=x_scales, **first),
            activation_type="binary_split",
            activation_impl=SWIGLU,
        )
        return layers[1](h, input_scale=scales, **second)

    products()  # compiles its kernels
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        parts = products()

    def replay(_inputs: Call = products) -> torch.Tensor:
        graph.replay()
        return parts

    return replay, slots // TOP_K


def row(
    batch: Batch, expected: torch.Tensor, ours: Ours, layers: list[HummingLayer], turns: int
) -> list[str]:
    calls = {"ours": ours.call_on(batch)}
    tokens = {"ours": torch.arange(len(expected), device="cuda")}
    for layout in "indexed", "grouped_contiguous":
        calls[layout], tokens[layout] = humming(layers, batch, layout)

    def check(name: str, parts: torch.Tensor) -> None:
        sums = torch.zeros_like(expected).index_add(0, tokens[name], parts.float())
        require_close(name, sums, expected, TOLERANCE)

    times = checked_medians_us(calls, turns, check)
    return [str(len(expected)), f"{batch.floor_us():.1f}", *cells_of(times)]


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    print_heading(["Tokens", "Floor", "Ours", "Humming, indexed", "Humming, grouped"])
    w1, w2 = random_fp4(2 * INTERMEDIATE, HIDDEN), random_fp4(HIDDEN, INTERMEDIATE)
    ours, layers = Ours(arguments.binding, w1, w2), [humming_layer(w1), humming_layer(w2)]
    for batch in map(Batch, TOKENS):
        print_row(row(batch, batch.output(w1, w2), ours, layers, arguments.turns))


if __name__ == "__main__":
    main()
