"""The network and training of model_mlp(folds = 1) on a table of numbers, in PyTorch.

    python mlp_twin.py TABLE.csv UNITS EPOCHS

The outcome is the last column. Prints the seconds spent training, on one thread, and the mean
squared error of the standardised outcome in the last epoch.
"""

import csv
import math
import sys
import time

import torch
from torch import nn
from torch.nn import functional

WAVES, MIXTURES, BATCH = 16, 3, 256
RATE, DECAY, DROPOUT, SLOW = 0.2, 0.02, 0.15, 0.1


def uniform(spread, *shape):
    return nn.Parameter(spread * (2 * torch.rand(shape) - 1))


class RealMLP(nn.Module):
    def __init__(self, columns, units):
        super().__init__()
        sizes = 0.1 * 100 ** torch.rand(columns, 1, WAVES)
        self.frequency = nn.Parameter(sizes * torch.randn_like(sizes))
        self.phase = uniform(math.pi, columns, 1, WAVES)
        self.mixture = uniform(0.05, columns, WAVES, MIXTURES)
        self.mixture_bias = uniform(WAVES**-0.5, columns, 1, MIXTURES)
        inputs = (1 + MIXTURES) * columns
        self.scale = nn.Parameter(torch.ones(inputs))
        self.hidden = nn.ModuleList(nn.Linear(size, units) for size in (inputs, units, units))
        self.alphas = nn.ParameterList(torch.ones(units) for _ in self.hidden)
        self.head = nn.Linear(units, 1)

    def features(self, x):
        angles = torch.addcmul(self.phase, 2 * math.pi * self.frequency, x.T[:, :, None])
        waves = torch.baddbmm(self.mixture_bias, angles.cos(), self.mixture)
        return torch.cat([x, waves.transpose(0, 1).flatten(1)], 1) * self.scale

    def forward(self, x, dropout):
        x = self.features(x)
        for layer, alpha in zip(self.hidden, self.alphas):
            x = layer(x)
            x = functional.dropout(torch.lerp(x, functional.mish(x), alpha), dropout)
        return self.head(x)[:, 0]

    @torch.no_grad()
    def fit_to_sample(self, x):
        x = self.features(x)
        for layer in self.hidden:
            layer.weight.normal_()
            layer.weight /= (x @ layer.weight.T).std(0)[:, None]
            sums = x @ layer.weight.T
            shares = torch.empty(5, sums.shape[1]).exponential_()
            picked = sums.gather(0, torch.randint(len(x), shares.shape))
            layer.bias.copy_(-(shares * picked).sum(0) / shares.sum(0))
            x = functional.mish(layer(x))
        self.head.weight.zero_()
        self.head.bias.zero_()

    def paces(self):
        """Groups of weights, with their rate and decay as multiples of the optimiser's."""
        layers = [*self.hidden, self.head]
        slow = [self.frequency, self.phase, self.mixture, self.mixture_bias, *self.alphas]
        groups = [(slow, SLOW, SLOW), ([self.scale], 6, 6), ([x.bias for x in layers], SLOW, 0)]
        groups += [([x.weight], x.in_features**-0.5, 1) for x in layers]
        return [{"params": group, "pace": pace, "decay": decay} for group, pace, decay in groups]


def train(model, x, y, epochs):
    optimiser = torch.optim.AdamW(model.paces(), betas=(0.9, 0.95), fused=True)
    start = time.perf_counter()
    for epoch in range(epochs):
        total, done = 0.0, 0
        for batch in torch.randperm(len(x)).split(BATCH):
            progress = (epoch + (done + len(batch) / 2) / len(x)) / epochs
            done += len(batch)
            rate = RATE * (1 - math.cos(2 * math.pi * math.log2(1 + 15 * progress))) / 2
            restraint = 1 if progress < 0.5 else (1 - math.cos(2 * math.pi * progress)) / 2
            for group in optimiser.param_groups:
                group["lr"] = rate * group["pace"]
                group["weight_decay"] = DECAY * restraint * group["decay"] / group["pace"]
            optimiser.zero_grad()
            loss = functional.mse_loss(model(x[batch], DROPOUT * restraint), y[batch])
            loss.backward()
            optimiser.step()
            total += loss.item() * len(batch)
    return time.perf_counter() - start, total / len(x)


def main(path, units, epochs):
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    with open(path, newline="") as file:
        table = torch.tensor([list(map(float, row)) for row in list(csv.reader(file))[1:]])
    x, y = table[:, :-1], table[:, -1]
    lower, median, upper = x.quantile(torch.tensor([0.25, 0.5, 0.75]), 0)
    x = (x - median) / (upper - lower)
    x = x / (1 + (x / 3) ** 2).sqrt()
    model = RealMLP(x.shape[1], units)
    model.fit_to_sample(x[torch.randint(len(x), (512,))])
    print(*train(model, x, (y - y.mean()) / y.std(), epochs))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
