"""The healthy-only method: how it ranks damage on measured sets, and how often it is wrong under real sea noise.

python benchmarks/propeller_healthy.py ../shared/data
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.covariance import LedoitWolf

import shaftline
from shaftline.datasets import DataSet, read_dataset
from shaftline.signals.noise import add_noise
from shaftline.signals.resampling import resample
from shaftline.simulation.thruster import thruster_runs
from shaftline.training.evaluation import measured, predict
from shaftline.training.fitting import fit_model
from shaftline.training.methods import method_named
from shaftline.training.metrics import auroc
from shaftline.training.splits import split

SEEDS = range(5)
OWNERS = range(55, 70)  # seeds; with five, the counts depend on whose propellers happen to be alike
UNSEEN_PWM_US = (1325, 1375, 1425, 1575, 1625, 1675)


def ranking(folder):
    """Window AUROC with recordings held out: each fold's model by itself, and the scores of all folds pooled."""
    method = method_named("healthy-only")
    table = measured(read_dataset(folder), method)
    examples, bands = table.dataset.examples, table.survey[np.arange(len(table.survey))]["bands0"]
    damaged = np.array([example.label != "healthy" for example in examples])
    results = {"shaftline": [], "Mahalanobis on the log spectrum": []}
    verdicts = Counter()
    for seed in SEEDS:
        ours, plain = [], []
        for fold in split(examples, table.recording, None, learnt=["healthy"], seed=seed).folds:
            model = fit_model(table, fold.train, method, seed=seed)
            made = [predict(model, table, k, model.card.labels) for k in fold.test]
            verdicts.update((p.truth, p.verdict) for p in made)
            ours.append(
                [
                    np.concatenate([p.scores for p in made]),
                    np.concatenate([[p.truth > 0] * len(p.scores) for p in made]),
                ]
            )
            train, test = map(table.rows_of, fold)
            gaussian = LedoitWolf().fit(bands[train[~damaged[table.example[train]]]])
            plain.append([gaussian.mahalanobis(bands[test]), damaged[table.example[test]]])
        for scores, folds in zip(results.values(), (ours, plain), strict=True):
            pooled = auroc(*map(np.concatenate, zip(*folds, strict=True)))
            scores.append((np.mean([auroc(*fold) for fold in folds]), pooled))
    print(f"{folder.name}, measured")
    for name, scores in results.items():
        print("  {}: AUROC {:.3f} a model, {:.3f} pooled".format(name, *np.mean(scores, axis=0)))
    print(f"  {tallied(verdicts)}", flush=True)


def flight_in_noise(folder, clips):
    dataset = read_dataset(folder)
    held_out, *others = [example for example in dataset.examples if example.label == "healthy"]
    model = shaftline.train(DataSet(others), healthy_only=True, validate=False)
    flight = shaftline.read(*held_out.origins.values())
    seas = [resample(clip.samples[0], round(clip.duration_s * flight.rate_hz)) for clip in map(shaftline.read, clips)]
    for snr_db in (20, 10, 0, -20):
        mixed = (add_noise(flight.samples[0], sea, snr_db=snr_db, rng=np.random.default_rng(0)) for sea in seas)
        statuses = Counter(
            str(shaftline.diagnose(shaftline.Recording(x, rate_hz=flight.rate_hz), model).status) for x in mixed
        )
        print(f"a healthy flight under {len(clips)} clips at {snr_db} dB: {dict(statuses)}", flush=True)


def thruster_at_sea(clips):
    """Each owner has three healthy propellers recorded in a pool. The runs at sea are of other propellers."""
    verdicts = {}
    for seed in OWNERS:
        pool = DataSet.from_runs(thruster_runs(seed=seed, conditions=["healthy"], duration_s=10))
        models = {
            sensors: shaftline.train(pool, healthy_only=True, validate=False, channels=sensors)
            for sensors in ("current,sound", "sound")
        }
        for snr_db in (20, 10, 0):
            options = {"seed": 10 * seed + snr_db // 10, "pwm_us": UNSEEN_PWM_US, "noise": clips, "snr_db": snr_db}
            runs = thruster_runs(conditions=["healthy"], propellers=4, **options)
            runs += thruster_runs(conditions=["half-broken", "fully-broken", "fouled"], propellers=2, **options)
            for run in runs:
                recording = run.record()
                for sensors, model in models.items():
                    verdict = {"healthy": 0, "fault": 1}.get(shaftline.diagnose(recording, model).status, -1)
                    verdicts.setdefault((sensors, snr_db), Counter())[int(run.row["label"] != "healthy"), verdict] += 1
    for (sensors, snr_db), counts in sorted(verdicts.items()):
        print(f"thruster, simulated, {sensors}, {snr_db} dB: {tallied(counts)}")


def tallied(counts):
    """`counts` is keyed by (damaged, verdict), where a verdict is 0 healthy, 1 fault or -1 undetermined."""
    return "; ".join(
        f"{counts[truth, 1]} of {sum(counts[truth, v] for v in (-1, 0, 1))} {name} called fault, "
        f"{counts[truth, -1]} undetermined"
        for truth, name in enumerate(("healthy", "damaged"))
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sea = sorted((data / "sea-noise").glob("*.flac"))
    ranking(data / "drone-propeller")
    ranking(data / "fan-blade")
    flight_in_noise(data / "drone-propeller", sea)
    thruster_at_sea(sea)
