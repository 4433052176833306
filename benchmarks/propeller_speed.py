"""CPU time of the default method on one core, beside MiniRocket on the same windows.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/propeller_speed.py ../shared/data [--peers]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from propeller_accuracy import running_windows

import shaftline
from shaftline.datasets import DataSet, read_dataset
from shaftline.diagnosis.propeller import ModelDetector
from shaftline.simulation.thruster import Propeller, ThrusterRun, thruster_runs
from shaftline.training.evaluation import measured
from shaftline.training.methods import method_named


def cpu_s(work):
    """This process and its children."""

    def spent():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, result = spent(), work()
    return spent() - before, result


def command_s(*arguments):
    command = [sys.executable, "-m", "shaftline", *map(str, arguments)]
    return min(cpu_s(lambda: subprocess.run(command, capture_output=True, check=False))[0] for _ in range(2))


def drone(folder, with_peers):
    shaftline.train(DataSet(read_dataset(folder).examples[::5]), validate=False)  # imports
    fit_s, model = cpu_s(lambda: shaftline.train(folder, validate=False))
    print(
        f"train, files read: {fit_s:.2f} s; with five-fold validation {cpu_s(lambda: shaftline.train(folder))[0]:.2f} s"
    )
    flights = [shaftline.read(path) for path in sorted(folder.glob("*.flac"))]
    judge_s, verdicts = cpu_s(lambda: [shaftline.diagnose(flight, model) for flight in flights])
    window_ms = 1000 * judge_s / sum(len(verdict.timeline) for verdict in verdicts)
    print(f"diagnose from memory: {window_ms:.3f} ms a window")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "rotor.onnx"
        print(f"the train command, start-up and validation included: {command_s('train', folder, '--out', out):.2f} s")
        print(
            f"the diagnose command on one flight: {command_s('diagnose', flights[0].header.name, '--model', out):.2f} s"
        )
    if with_peers:
        from aeon.classification.convolution_based import MiniRocketClassifier

        table = measured(read_dataset(folder), method_named(None))
        windows, example = running_windows(table)
        labels = np.array([e.label for e in table.dataset.examples])[example]
        MiniRocketClassifier().fit(windows[::200], labels[::200]).predict(windows[:2])  # compiling
        peer_s, peer = cpu_s(lambda: MiniRocketClassifier(random_state=0).fit(windows, labels))
        peer_ms = 1000 * cpu_s(lambda: peer.predict(windows[:200]))[0] / 200
        print(
            f"MiniRocket: fit {peer_s:.1f} s ({peer_s / fit_s:.0f}x), "
            f"{peer_ms:.1f} ms a window ({peer_ms / window_ms:.0f}x)"
        )


def thruster():
    ThrusterRun(Propeller(), duration_s=0.1).record()  # compiling
    simulate_s, long = cpu_s(ThrusterRun(Propeller("fouled"), duration_s=600).record)
    print(f"simulate thruster: {600 / simulate_s:.0f}x real time")
    for propellers in (1, 10):
        runs = thruster_runs(propellers=propellers, seed=40)
        dataset = DataSet.from_recordings([run.record() for run in runs], [run.row["label"] for run in runs])
        fit_s, model = cpu_s(lambda dataset=dataset: shaftline.train(dataset, validate=False))
        print(f"train on {len(runs)} runs of 5 s: {fit_s:.2f} s")
    print(f"diagnose ten minutes: {cpu_s(lambda: shaftline.diagnose(long, model))[0]:.2f} s")
    detector = ModelDetector(model, long.header)
    live_s, _ = cpu_s(lambda: [detector.feed(block) for block in long.blocks(256)])
    print(f"eight live thrusters in blocks of 20 ms: {8 * live_s / 600:.1%} of a core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", action="store_true", help="also time MiniRocket: about a minute")
    options = parser.parse_args()
    drone(options.data / "drone-propeller", options.peers)
    thruster()
