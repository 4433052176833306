"""The inverter paper's five networks. Each baseline is the Res-BiLSTM with a part taken away, and no smaller."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from shaftline.training.nets.res_bilstm import DROPOUT, FILTERS, UNITS, Convolutions, ResBiLSTM, remembered

NOISE_SPAN_DB = 30.0


class Recurrent(nn.Module):
    """The paper's 200 hidden units, all one way or half each way."""

    def __init__(self, channels: int, outputs: int, *, bidirectional: bool) -> None:
        super().__init__()
        self.memory = nn.LSTM(channels, UNITS if bidirectional else 2 * UNITS, bidirectional=bidirectional)
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(4 * UNITS, outputs))

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(remembered(self.memory, windows))


class Convolutional(nn.Module):
    def __init__(self, channels: int, outputs: int) -> None:
        super().__init__()
        self.features = Convolutions(channels, FILTERS, shortcuts=False)
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(FILTERS[1], outputs))

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.features(windows).mean(dim=2))


class UnitPower(nn.Module):
    """One scale for a whole window. A scale for each band would blow up the noise in those that hold no signal."""

    def forward(self, windows: Tensor) -> Tensor:
        return windows / _power(windows).sqrt().clamp(min=1e-12)


NETWORKS: dict[str, Callable[[int, int], nn.Module]] = {
    "lstm": partial(Recurrent, bidirectional=False),
    "bilstm": partial(Recurrent, bidirectional=True),
    "wavelet-cnn": Convolutional,
    "cnn-bilstm": partial(ResBiLSTM, shortcuts=False),
    "res-bilstm": ResBiLSTM,
}


def sequence_net(name: str, channels: int, outputs: int) -> nn.Module:
    return nn.Sequential(UnitPower(), NETWORKS[name](channels, outputs))


def with_noise(windows: Tensor, *, lowest_snr_db: float, averaged: float) -> Tensor:
    """As if white noise had been added to the raw currents, at a ratio drawn for each window.

    An orthogonal transform leaves it white and as strong, and a mean of `averaged` coefficients divides its power.
    """
    snr_db = lowest_snr_db + NOISE_SPAN_DB * torch.rand_like(windows[:, :1, :1])
    return windows + torch.randn_like(windows) * (_power(windows) * 10 ** (-snr_db / 10) / averaged).sqrt()


def _power(windows: Tensor) -> Tensor:
    return windows.square().mean(dim=(1, 2), keepdim=True)
