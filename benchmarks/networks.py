"""The propeller paper's merged CNN, in training and in prediction, beside the same network in plain PyTorch.

python benchmarks/networks.py [--windows N] [--repeats N]

Times are of the CPU, on one thread, and the least of the repeats, in which the two take turns.
"""

import copy
import time

import numpy as np
import torch
import typer
from torch import nn

import shaftline
from shaftline.datasets import DataSet
from shaftline.models.magnitudes import scaled_magnitudes
from shaftline.models.runtime import Graph
from shaftline.models.windows import Windows
from shaftline.papers.contenders import RUN_AT_ONCE
from shaftline.simulation.thruster import RATE_HZ, thruster_runs
from shaftline.training.nets.learning import Trainer, exported, hardware
from shaftline.training.nets.recipe import History, Material, Recipe
from shaftline.training.nets.spectrum_cnn import SpectrumCNN
from shaftline.training.nets.spectrum_methods import Merged

BATCH, BINS = 32, RATE_HZ // 2


class Plain(nn.Module):
    """The same layers in the same order, with the same weights, but 1-D and in single precision."""

    def __init__(self, network):
        super().__init__()
        self.branches = nn.ModuleList(nn.Sequential(*map(one_dimensional, branch)) for branch in network.branches)
        self.head = copy.deepcopy(nn.Sequential(network.normalise, network.head))

    def forward(self, spectra):
        pooled = [branch(spectra[:, k : k + 1]).mean(dim=2) for k, branch in enumerate(self.branches)]
        return self.head(torch.cat(pooled, dim=1))


def one_dimensional(layer):
    match layer:
        case nn.Conv2d():
            plain = nn.Conv1d(layer.in_channels, layer.out_channels, 3, padding=1)
        case nn.BatchNorm2d():
            plain = nn.BatchNorm1d(layer.num_features)
        case nn.MaxPool2d():
            plain = nn.MaxPool1d(3, 2, 1)
        case _:
            plain = layer
    plain.load_state_dict({name: x.squeeze(2) if x.ndim == 4 else x for name, x in layer.state_dict().items()})
    return plain


def race(title, repeats, **contenders):
    """The first is the one to beat."""
    seconds = dict.fromkeys(contenders, np.inf)
    for _ in range(repeats):
        for name, run in contenders.items():
            started = time.process_time()
            run()
            seconds[name] = min(seconds[name], time.process_time() - started)
    print(title)
    for name, spent in seconds.items():
        print(f"  {name:12} {1000 * spent:8.1f} ms  {next(iter(seconds.values())) / spent:.2f}x")


def training(spectra, repeats):
    label, rows = np.arange(len(spectra)) % 4, np.arange(len(spectra))
    network = SpectrumCNN(2, 4, merged=True)
    plain = Plain(network)
    optimiser = torch.optim.Adam(plain.parameters())

    def plain_epoch():
        for batch in torch.randperm(len(rows)).split(BATCH):
            loss = nn.functional.cross_entropy(plain(torch.from_numpy(spectra)[batch]), torch.from_numpy(label)[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    recipe = Recipe(batch=BATCH, learning_rate=1e-3, most_steps=10**9, round_steps=len(rows) // BATCH)
    trainer = Trainer(network, Material(spectra, label, 4, rows, rows), recipe)
    race(f"An epoch of {len(rows)} windows", repeats, plain=plain_epoch, shaftline=trainer.train_round)
    return network.cpu().eval()


def prediction(network, windows, repeats):
    """Each goes through the windows in the batches that suit it best."""
    plain = Plain(network).eval()
    learnt = exported(network, History(), 1.0, scaled_magnitudes(windows[:2], BINS))
    graph = Graph(learnt.graph.SerializeToString(), name="the export")

    @torch.inference_mode()
    def eager(at_once):
        logits = []
        for batch in torch.from_numpy(windows).split(at_once):
            spectra = torch.fft.rfft(batch).abs()[..., 1:]
            spectra = spectra - spectra.amin(dim=2, keepdim=True)
            logits.append(plain(spectra / spectra.amax(dim=2, keepdim=True)))
        return torch.cat(logits).numpy()

    def ours():
        batches = (windows[at : at + RUN_AT_ONCE] for at in range(0, len(windows), RUN_AT_ONCE))
        return np.concatenate([graph.run(features=scaled_magnitudes(batch, BINS))[0] for batch in batches])

    np.testing.assert_allclose(ours(), eager(100), rtol=1e-3, atol=1e-3)
    runs = thruster_runs(propellers=1, pwm_us=[1600], duration_s=4)
    model = shaftline.train(DataSet.from_runs(runs), method=Merged(epochs=1), validate=False)
    batches = [
        Windows(np.zeros(len(part)), list(part.swapaxes(0, 1)))
        for part in np.array_split(windows, len(windows) // 20 or 1)
    ]
    race(
        f"Predicting {len(windows)} windows, FFT included (model file: with the gate's measurements too)",
        repeats,
        **{"eager": lambda: eager(100), "eager by 8": lambda: eager(8), "shaftline": ours},
        **{"model file": lambda: [model.judge(batch) for batch in batches]},
    )


def main(windows: int = 640, repeats: int = 3):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(hardware())
    runs = thruster_runs(propellers=1, duration_s=windows // 32, seed=5)
    raw = np.concatenate([run.record().samples.reshape(2, -1, RATE_HZ).swapaxes(0, 1) for run in runs])
    network = training(scaled_magnitudes(raw, BINS), repeats)
    for count in (1, 100):
        prediction(network, np.ascontiguousarray(raw[:count]), 3 * repeats)


if __name__ == "__main__":
    typer.run(main)
