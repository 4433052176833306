"""The monitor's rows of the speed table. Linux only; it starts a mosquitto.

The live rows send eight thrusters and two six-phase drives over TCP in real time, with MQTT, MAVLink, the history and
one open dashboard. Each alarm is timed from the moment of its deciding sample to its arrival at a subscriber.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import timing
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from timing import SEED, Row

import shaftline
from shaftline import files
from shaftline.datasets import DataSet
from shaftline.monitor import Monitor
from shaftline.monitor.ready_made import replay_vessel
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.simulation.thruster import RATE_HZ, Propeller, ThrusterRun, thruster_runs
from shaftline.switches import SWITCHES

HOST = "127.0.0.1"
PACKET_S = 0.02
DRIVE_RATE_HZ = 20_000
SOUND_S, FAULTY_S = 20, 60
MODEL = "thruster.onnx"


def rows():
    train_model()
    for duration_s in (1, 100):
        drive = preset(open_at_s={"B-": 0.9 * duration_s}, sensors={"rate_hz": DRIVE_RATE_HZ})
        files.write(simulate_drive(drive, duration_s=duration_s, seed=SEED), "drive.npz")
        yield replay_row(f"{duration_s} s of 6 x 20 kHz", "drive.npz")
    for duration_s in (10, 300):
        files.write(breaking_thruster(SEED, duration_s), "thruster.npz")
        yield replay_row(f"{duration_s} s of a thruster", "thruster.npz", MODEL)

    drives = [simulate_drive(preset(), duration_s=SOUND_S, seed=SEED + k).samples for k in range(2)]
    thrusters = [ThrusterRun(Propeller(serial=SEED + k), duration_s=SOUND_S, seed=SEED + k) for k in range(8)]
    note, _ = live("sound", drives, [run.record().samples for run in thrusters], SOUND_S)
    yield Row("`monitor`, live: 8 thrusters and 2 six-phase drives, all sound", note=note)

    drives = [failing_drive(SEED + 100 * k) for k in range(2)]
    thrusters = [np.roll(breaking_thruster(SEED + k, 20).samples, RATE_HZ * k, axis=1) for k in range(8)]
    note, delays_ms = live("faulty", drives, thrusters, FAULTY_S)
    yield Row("The same, each drive losing another switch every 1.2 s", note=note)
    median, p99 = np.percentile(delays_ms, [50, 99])
    note = f"median {median:.0f} ms, 99th percentile {p99:.0f} ms, of {len(delays_ms)} changes"
    yield Row("From the deciding sample to an MQTT subscriber, in that run", note=note)


def replay_row(what, path, model=None):
    def call():
        with Monitor(replay_vessel([path], model).with_dashboard(enabled=False), fast=True) as monitor:
            monitor.run()

    command = timing.command(f"monitor --fast --replay {path}" + (f" --model {model}" if model else ""))
    peer = "`shaftline.diagnose`", timing.call(lambda: shaftline.diagnose(path, model))
    return Row(f"`monitor --replay --fast`, {what}", command, timing.call(call), peer)


def train_model():
    runs = thruster_runs(propellers=2, pwm_us=(1400, 1600, 1700), duration_s=4, seed=SEED)
    shaftline.train(DataSet.from_runs(runs), MODEL, validate=False)


def breaking_thruster(seed, duration_s):
    return ThrusterRun(
        Propeller("fully-broken", seed), duration_s=duration_s, onset_s=duration_s - 8, seed=seed
    ).record()


def failing_drive(seed):
    """Every 1.2 s another switch opens, for 0.5 s. Sound runs are spliced in where a real one would be mended."""
    rng = np.random.default_rng(seed)
    drives = [preset(open_at_s={switch: 0.7 + rng.uniform(0, PACKET_S)}) for switch in SWITCHES]
    return np.hstack([simulate_drive(drive, duration_s=1.2, seed=seed + k).samples for k, drive in enumerate(drives)])


def live(name, drives, thrusters, seconds):
    """The load and the memory in words, and each alarm's delay in milliseconds. Signals repeat as needed."""
    signals = {f"d{k}": (samples, DRIVE_RATE_HZ) for k, samples in enumerate(drives)}
    signals |= {f"t{k}": (samples, RATE_HZ) for k, samples in enumerate(thrusters)}
    with ExitStack() as stack:
        station = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        station.bind((HOST, 0))
        lines = [f'mavlink.endpoint = "udpout:{HOST}:{station.getsockname()[1]}"']
        servers = {asset: stack.enter_context(socket.create_server((HOST, 0))) for asset in signals}
        for asset, (samples, rate_hz) in signals.items():
            drive = len(samples) == 6
            lines += [
                f'sources.{asset} = {{kind = "tcp", host = "{HOST}", port = {servers[asset].getsockname()[1]}, '
                f'format = "float32", rate_hz = {rate_hz}, channels = {6 if drive else ["current", "sound"]}}}',
                f'drives.{asset}.source = "{asset}"'
                if drive
                else f'thrusters.{asset} = {{source = "{asset}", model = "{MODEL}"}}',
            ]
        streams = [(np.ascontiguousarray(one.T, "<f4"), round(PACKET_S * rate_hz)) for one, rate_hz in signals.values()]
        monitor, arrivals = watched(stack, name, lines)
        links = [stack.enter_context(server.accept()[0]) for server in servers.values()]
        for link in links:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        start, used_s = time.monotonic(), processor_s(monitor)
        for number in range(round(seconds / PACKET_S)):
            time.sleep(max(start + (number + 1) * PACKET_S - time.monotonic(), 0))
            for link, (frames, size) in zip(links, streams, strict=True):
                link.sendall(frames[(first := number * size % len(frames)) : first + size])
        share = (processor_s(monitor) - used_s) / seconds
        note = f"{100 * share:.0f} % of a core, {resident_mb(monitor, 'VmHWM'):.0f} MB"
        time.sleep(0.5)
        if troubles := [change for _, change in arrivals if change["kind"] == "source"]:
            raise RuntimeError(f"the monitor did not keep up: {troubles[0]}")
        return note, [1000 * (at - start - change["at_s"]) for at, change in arrivals]


def watched(stack, name, lines, *options):
    """Start a monitor with these settings, a broker and a browser. The list gains each change, after when it came."""
    (broker, arrivals), dashboard = subscribed(stack), free_port()
    outputs = [f'mqtt = {{host = "{HOST}", port = {broker}}}', f"dashboard.port = {dashboard}"]
    Path(f"{name}.toml").write_text("\n".join([*outputs, *lines]))
    monitor = started(stack, [sys.executable, "-m", "shaftline", "monitor", f"{name}.toml", *options])
    threading.Thread(target=browse, args=[dashboard, monitor], daemon=True).start()
    return monitor, arrivals


def subscribed(stack):
    port, arrivals = free_port(), []
    Path("broker.conf").write_text(f"listener {port} {HOST}\nallow_anonymous true\nset_tcp_nodelay true\n")
    started(stack, [shutil.which("mosquitto") or "/usr/sbin/mosquitto", "-c", "broker.conf"])
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda *_: client.subscribe("shaftline/+/alarms")
    client.on_message = lambda _c, _d, message: arrivals.append((time.monotonic(), json.loads(message.payload)))
    client.connect_async(HOST, port)
    client.loop_start()
    stack.callback(client.loop_stop)
    while not client.is_connected():
        time.sleep(0.1)
    return port, arrivals


def browse(port, monitor):
    """Ask what the dashboard's page asks, as often."""
    while monitor.returncode is None:
        with closing(HTTPConnection(HOST, port)) as link, suppress(ConnectionError):  # while it starts or stops
            while True:
                time.sleep(0.5)
                for path in ("/api/state", "/api/assets/d0"):
                    link.request("GET", path)
                    json.loads(link.getresponse().read())


def started(stack, command):
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
    stack.callback(process.terminate)
    return process


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def resident_mb(process, field="VmRSS"):
    [line] = [line for line in Path(f"/proc/{process.pid}/status").read_text().splitlines() if line.startswith(field)]
    return int(line.split()[1]) / 1024


def processor_s(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
