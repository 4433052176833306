"""The propeller paper's 1-D CNN, which takes (batch, channels, bins)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

FILTERS = (16, 16, 16, 16, 32, 32, 32, 64, 64, 64)  # ten halvings, so that the last block sees across 4,000 bins
FIRST_NORMALISED = 2  # in the two longest blocks, batch normalisation costs a fifth of an epoch and gains nothing
DROPOUT = 0.2


class Branch(nn.Sequential):
    """Blocks of kernel 3, ReLU and max pooling 3 with stride 2, and then global average pooling.

    They are 2-D layers of height 1: in channels-last order the CPU runs those much faster than 1-D ones.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        for block, (inputs, outputs) in enumerate(pairwise((channels, *FILTERS))):
            convolution = nn.Conv2d(inputs, outputs, (1, 3), padding=(0, 1))
            nn.init.kaiming_normal_(convolution.weight)
            nn.init.zeros_(convolution.bias)
            self.extend([convolution, nn.MaxPool2d((1, 3), (1, 2), (0, 1))])
            if block >= FIRST_NORMALISED:
                self.append(nn.BatchNorm2d(outputs))
            self.append(nn.ReLU(inplace=True))  # after the pooling it has half the work

    def forward(self, spectra: Tensor) -> Tensor:
        features = super().forward(spectra.unsqueeze(2).contiguous(memory_format=torch.channels_last))
        return features.float().mean(dim=(2, 3))


class SpectrumCNN(nn.Module):
    """Gives the logits, and the features that they come from. `merged` gives each channel a branch of its own."""

    def __init__(self, channels: int, outputs: int, *, merged: bool = False) -> None:
        super().__init__()
        self.branches = nn.ModuleList([Branch(1) for _ in range(channels)] if merged else [Branch(channels)])
        width = FILTERS[-1] * len(self.branches)
        self.normalise = nn.BatchNorm1d(width, eps=1e-3)
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(width, outputs))

    def forward(self, spectra: Tensor) -> tuple[Tensor, Tensor]:
        parts = spectra.split(1, dim=1) if len(self.branches) > 1 else [spectra]
        pooled = [branch(part) for branch, part in zip(self.branches, parts, strict=True)]
        embedding = self.normalise(torch.cat(pooled, dim=1))
        return self.head(embedding), embedding


class Vote(nn.Module):
    """Runs a one-channel network on each channel, and averages what it gives."""

    def __init__(self, network: nn.Module, channels: int) -> None:
        super().__init__()
        self.network, self.channels = network, channels

    def forward(self, spectra: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(spectra.flatten(0, 1).unsqueeze(1))
        return tuple(output.reshape(-1, self.channels, output.shape[1]).mean(dim=1) for output in outputs)
