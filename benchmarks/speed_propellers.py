"""The speed table's rows for simulating a thruster, and for training, testing and using a model.

MiniRocket is timed on the measured drone flights, whose rows are left out where ../shared/data is absent. It is given
the windows in memory, already cut, and is compiled beforehand.
"""

import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
from timing import SEED, Row, call, command

import shaftline
from shaftline.datasets import read_dataset
from shaftline.files import write
from shaftline.simulation.thruster import Propeller, ThrusterRun
from shaftline.training.evaluation import measured
from shaftline.training.methods import method_named

DRONE = Path(__file__).resolve().parents[2] / "shared" / "data" / "drone-propeller"


def fouled(duration_s):
    return ThrusterRun(Propeller("fouled", serial=SEED), duration_s=duration_s, seed=SEED)


def thruster():
    for duration_s in (10, 100):
        line = f"simulate thruster --out run.wav --condition fouled --duration {duration_s} --seed {SEED}"
        yield Row(f"`simulate thruster`, {duration_s} s", command(line), call(fouled(duration_s).record))
    for propellers, duration_s in ((2, 3), (10, 15)):
        size = f"{32 * propellers} runs of {duration_s} s"
        line = f"simulate dataset thruster --out runs --propellers {propellers} --duration {duration_s} --seed {SEED}"
        yield Row(f"`simulate dataset`, {size}", command(line, partial(shutil.rmtree, "runs", ignore_errors=True)))
        for task, options in (("train", "--out model.onnx"), ("evaluate", "")):
            seconds = call(partial(getattr(shaftline, task), "runs"))
            yield Row(f"`{task}`, {size}", command(f"{task} runs {options}"), seconds)
    model = shaftline.load_model("model.onnx")
    for duration_s in (10, 100):
        write(recording := fouled(duration_s).record(), "run.wav")
        seconds = call(partial(shaftline.diagnose, recording, model))
        yield Row(f"`diagnose --model`, {duration_s} s", command("diagnose run.wav --model model.onnx"), seconds)


def drone():
    from aeon.classification.convolution_based import MiniRocketClassifier

    table = measured(read_dataset(DRONE), method_named(None))
    windows = table.running_samples()
    labels = np.array([example.label for example in table.dataset.examples])[table.example[table.running]]
    peer = MiniRocketClassifier(random_state=0)
    peer.fit(windows[::200], labels[::200]).predict(windows[:2])
    peer_s = call(partial(peer.fit, windows, labels))
    whole = command(f"train {shlex.quote(str(DRONE))} --out drone.onnx --jobs 1")
    yield Row(
        "`train`, 40 measured drone flights (35 minutes)",
        whole,
        call(partial(shaftline.train, DRONE, validate=False)),
        ("MiniRocket", peer_s),
        f"The call fits once, as the peer does. The command also starts up and validates: {peer_s / whole[0]:.1f}x",
    )

    path = min(DRONE.glob("*.flac"))
    flight, model = shaftline.read(path), shaftline.load_model("drone.onnx")
    count = int(flight.duration_s)
    yield Row(
        f"`diagnose --model`, a measured drone flight of {count} s",
        command(f"diagnose {shlex.quote(str(path))} --model drone.onnx"),
        call(partial(shaftline.diagnose, flight, model)),
        ("MiniRocket", call(partial(peer.predict, windows[:count]))),
        "With the gate, the verdict and its evidence",
    )


def rows():
    yield from thruster()
    if DRONE.is_dir():
        yield from drone()
