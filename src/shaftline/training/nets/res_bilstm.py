"""The inverter paper's Res-BiLSTM: two convolutions, two residual blocks, pooling, and a bidirectional LSTM."""

import torch
from torch import Tensor, nn

FILTERS, UNITS, DROPOUT = (128, 64), 100, 0.5


def convolution(inputs: int, outputs: int) -> nn.Sequential:
    """Kernel 3 along time, as a 2-D layer of height 1: in channels-last order the CPU runs those much faster."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, (1, 3), padding=(0, 1), bias=False), nn.BatchNorm2d(outputs))


class ResidualBlock(nn.Module):
    def __init__(self, filters: int, *, shortcut: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(convolution(filters, filters), nn.ReLU(), convolution(filters, filters))
        self.shortcut = shortcut

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.body(features) if self.shortcut else self.body(features))


class Convolutions(nn.Sequential):
    """Maps (batch, channels, time) to (batch, filters[1], time / 3)."""

    def __init__(self, channels: int, filters: tuple[int, int], *, shortcuts: bool) -> None:
        first, second = filters
        super().__init__(
            convolution(channels, first),
            nn.ReLU(),
            convolution(first, second),
            nn.ReLU(),
            ResidualBlock(second, shortcut=shortcuts),
            ResidualBlock(second, shortcut=shortcuts),
            nn.AvgPool2d((1, 3)),
        )

    def forward(self, windows: Tensor) -> Tensor:
        return super().forward(windows.unsqueeze(2).contiguous(memory_format=torch.channels_last)).squeeze(2)


def remembered(memory: nn.LSTM, sequences: Tensor) -> Tensor:
    """From (batch, channels, time), the LSTM's last state beside the mean of its states."""
    states, _ = memory(sequences.permute(2, 0, 1))
    return torch.cat([states[-1], states.mean(dim=0)], dim=1)


class ResBiLSTM(nn.Module):
    """Maps (batch, channels, time) to (batch, outputs). The defaults are the paper's sizes.

    Without `shortcuts` it is the paper's CNN-BiLSTM.
    """

    def __init__(
        self,
        channels: int,
        outputs: int,
        *,
        filters: tuple[int, int] = FILTERS,
        units: int = UNITS,
        dropout: float = DROPOUT,
        shortcuts: bool = True,
    ) -> None:
        super().__init__()
        self.features = Convolutions(channels, filters, shortcuts=shortcuts)
        self.memory = nn.LSTM(filters[1], units, bidirectional=True)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(4 * units, outputs))

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(remembered(self.memory, self.features(windows)))
