"""Fitting small perceptrons with PyTorch, and storing them as the kernels read them."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from cosmofast._types import Array

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

BATCH = 512


def fit(
    inputs: Array, targets: Array, sizes: Sequence[int], loss: Loss, epochs: float, decay: float = 0.1
) -> nn.Sequential:
    """`sizes` are the hidden layers', then the output's."""
    torch.manual_seed(0)
    rows, wanted = torch.from_numpy(inputs), torch.from_numpy(targets.astype(np.float32))
    mean = rows[::20].float().mean(dim=0)
    layers = [nn.Linear(*pair) for pair in pairwise((rows.shape[1], *sizes))]
    network = nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1])

    def step_loss() -> torch.Tensor:
        batch = torch.randint(len(rows), (BATCH,))
        return loss(network(rows.index_select(0, batch).float().sub_(mean)), wanted[batch])

    optimise(network, step_loss, round(epochs * len(rows) / BATCH), decay)
    layers[0].bias -= layers[0].weight @ mean
    return network


def optimise(network: nn.Module, step_loss: Callable[[], torch.Tensor], steps: int, decay: float) -> None:
    torch.set_flush_denormal(True)  # a dead unit's averages decay into them
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps, pct_start=0.05)
    for _ in range(steps):
        optimiser.zero_grad()
        step_loss().backward()
        optimiser.step()
        schedule.step()
    network.requires_grad_(False)


def logistic_loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Targets that are NaN do not count."""
    losses = nn.functional.binary_cross_entropy_with_logits(outputs, targets.nan_to_num(), reduction="none")
    return (losses * targets.isfinite()).sum() / len(targets)


def distance_loss(outputs: torch.Tensor, targets: torch.Tensor, near: float) -> torch.Tensor:
    """Linear beyond `near`, as some guesses are hopeless. Rows of NaN do not count."""
    distances = ((outputs - targets.nan_to_num()).square().mean(dim=1) + near**2).sqrt()
    return (distances * targets[:, 0].isfinite()).mean()


def quantised(name: str, network: nn.Sequential, mean: Array, units: Array | float = 1.0) -> dict[str, Array]:
    """The outputs are multiplied by `units`. Rounding leaves the first layer's answer to `mean` as it was."""
    arrays: dict[str, Array] = {}
    layers = list(network)[::2]
    for depth, layer in enumerate(layers):
        factor = units if layer is layers[-1] else 1
        weights, biases = layer.weight.numpy().T * factor, layer.bias.numpy() * factor
        scales = np.abs(weights).max(axis=0) / 127 + 1e-12
        rounded = np.rint(weights / scales).astype(np.int8)
        if depth == 0:
            biases = biases + mean @ (weights - rounded * scales)
        arrays[f"{name}.{depth}.weights"] = rounded
        arrays[f"{name}.{depth}.scales"] = scales.astype(np.float32)
        arrays[f"{name}.{depth}.biases"] = biases.astype(np.float32)
    return arrays
