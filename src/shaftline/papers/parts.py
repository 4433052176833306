"""The training, validation and test parts of an experiment, read a cell at a time to spare memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shaftline.papers.workspace import Cell, Workspace
from shaftline.recording import Channel, Floats


@dataclass(frozen=True)
class Part:
    """The windows at the places `span` in each cell, with white noise at `snr_db` if that is given."""

    cells: tuple[Cell, ...]
    span: range
    snr_db: float | None = None
    seed: int = 0

    def __len__(self) -> int:
        return len(self.cells) * len(self.span)

    def truth(self, labels: tuple[str, ...]) -> NDArray[np.intp]:
        return np.repeat([labels.index(cell.label) for cell in self.cells], len(self.span))

    def read(self, work: Workspace) -> Iterator[Floats]:
        """(windows, channels, time) for each cell."""
        random = np.random.default_rng(self.seed)
        for path in work.simulated(self.cells):
            windows = np.array(np.load(path, mmap_mode="r")[self.span])
            yield windows if self.snr_db is None else with_white_noise(windows, self.snr_db, random)


@dataclass(frozen=True)
class Course:
    """What every method learns from. Both parts have the same cells, and `validation` follows `train` in each."""

    labels: tuple[str, ...]
    channels: tuple[Channel, ...]
    rate_hz: float
    window_s: float
    train: Part
    validation: Part
    one_run_a_cell: bool  # or else every window is a run of its own
    seed: int

    @property
    def whole(self) -> Part:
        return Part(self.train.cells, range(self.train.span.start, self.validation.span.stop))

    def counts(self, test: Part) -> dict[str, int]:
        return {"train": len(self.train), "validation": len(self.validation), "test": len(test)}


def with_white_noise(windows: Floats, snr_db: float, random: np.random.Generator) -> Floats:
    """The ratio is to a window's mean power over all channels. Channel by channel, a dead phase would stay silent."""
    power = np.square(windows).mean(axis=(1, 2), keepdims=True)
    return windows + random.standard_normal(windows.shape, np.float32) * np.sqrt(power * 10 ** (-snr_db / 10))
