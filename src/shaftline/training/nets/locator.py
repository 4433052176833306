"""Trains the shipped switch locator on simulated drives alone.

python -m shaftline.training.nets.locator src/shaftline/models/locator.onnx
"""

import math
from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.lr_scheduler import OneCycleLR

from shaftline.atomic import replacing
from shaftline.diagnosis.locator.network import OLDEST_ONSET_CYCLES, WINDOW_CHANNELS
from shaftline.parallel import parallel_map, progress
from shaftline.training.locator.examples import examples
from shaftline.training.nets.export import to_onnx
from shaftline.training.nets.res_bilstm import ResBiLSTM

SCENES_PER_TASK = 250
BATCH = 256
STEPS_PER_ROUND = 500
FALSE_ALARM_COST = 4.0  # blaming a sound set, against blaming the wrong switch of a faulty one
LEAST_CHANCE = 0.04  # of drawing an example that the network already gets right, against one that it gets wrong
FIRST_CHANCE = 0.2  # of one not yet tried


class Locator(nn.Module):
    """For each switch of one set: the log-odds that it is open, and the cycles since that first showed."""

    def __init__(self) -> None:
        super().__init__()
        self.network = ResBiLSTM(WINDOW_CHANNELS, 12, filters=(32, 32), units=32, dropout=0)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.network(windows).float()
        return 3 * outputs[:, :6], outputs[:, 6:]  # the LSTM's bounded states would be slow to reach long odds


def fit(windows: Tensor, ages: Tensor, *, steps: int, seed: int) -> Locator:
    """Draws hard examples more often and weights them back down, which keeps the odds calibrated."""
    torch.manual_seed(seed)
    locator = Locator().to(memory_format=torch.channels_last)
    optimisers = _optimisers(locator)
    schedules = [
        OneCycleLR(optimiser, optimiser.defaults["lr"], total_steps=steps, pct_start=0.03, cycle_momentum=False)
        for optimiser in optimisers
    ]
    chances = torch.full((len(windows),), FIRST_CHANCE)
    rounds = math.ceil(steps / STEPS_PER_ROUND)
    for done in progress(range(0, steps, STEPS_PER_ROUND), total=rounds, description="Training"):
        drawn = torch.multinomial(chances, BATCH * min(STEPS_PER_ROUND, steps - done), replacement=True)
        weights = chances.mean() / chances[drawn]
        for batch, weight in zip(drawn.split(BATCH), weights.split(BATCH), strict=True):
            with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
                log_odds, guessed_ages = locator(windows[batch].float())
            naming, timing = _losses(log_odds, guessed_ages, ages[batch].float())
            locator.zero_grad(set_to_none=False)
            ((naming + 0.1 * timing) * weight).mean().backward()
            nn.utils.clip_grad_norm_(locator.parameters(), 1.0)
            for stepper in (*optimisers, *schedules):
                stepper.step()
            chances[batch] = chances[batch].lerp((LEAST_CHANCE + 3 * naming.detach()).clamp(max=1), 0.7)
    return locator.eval()


def _optimisers(locator: Locator) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers' weights, which it fits in far fewer steps, and AdamW for the rest."""
    matrices, others = [], []
    for name, weights in locator.named_parameters():
        weights.grad = torch.zeros_like(weights)
        if weights.ndim == 1 or "head" in name or weights.shape[1] == WINDOW_CHANNELS:
            others.append(weights)
        else:  # Muon takes only matrices: give it such a view of each kernel and of its gradient
            matrix, gradient = (tensor.movedim(1, -1).view(len(weights), -1) for tensor in (weights.data, weights.grad))
            matrix.grad = gradient
            matrices.append(matrix)
    return [
        torch.optim.AdamW(others, lr=4e-3, weight_decay=0.03, fused=True),
        torch.optim.Muon(matrices, lr=6e-3, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
    ]


def _losses(log_odds: Tensor, guessed_ages: Tensor, ages: Tensor) -> tuple[Tensor, Tensor]:
    is_open = ages >= 0
    naming = functional.binary_cross_entropy_with_logits(log_odds, is_open.float(), reduction="none") * ~ages.isnan()
    old_enough = (ages >= OLDEST_ONSET_CYCLES) & (guessed_ages >= OLDEST_ONSET_CYCLES)
    timing = (guessed_ages - ages.nan_to_num()).abs() / (0.3 + ages.nan_to_num().abs()) * (is_open & ~old_enough)
    caution = torch.where((ages < 0).all(dim=1), FALSE_ALARM_COST, 1.0)
    return naming.sum(dim=1) * caution, timing.sum(dim=1)


def main(out: Path, seed: int = 0, scenes: int = 90_000, steps: int = 90_000) -> None:
    """Simulate the scenes, train on them, and write the network to OUT."""
    tasks = [range(first, min(first + SCENES_PER_TASK, scenes)) for first in range(0, scenes, SCENES_PER_TASK)]
    parts = list(parallel_map(partial(examples, seed), tasks, description="Simulating", jobs=None))
    windows, ages = (torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*parts, strict=True))
    del parts
    torch.set_num_threads(1)  # the result then depends on the seed, not on the number of cores
    locator = fit(windows, ages, steps=steps, seed=seed)
    model = to_onnx(locator, {"windows": windows[:64].float()}, outputs=("log_odds", "ages"))
    model.doc_string = (
        f"shaftline switch locator, from simulation alone: --seed {seed} --scenes {scenes} --steps {steps}"
    )
    with replacing(out) as scratch:
        scratch.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    typer.run(main)
