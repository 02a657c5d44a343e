"""The network of model_gru(difference = FALSE, calendar = FALSE), in PyTorch.

    python gru_twin.py SERIES.csv UNITS LOOKBACK HORIZON BATCH EPOCHS THREADS

SERIES.csv has `value` and `split` ("past" or "future"). Prints the seconds spent training, the
last epoch's loss, and the RMSE over every window of the future rows.
"""

import csv
import math
import sys
import time

import torch
from torch import nn


class Seq2Seq(nn.Module):
    def __init__(self, units, attention="multiplicative", layers=1, known=0):
        super().__init__()
        self.attention = attention
        context = 0 if attention == "none" else units
        # The encoder reads the value, a flag for a missing one, and the known inputs.
        self.encoder = nn.GRU(2 + known, units, layers, batch_first=True)
        sizes = [context + 1 + known] + [units] * (layers - 1)
        self.decoder = nn.ModuleList(nn.GRUCell(size, units) for size in sizes)
        self.output = nn.Linear(units + context + 1 + known, 1)
        if attention == "additive":
            self.query = nn.Linear(units, units)
            self.memory = nn.Linear(units, units)
            self.score = nn.Linear(units, 1)

    def context(self, memory, query):
        if self.attention == "none":
            return query[:, :0]
        if self.attention == "additive":
            scores = self.score(torch.tanh(self.memory(memory) + self.query(query)[:, None]))
        else:
            scores = torch.bmm(memory, query[:, :, None]) / math.sqrt(query.shape[1])
        return torch.bmm(scores.softmax(1).transpose(1, 2), memory)[:, 0]

    def forward(self, past, known):
        """`past` is batch by lookback by inputs, and `known` batch by horizon by inputs."""
        memory, states = self.encoder(past)
        states = list(states)
        last = past[:, -1, :1]
        forecasts = []
        for step in known.unbind(1):
            inputs = below = torch.cat([self.context(memory, states[-1]), last, step], 1)
            for layer, cell in enumerate(self.decoder):
                states[layer] = below = cell(below, states[layer])
            last = self.output(torch.cat([below, inputs], 1))
            forecasts.append(last)
        return torch.cat(forecasts, 1)


def cut_windows(values, lookback, horizon):
    windows = values.unfold(0, lookback + horizon, 1)
    past = torch.stack([windows[:, :lookback], torch.zeros(len(windows), lookback)], 2)
    return past, torch.zeros(len(windows), horizon, 0), windows[:, lookback:]


def train(model, past, known, target, batch_size, epochs):
    optimiser = torch.optim.Adam(model.parameters(), lr=0.001)
    start = time.perf_counter()
    for _ in range(epochs):
        total = 0.0
        for batch in torch.randperm(len(past)).split(batch_size):
            optimiser.zero_grad()
            loss = nn.functional.mse_loss(model(past[batch], known[batch]), target[batch])
            loss.backward()
            optimiser.step()
            total += loss.item() * len(batch)
    return time.perf_counter() - start, total / len(past)


def main(path, units, lookback, horizon, batch_size, epochs, threads):
    torch.set_num_threads(threads)
    torch.manual_seed(1)
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    values = torch.tensor([float(row["value"]) for row in rows])
    n_past = sum(row["split"] == "past" for row in rows)
    spread = values[:n_past].std()
    values = (values - values[:n_past].mean()) / spread
    model = Seq2Seq(units)
    windows = cut_windows(values[:n_past], lookback, horizon)
    seconds, loss = train(model, *windows, batch_size, epochs)
    past, known, target = cut_windows(values[n_past - lookback :], lookback, horizon)
    with torch.no_grad():
        rmse = (model(past, known) - target).square().mean().sqrt() * spread
    print(seconds, loss, rmse.item())


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
