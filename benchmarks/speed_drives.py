"""The speed table's rows for start-up, the drive simulator, the switch locator and healing."""

from functools import partial
from itertools import combinations

import peer_simulators
from normalised_current import normalised_current_rule
from timing import SEED, Row, call, command, python

import shaftline
from shaftline.files import write
from shaftline.healing.loop import heal
from shaftline.recovery import recover
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.switches import SWITCHES

PERIOD_S = 1 / 40  # of the ship's drive


def rows():
    yield from starting()
    yield from simulating()
    yield from locating()


def starting():
    yield Row("`import shaftline`", python("-c", "import shaftline"))
    yield Row("`--help`", command("--help"))
    yield Row("`demo`", command("demo"))
    faults = combinations(SWITCHES, 2)  # advice is remembered, so each call asks for another
    yield Row("`recover`, two switches", command("recover --open A+,Y-"), call(lambda: recover(next(faults))))


def simulating():
    peers = {
        3: ("motulator", peer_simulators.motulator, 0.1),
        6: ("gym-electric-motor", peer_simulators.gym_electric_motor, 0.5),
    }
    for phases, (name, peer, peer_duration_s) in peers.items():
        peer(0.001)  # its imports
        cost = call(partial(peer, peer_duration_s)) / peer_duration_s
        for seconds in (1, 10):
            drive = preset(machine={"phases": phases}, open_at_s={"A+": seconds / 2})
            yield Row(
                f"`simulate drive`, {phases} phases, {seconds} s",
                command(f"simulate drive --out a.csv --phases {phases} --open A+ --duration {seconds} --seed {SEED}"),
                call(partial(simulate_drive, drive, duration_s=seconds, seed=SEED)),
                (name, cost * seconds),
            )
    for seconds in (1, 10):
        yield Row(
            f"`simulate drive --heal`, {seconds} s",
            command(f"simulate drive --out a.csv --open A+ --heal --duration {seconds} --seed {SEED}"),
            call(partial(heal, preset(open_at_s={"A+": seconds / 2}), duration_s=seconds, seed=SEED)),
        )


def locating():
    imports_s, _ = python("-c", "import numpy, pandas, onnxruntime")
    for rate_hz, seconds in ((20_000, 0.25), (200_000, 1), (200_000, 10)):
        drive = preset(sensors={"rate_hz": rate_hz}, open_at_s={SWITCHES[SEED % 12]: seconds / 2})
        recording = simulate_drive(drive, duration_s=seconds, seed=SEED)
        write(recording, "a.csv")
        size, call_s = f"6 x {rate_hz // 1000} kHz, {seconds} s", call(partial(shaftline.diagnose, recording))
        rule = ("normalised-current rule", call(partial(normalised_current_rule, recording.samples, rate_hz, PERIOD_S)))
        whole = command("diagnose a.csv")
        note = f"{whole[0] / imports_s:.2f} times the imports" if seconds < 1 else f"{seconds / call_s:.0f}x real time"
        yield Row(f"`diagnose`, {size}", whole, call_s, rule, note)
        if seconds != 1:
            yield Row(f"`diagnose --report`, {size}", command("diagnose a.csv --report a.html"))
