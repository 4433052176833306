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

from shaftline.atomic import replacing
from shaftline.diagnosis.locator.network import (
    OLDEST_ONSET_CYCLES,
    VIEW_CHANNELS,
    VIEW_SIGNS,
    VIEW_SWITCHES,
    WINDOW_CHANNELS,
)
from shaftline.parallel import parallel_map, progress
from shaftline.training.locator.examples import examples
from shaftline.training.nets.export import to_onnx
from shaftline.training.nets.res_bilstm import ResBiLSTM

SCENES_PER_TASK = 250
BATCH = 256
STEPS_PER_ROUND = 500
FALSE_ALARM_COST = 4.0  # blaming a sound set, against blaming the wrong switch of a faulty one
LEAST_CHANCE = 0.04  # of drawing an example that the network already gets right, against one that it gets wrong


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
    optimiser = torch.optim.AdamW(locator.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps, pct_start=0.1)
    chances = torch.full((len(windows),), 0.5)
    rounds = math.ceil(steps / STEPS_PER_ROUND)
    for done in progress(range(0, steps, STEPS_PER_ROUND), total=rounds, description="Training"):
        drawn = torch.multinomial(chances, BATCH * min(STEPS_PER_ROUND, steps - done), replacement=True)
        weights = chances.mean() / chances[drawn]
        for batch, weight in zip(drawn.split(BATCH), weights.split(BATCH), strict=True):
            inputs, true_ages = _in_random_views(windows[batch].float(), ages[batch].float())
            with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
                log_odds, guessed_ages = locator(inputs)
            naming, timing = _losses(log_odds, guessed_ages, true_ages)
            optimiser.zero_grad()
            ((naming + 0.1 * timing) * weight).mean().backward()
            nn.utils.clip_grad_norm_(locator.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            chances[batch] = (chances[batch] + (LEAST_CHANCE + 3 * naming.detach()).clamp(max=1)) / 2
    return locator.eval()


def _in_random_views(windows: Tensor, ages: Tensor) -> tuple[Tensor, Tensor]:
    views, rows = torch.randint(len(VIEW_SIGNS), (len(windows),)), torch.arange(len(windows))[:, None]
    channels, signs, switches = (torch.from_numpy(table)[views] for table in (VIEW_CHANNELS, VIEW_SIGNS, VIEW_SWITCHES))
    return windows[rows, channels] * signs[:, None, None], ages[rows, switches]


def _losses(log_odds: Tensor, guessed_ages: Tensor, ages: Tensor) -> tuple[Tensor, Tensor]:
    is_open = ages >= 0
    naming = functional.binary_cross_entropy_with_logits(log_odds, is_open.float(), reduction="none") * ~ages.isnan()
    old_enough = (ages >= OLDEST_ONSET_CYCLES) & (guessed_ages >= OLDEST_ONSET_CYCLES)
    timing = (guessed_ages - ages.nan_to_num()).abs() / (0.3 + ages.nan_to_num().abs()) * (is_open & ~old_enough)
    caution = torch.where((ages < 0).all(dim=1), FALSE_ALARM_COST, 1.0)
    return naming.sum(dim=1) * caution, timing.sum(dim=1)


def main(out: Path, seed: int = 0, scenes: int = 50_000, steps: int = 75_000) -> None:
    """Simulate the scenes, train on them, and write the network to OUT."""
    tasks = [range(first, min(first + SCENES_PER_TASK, scenes)) for first in range(0, scenes, SCENES_PER_TASK)]
    parts = list(parallel_map(partial(examples, seed), tasks, description="Simulating", jobs=None))
    windows, ages = (torch.from_numpy(np.concatenate(arrays)) for arrays in zip(*parts, strict=True))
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
