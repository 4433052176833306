"""Accuracy of the default method beside its peers, on the same windows and folds.

python benchmarks/propeller_accuracy.py ../shared/data [--peers] [--only drone-propeller ...]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import shaftline
from shaftline.datasets import DataSet, read_dataset
from shaftline.signals import spectra
from shaftline.simulation.thruster import thruster_runs
from shaftline.training.evaluation import cross_validate, measured
from shaftline.training.methods import method_named
from shaftline.training.splits import split

SEEDS = range(5)
MEASURED = {"drone-propeller": None, "fan-blade": "speed", "auv-telemetry": None}
UNSEEN_PWM_US = (1325, 1375, 1425, 1575, 1625, 1675)
QUANT_LIMIT = 1e7  # samples; beyond it QUANT's features take gigabytes and its forests very long


def log_spectrum(windows):
    edges = spectra.band_edges(windows.shape[-1] // 2, 0.02, 2)
    power = spectra.power_spectrum(windows - windows.mean(axis=-1, keepdims=True))
    return np.log(spectra.band_means(power, edges) + 1e-20).reshape(len(windows), -1)


def peers(windows):
    """Name, features and classifier. No transform uses labels, so each is made once for all folds."""
    from aeon.transformations.collection.convolution_based import MiniRocket
    from aeon.transformations.collection.interval_based import QUANTTransformer

    if windows.shape[-1] >= 1024:
        yield "LDA", log_spectrum(windows), partial(LinearDiscriminantAnalysis, solver="lsqr", shrinkage="auto")
    ridge = partial(make_pipeline, StandardScaler(with_mean=False), RidgeClassifierCV(alphas=np.logspace(-3, 3, 10)))
    yield "MiniRocket", MiniRocket(random_state=0).fit_transform(windows), ridge
    if windows.size <= QUANT_LIMIT:
        forest = partial(ExtraTreesClassifier, 200, max_features=0.1, criterion="entropy", random_state=0)
        yield "QUANT", QUANTTransformer().fit_transform(windows), forest


def peer_accuracies(windows, labels, splits):
    """`splits` holds lists of (train, test) masks."""
    for name, features, make in peers(windows):
        scores = [
            np.concatenate(
                [make().fit(features[a], labels[a]).predict(features[b]) == labels[b] for a, b in folds]
            ).mean()
            for folds in splits
        ]
        print(f"  {name}: {np.mean(scores):.3f}", flush=True)


def measured_set(folder, hold_out, with_peers):
    method = method_named(None)
    table = measured(read_dataset(folder), method)
    results = [cross_validate(table, method, hold_out=hold_out, seed=seed) for seed in SEEDS]
    print(f"{folder.name}, measured, {results[0].split}")
    report(results)
    if not with_peers:
        return
    examples = table.dataset.examples
    if table.surveyor.axes:
        windows, example = table.running_samples(), table.example[table.running]
    else:  # aeon takes a dive whole, cut to the length of the shortest
        dives = [shaftline.read(*e.origins.values()).samples for e in examples]
        windows = np.array([dive[:, : min(d.shape[1] for d in dives)] for dive in dives], np.float32)
        example = np.arange(len(dives))
    splits = [
        [
            (np.isin(example, fold.train), np.isin(example, fold.test))
            for fold in split(examples, table.recording, hold_out, learnt=table.dataset.labels, seed=seed).folds
        ]
        for seed in SEEDS[: 1 if hold_out else None]
    ]
    peer_accuracies(windows, np.array([e.label for e in examples])[example], splits)


def simulated_set(sea, with_peers):
    clips = sorted(sea.glob("*.flac"))
    noisy = [thruster_runs(seed=10 + seed, noise=clips[seed % 2 :: 2], snr_db=0) for seed in SEEDS]
    quiet = [thruster_runs(seed=10 + seed) for seed in SEEDS]
    tests = [
        thruster_runs(seed=20 + seed, pwm_us=UNSEEN_PWM_US, propellers=4, noise=clips[1 - seed % 2 :: 2], snr_db=0)
        for seed in SEEDS
    ]
    for place, lessons in (("in a quiet pool", quiet), ("under other sea noise", noisy)):
        print(f"thruster, simulated, trained {place}; unseen propellers and speeds, sea noise at 0 dB")
        models = [shaftline.train(DataSet.from_runs(runs), validate=False) for runs in lessons]
        report([shaftline.evaluate(DataSet.from_runs(runs), model) for runs, model in zip(tests, models, strict=True)])
    if with_peers:
        print("  peers, on the first of the five:")
        table = measured(DataSet.from_runs(noisy[0] + tests[0]), method_named(None))
        windows, example = table.running_samples(), table.example[table.running]
        labels = np.array([e.label for e in table.dataset.examples])[example]
        peer_accuracies(windows, labels, [[(example < len(noisy[0]), example >= len(noisy[0]))]])


def report(results):
    for unit in ("window", "recording"):
        scores = [getattr(result, f"{unit}_accuracy") for result in results]
        print(f"  shaftline, {unit}s: {np.mean(scores):.3f}  ({', '.join(f'{s:.3f}' for s in scores)})", flush=True)
    print(f"  calibration error: {np.mean([result.calibration_error for result in results]):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", action="store_true", help="also run LDA and aeon: about ten minutes")
    parser.add_argument("--only", nargs="+", default=[*MEASURED, "thruster"], choices=[*MEASURED, "thruster"])
    options = parser.parse_args()
    for name in options.only:
        if name == "thruster":
            simulated_set(options.data / "sea-noise", options.peers)
        else:
            measured_set(options.data / name, MEASURED[name], options.peers)
