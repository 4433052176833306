"""The papers' networks beside the same layers in plain PyTorch, on one thread each. speed.py takes `rows`.

python benchmarks/speed_networks.py

Run by itself, it gives the time and peak memory of both `reproduce` commands at their default size.
"""

import copy
import shutil
import tempfile
from contextlib import chdir
from functools import partial

import numpy as np
import torch
from timing import HEADING, SEED, Row, call, command, duration
from torch import nn

import shaftline
from shaftline.datasets import DataSet
from shaftline.models.features import extract
from shaftline.models.magnitudes import scaled_magnitudes
from shaftline.simulation.thruster import RATE_HZ, thruster_runs
from shaftline.training.nets.learning import Trainer, hardware
from shaftline.training.nets.recipe import Material, Recipe
from shaftline.training.nets.spectrum_cnn import SpectrumCNN

BATCH, BINS = 32, RATE_HZ // 2
METHOD = "cnn-merged:epochs=1"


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


def seconds_of(recording):
    """(windows, channels, time)."""
    return np.ascontiguousarray(recording.samples.reshape(2, -1, RATE_HZ).swapaxes(0, 1), np.float32)


def epoch(windows):
    spectra, places = scaled_magnitudes(windows, BINS), np.arange(len(windows))
    label, network = places % 4, SpectrumCNN(2, 4, merged=True)
    plain = Plain(network)
    optimiser = torch.optim.Adam(plain.parameters())

    def plain_epoch():
        for batch in torch.randperm(len(places)).split(BATCH):
            loss = nn.functional.cross_entropy(plain(torch.from_numpy(spectra)[batch]), torch.from_numpy(label)[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    recipe = Recipe(batch=BATCH, learning_rate=1e-3, most_steps=10**9, round_steps=len(places) // BATCH)
    trainer = Trainer(network, Material(spectra, label, 4, places, places), recipe)
    trainer.train_round()  # the first of either sets up its kernels
    plain_epoch()
    return Row(
        f"An epoch of the merged CNN, {len(places)} windows",
        call_s=call(trainer.train_round),
        peer=("plain PyTorch", call(plain_epoch)),
        note="On {device}, in {precision}".format(**hardware()),
    )


def prediction(model, recording):
    plain, windows = Plain(SpectrumCNN(2, 4, merged=True)).eval(), torch.from_numpy(seconds_of(recording))

    @torch.inference_mode()
    def eager(at_once):
        for batch in windows.split(at_once):
            spectra = torch.fft.rfft(batch).abs()[..., 1:]
            spectra = spectra - spectra.amin(dim=2, keepdim=True)
            plain(spectra / spectra.amax(dim=2, keepdim=True))

    def exported(at_once):
        for batch in windows.split(at_once):
            model.run(extract(model.card.features, batch.numpy().swapaxes(0, 1), model.card.inputs))

    ours_s, peer_s = (min(call(partial(predict, at_once)) for at_once in (8, 100)) for predict in (exported, eager))
    whole_s = call(lambda: shaftline.diagnose(recording, model))
    return Row(
        f"The merged CNN's FFT and prediction, {len(windows)} s",
        call_s=ours_s,
        peer=("eager PyTorch", peer_s),
        note=f"`diagnose`, which adds the gate and the verdict: {duration(whole_s)}, {peer_s / whole_s:.1f} times",
    )


def training(duration_s):
    folder = f"runs{duration_s}"
    command(f"simulate dataset thruster --out {folder} --propellers 1 --duration {duration_s} --seed {SEED}")
    return Row(
        f"`train --method {METHOD} --no-validate`, {32 * duration_s} s",
        command(f"train {folder} --method {METHOD} --no-validate --out model.onnx"),
        call(lambda: shaftline.train(folder, method=METHOD, validate=False)),
    )


def reproduction(arguments):
    line = f"reproduce {arguments} --out paper --seed {SEED}"
    return Row(f"`reproduce {arguments}`", command(line, partial(shutil.rmtree, "paper", ignore_errors=True)))


def rows():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    runs = thruster_runs(propellers=1, duration_s=10, seed=SEED)
    yield epoch(np.concatenate([seconds_of(run.record()) for run in runs]))
    model = shaftline.train(DataSet.from_runs(runs), method=METHOD, validate=False)
    for duration_s in (1, 10, 100):
        yield prediction(model, thruster_runs(propellers=1, duration_s=duration_s, seed=SEED)[0].record())
    torch.set_num_threads(threads)
    yield from map(training, (4, 40))
    yield reproduction("propeller --windows 10 --no-harder --option epochs=1")
    yield reproduction("inverter --windows 10 --no-harder --option iterations=50")


if __name__ == "__main__":
    print(HEADING)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for paper in ("propeller", "inverter"):
            print(reproduction(paper), flush=True)
