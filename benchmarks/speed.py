"""Times each command and its Python call, small and ten times the usual size, beside its peers. Needs the peers extra.

python benchmarks/speed.py [--only WORD] [--all]

Inputs are made afresh from a random seed. Times are wall-clock and the least of a few runs, so leave the machine idle.
`--all` goes on to the speed scripts of reading, the propeller method, the networks and the monitor.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import pandas as pd
import peer_simulators
import typer
from normalised_current import normalised_current_rule

import shaftline
from shaftline.files import inspection, write
from shaftline.fleet import diagnose_all, recordings_in
from shaftline.healing.loop import heal
from shaftline.recovery import recover
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.simulation.thruster import Propeller, ThrusterRun
from shaftline.switches import SWITCHES

HERE = Path(__file__).resolve().parent
SEED = secrets.randbelow(1 << 20)
ENOUGH_S = 1.5  # of repeats

# A child inherits its parent's peak memory, so a small process in between does the measuring.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


def least(measure):
    results, started = [], time.perf_counter()
    while not results or (len(results) < 7 and time.perf_counter() - started < ENOUGH_S):
        results.append(measure())
    return min(results)


def call(function):
    def once():
        started = time.perf_counter()
        function()
        return time.perf_counter() - started

    return least(once)


def process(*arguments):
    """Seconds and peak megabytes."""

    def once():
        command = [sys.executable, "-S", "-c", MEASURE, sys.executable, *arguments]
        seconds, megabytes, code = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
        if code not in ("0", "3"):
            raise RuntimeError(f"{arguments} ended with status {code}")
        return float(seconds), float(megabytes)

    return least(once)


def row(title, command, function=None, peer=""):
    seconds, megabytes = process("-m", "shaftline", *command.split())
    in_python = f"{call(function):.3g} s" if function else ""
    print(f"| {title} | {seconds:.2f} s | {megabytes:.0f} MB | {in_python} | {peer} |", flush=True)


def start_up():
    imported, _ = process("-c", "import shaftline")
    row("`--help`", "--help", peer=f"`import shaftline` takes {imported:.2f} s")
    row("`demo`", "demo")
    row(
        "`recover`, three switches",
        "recover --open A+,B-,Y+",
        lambda: recover(secrets.SystemRandom().sample(SWITCHES, 3)),
    )


def simulating():
    peer_simulators.motulator(0.001), peer_simulators.gym_electric_motor(0.001)
    peers = {
        3: ("motulator", call(lambda: peer_simulators.motulator(0.1)) / 0.1),
        6: ("gym-electric-motor", call(lambda: peer_simulators.gym_electric_motor(0.5)) / 0.5),
    }
    for phases, seconds in ((3, 10), (6, 1), (6, 10)):
        drive, (name, cost) = preset(machine={"phases": phases}, open_at_s={"A+": seconds / 2}), peers[phases]
        row(
            f"`simulate drive`, {phases} phases, {seconds} s",
            f"simulate drive --out a.csv --phases {phases} --open A+ --duration {seconds} --seed {SEED}",
            lambda drive=drive, seconds=seconds: simulate_drive(drive, duration_s=seconds, seed=SEED),
            f"{name} {cost * seconds:.3g} s",
        )
    for seconds in (1, 10):
        drive = preset(open_at_s={"A+": seconds / 2})
        command = f"simulate drive --out a.csv --open A+ --heal --duration {seconds} --seed {SEED}"
        row(
            f"`simulate drive --heal`, {seconds} s",
            command,
            lambda d=drive, s=seconds: heal(d, duration_s=s, seed=SEED),
        )
    for seconds in (10, 100):
        run = ThrusterRun(Propeller("fouled", serial=SEED), pwm_us=1600, duration_s=seconds, seed=SEED)
        command = f"simulate thruster --out a.wav --condition fouled --duration {seconds} --seed {SEED}"
        row(f"`simulate thruster`, {seconds} s", command, run.record)


def locating():
    imports_s, _ = process("-c", "import numpy, pandas, onnxruntime")
    for rate_hz, seconds in ((20_000, 0.25), (200_000, 1), (200_000, 10)):
        drive = preset(sensors={"rate_hz": rate_hz}, open_at_s={SWITCHES[SEED % 12]: seconds / 2})
        recording, size = (
            simulate_drive(drive, duration_s=seconds, seed=SEED),
            f"6 x {rate_hz // 1000} kHz, {seconds} s",
        )
        write(recording, "a.csv")
        rule_s = call(lambda r=recording: normalised_current_rule(r.samples, r.rate_hz, 1 / 40))
        peer = f"the rule {rule_s:.3g} s" + (f"; importing NumPy, pandas and ONNX Runtime {imports_s:.2f} s") * (
            seconds < 1
        )
        row(f"`diagnose`, {size}", "diagnose a.csv", lambda r=recording: shaftline.diagnose(r), peer)
        if seconds != 1:
            pandas_s = call(lambda: pd.read_csv("a.csv"))
            row(
                f"`inspect`, {size}", "inspect a.csv", lambda: inspection.inspect(["a.csv"]), f"pandas {pandas_s:.3g} s"
            )
            row(f"`diagnose --report`, {size}", "diagnose a.csv --report a.html")
            row(f"`monitor --replay --fast`, {size}", "monitor --replay a.csv --fast")


def propellers():
    for count, seconds in ((2, 3), (4, 15)):
        folder, size = f"runs{count}", f"{32 * count * seconds} s in {32 * count} runs"
        command = f"simulate dataset thruster --out {folder} --propellers {count} --duration {seconds} --seed {SEED}"
        started = time.perf_counter()  # a second run would only resume
        subprocess.run([sys.executable, "-m", "shaftline", *command.split()], check=True, capture_output=True)
        print(f"| `simulate dataset`, {size} | {time.perf_counter() - started:.2f} s | | | |")
        row(f"`train`, {size}", f"train {folder} --out m.onnx", lambda folder=folder: shaftline.train(folder))
        row(f"`evaluate`, {size}", f"evaluate {folder}", lambda folder=folder: shaftline.evaluate(folder))
    model = shaftline.load_model("m.onnx")
    for seconds in (10, 100):
        recording = ThrusterRun(Propeller("fouled", serial=SEED), pwm_us=1600, duration_s=seconds, seed=SEED).record()
        write(recording, "a.npz")
        row(
            f"`diagnose --model`, {seconds} s",
            "diagnose a.npz --model m.onnx",
            lambda r=recording: shaftline.diagnose(r, model),
        )


def fleets():
    for number in range(48):
        faults = {SWITCHES[number // 4]: 0.1} if number % 4 == 0 else {}
        drive = preset(sensors={"rate_hz": 5000}, open_at_s=faults)
        write(simulate_drive(drive, duration_s=0.25, seed=SEED + number), f"{number}.csv")
    for count in (2000, 10_000):
        Path("fleet").mkdir()
        for number in range(count):
            os.link(f"{number % 48}.csv", f"fleet/{number}.csv")
        one_core_s = call(lambda: list(diagnose_all(recordings_in(["fleet"]))))
        row(
            f"`diagnose --summary`, {count:,} captures",
            "diagnose fleet --summary all.csv",
            peer=f"on one core {one_core_s:.3g} s",
        )
        shutil.rmtree("fleet")


def main(only: str = "", everything: bool = typer.Option(False, "--all")):
    print(f"seed {SEED}\n\n| Task | Command | Peak memory | Python call | Beside |\n|---|---|---|---|---|")
    for part in (start_up, simulating, locating, propellers, fleets):
        if only in part.__name__:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                part()
    data = str(HERE.parents[1] / "shared" / "data")
    for script, *arguments in [
        ["reading"],
        ["propeller_speed", data, "--peers"],
        ["networks"],
        ["monitor"],
    ] * everything:
        print(f"\n{script}.py", flush=True)
        subprocess.run([sys.executable, HERE / f"{script}.py", *arguments], check=True)


if __name__ == "__main__":
    typer.run(main)
