"""Writes gru.csv: PyTorch's forecasts from the weights and data that test-gru-network.R makes.

From the package's root: python tests/testthat/reference/gru.py
"""

import sys

import torch

sys.dont_write_bytecode = True
sys.path.insert(0, "bench/peers")
from gru_twin import Seq2Seq

UNITS, LOOKBACK, HORIZON, ROWS = 21, 9, 5, 40
torch.set_default_dtype(torch.float64)


def tensors_in_order(model, layers):
    """As foretide lays them out."""
    dense = [model.query, model.memory, model.score] if model.attention == "additive" else []
    names = ["weight_ih", "bias_ih", "weight_hh", "bias_hh"]
    return (
        [tensor for layer in dense for tensor in (layer.weight, layer.bias)]
        + [getattr(model.encoder, f"{name}_l{i}") for i in range(layers) for name in names]
        + [getattr(cell, name) for cell in model.decoder for name in names]
        + [model.output.weight, model.output.bias]
    )


def forecast(attention, layers):
    model = Seq2Seq(UNITS, attention, layers, known=1)
    done = 0
    for tensor in tensors_in_order(model, layers):
        values = 0.4 * torch.sin(torch.arange(done + 1.0, done + tensor.numel() + 1) ** 2)
        tensor.copy_(values.reshape(tensor.shape[::-1]).t())
        done += tensor.numel()
    time = torch.arange(1.0, ROWS + HORIZON + 1)
    y = (10 + 3 * torch.sin(time) + time / 10)[:ROWS]
    flag = (time % 3 == 0).double()
    past = torch.stack([(y - y.mean()) / y.std(correction=0), 0 * y, flag[:ROWS]], 1)
    scaled = model(past[None, -LOOKBACK:], flag[None, ROWS:, None])[0]
    return y.mean() + y.std(correction=0) * scaled


with open("tests/testthat/reference/gru.csv", "w") as file, torch.no_grad():
    print("attention,layers,forecast", file=file)
    for attention, layers in [("multiplicative", 1), ("additive", 2), ("none", 3)]:
        for value in forecast(attention, layers):
            print(f"{attention},{layers},{value:.9g}", file=file)
