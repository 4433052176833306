"""The monitor's processor load, memory and delay, through the command. Linux only; it starts a mosquitto.

python benchmarks/monitor.py [--only load|day|replay] [--seconds S] [--hours H]

load: eight thrusters and two six-phase drives, each a TCP stream sent in real time, with MQTT, MAVLink, the history
and one open dashboard. Faults come and go, and each alarm is timed from the moment of its deciding sample.
day: resident memory over a day of replayed signal. replay: a long file, beside `diagnose`.
"""

import json
import os
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import typer
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

import shaftline
from shaftline import files
from shaftline.datasets import DataSet
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.simulation.thruster import Propeller, ThrusterRun, thruster_runs
from shaftline.switches import SWITCHES

HOST = "127.0.0.1"
PACKET_S = 0.02
COMMAND = [sys.executable, "-m", "shaftline"]


def train_model(folder: Path) -> None:
    runs = thruster_runs(propellers=2, pwm_us=(1400, 1600, 1700), duration_s=4, seed=1)
    shaftline.train(DataSet.from_runs(runs), folder / "thruster.onnx", validate=False)


def drive_samples(duration_s: float, seed: int, rate_hz: int = 20_000) -> np.ndarray:
    """Every 1.2 s another switch opens, for 0.5 s. Sound runs are spliced in where a real one would be mended."""
    rng, runs = np.random.default_rng(seed), []
    for number, switch in enumerate(SWITCHES[: int(np.ceil(duration_s / 1.2))]):
        drive = preset(open_at_s={switch: 0.7 + rng.uniform(0, 0.02)}, sensors={"rate_hz": rate_hz})
        runs.append(simulate_drive(drive, duration_s=1.2, seed=seed + number).samples)
    return np.hstack(runs)


def thruster_samples(seed: int) -> np.ndarray:
    return ThrusterRun(Propeller("fully-broken", seed), duration_s=20, onset_s=12, seed=seed).record().samples


def resident_mb(pid: int, field: str = "VmRSS") -> float:
    [line] = [line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith(field)]
    return int(line.split()[1]) * 1024 / 1e6


def processor_s(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def started(stack: ExitStack, command: list, **options) -> subprocess.Popen:
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, **options))
    stack.callback(process.terminate)
    return process


def subscribed(stack: ExitStack, folder: Path) -> tuple[int, list]:
    """A broker's port, and a list that gains the time of arrival and the content of each alarm."""
    port, arrivals = free_port(), []
    (folder / "broker.conf").write_text(f"listener {port} {HOST}\nallow_anonymous true\nset_tcp_nodelay true\n")
    started(stack, [shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", folder / "broker.conf"])
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("shaftline/+/alarms")
    client.on_message = lambda _c, _d, message: arrivals.append((time.monotonic(), json.loads(message.payload)))
    client.connect_async(HOST, port)
    client.loop_start()
    stack.callback(client.loop_stop)
    while not client.is_connected():
        time.sleep(0.1)
    return port, arrivals


def get(port: int, path: str) -> str:
    with closing(HTTPConnection(HOST, port)) as link:
        link.request("GET", path)
        return link.getresponse().read().decode()


def browse(port: int, done: threading.Event) -> None:
    while not done.wait(0.5):
        get(port, "/api/state"), get(port, "/api/assets/d0")


def load(folder: Path, seconds: float) -> None:
    signals = {f"d{k}": (drive_samples(15, 100 * k), 20_000) for k in range(2)}
    signals |= {f"t{k}": (np.roll(thruster_samples(k), 12_800 * k, axis=1), 12_800) for k in range(8)}
    with ExitStack() as stack:
        (broker, arrivals), dashboard = subscribed(stack, folder), free_port()
        station = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        station.bind((HOST, 0))
        lines = [f'mqtt = {{host = "{HOST}", port = {broker}}}', f"dashboard.port = {dashboard}"]
        lines.append(f'mavlink.endpoint = "udpout:{HOST}:{station.getsockname()[1]}"')
        servers = {name: stack.enter_context(socket.create_server((HOST, 0))) for name in signals}
        for name, (samples, rate_hz) in signals.items():
            drive = len(samples) == 6
            lines += [
                f'sources.{name} = {{kind = "tcp", host = "{HOST}", port = {servers[name].getsockname()[1]}, '
                f'format = "float32", rate_hz = {rate_hz}, channels = {6 if drive else ["current", "sound"]}}}',
                f'drives.{name}.source = "{name}"'
                if drive
                else f'thrusters.{name} = {{source = "{name}", model = "thruster.onnx"}}',
            ]
        (folder / "ship.toml").write_text("\n".join(lines))
        monitor = started(stack, [*COMMAND, "monitor", folder / "ship.toml"], stdout=subprocess.DEVNULL)
        links = {name: stack.enter_context(server.accept()[0]) for name, server in servers.items()}
        frames = {name: np.ascontiguousarray(samples.T, "<f4") for name, (samples, _) in signals.items()}
        for link in links.values():
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        browser = threading.Thread(target=browse, args=[dashboard, done := threading.Event()])
        browser.start()

        start, used_s, late_s = time.monotonic(), processor_s(monitor.pid), []
        for number in range(round(seconds / PACKET_S)):
            time.sleep(max(start + (number + 1) * PACKET_S - time.monotonic(), 0))
            late_s.append(time.monotonic() - start - (number + 1) * PACKET_S)
            for name, link in links.items():
                size = round(PACKET_S * signals[name][1])
                link.sendall(frames[name][(first := number * size % len(frames[name])) : first + size])
        share, peak_mb = (processor_s(monitor.pid) - used_s) / seconds, resident_mb(monitor.pid, "VmHWM")
        done.set()
        browser.join()
        time.sleep(0.5)
        changes = list(arrivals)
    print(f"load: {share:.1%} of a core and at most {peak_mb:.0f} MB over {seconds:g} s")
    print(f"  alarms about sources: {sum(change['kind'] == 'source' for _, change in changes)}")
    print(f"  the sender's own lateness, 99th percentile: {1000 * np.percentile(late_s, 99):.1f} ms")
    for name, letters in (("drives", "d"), ("thrusters", "t"), ("all", "dt")):
        decided = [(at, c) for at, c in changes if c["asset"][0] in letters and c["kind"] != "source"]
        delays_ms = [1000 * (at - start - change["at_s"]) for at, change in decided]
        median, p99, most = np.percentile(delays_ms, [50, 99, 100])
        print(f"  {name}, {len(decided)} changes: median {median:.1f}, 99th percentile {p99:.1f}, most {most:.1f} ms")


def day(folder: Path, hours: float) -> None:
    """Each file is a minute or two, played again and again. Both have a fault that comes and goes."""
    sound = simulate_drive(preset(machine={"phases": 3}, sensors={"rate_hz": 2000}), duration_s=119)
    faulty = simulate_drive(preset(machine={"phases": 3}, sensors={"rate_hz": 2000}, open_at_s={"A+": 0.7}))
    drive = shaftline.Recording(np.hstack([sound.samples, faulty.samples]), rate_hz=2000, channels=sound.channels)
    files.write(drive, folder / "drive.npz")
    thruster = ThrusterRun(Propeller("fully-broken", 3), duration_s=120, onset_s=110, seed=3)
    files.write(thruster.record(), folder / "thruster.npz")
    with ExitStack() as stack:
        (broker, arrivals), dashboard = subscribed(stack, folder), free_port()
        (folder / "day.toml").write_text(
            f'mqtt = {{host = "{HOST}", port = {broker}}}\ndashboard.port = {dashboard}\nhistory.budget_mb = 32\n'
            'sources.d0 = {kind = "replay", file = "drive.npz", repeat = 0}\ndrives.d0.source = "d0"\n'
            'sources.t0 = {kind = "replay", file = "thruster.npz", repeat = 0}\n'
            'thrusters.t0 = {source = "t0", model = "thruster.onnx"}'
        )
        monitor = started(stack, [*COMMAND, "monitor", folder / "day.toml", "--fast"], stdout=subprocess.DEVNULL)
        while not arrivals:
            time.sleep(0.1)
        for mark in np.linspace(0, hours, 9)[1:]:
            while arrivals[-1][1]["at_s"] < 3600 * mark:
                get(dashboard, "/api/state"), get(dashboard, "/api/assets/d0"), get(dashboard, "/metrics")
                time.sleep(0.5)
            disk_mb = sum(path.stat().st_size for path in (folder / "day-history").iterdir()) / 1e6
            memory_mb = resident_mb(monitor.pid)
            print(f"day: {mark:4.1f} h, {memory_mb:.1f} MB resident, {len(arrivals)} changes, {disk_mb:.1f} MB on disk")
        print(f"  {processor_s(monitor.pid):.0f} s of processor time")


def replay(folder: Path) -> None:
    for duration_s in (1, 120):
        files.write(simulate_drive(preset(open_at_s={"B-": 0.9 * duration_s}), duration_s=duration_s), folder / "a.wav")
        for arguments in (["diagnose"], ["monitor", "--fast", "--replay"]):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            line = [*COMMAND, *arguments, folder / "a.wav", "--channels", "1,2,3,4,5,6"]
            assert "B-" in subprocess.run(line, capture_output=True, text=True, check=False).stdout
            used_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
            print(f"replay: {duration_s} s of 6 x 20 kHz, {arguments[0]}: {used_s:.2f} s of processor time")


def main(only: str = "", seconds: float = 300, hours: float = 24) -> None:
    with tempfile.TemporaryDirectory() as name:
        train_model(folder := Path(name))
        if only in ("", "load"):
            load(folder, seconds)
        if only in ("", "day"):
            day(folder, hours)
        if only in ("", "replay"):
            replay(folder)


if __name__ == "__main__":
    typer.run(main)
