"""Running a monitor, and the peers that it talks to. Everything listens on loopback only."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from shaftline.monitor import Monitor, Vessel
from shaftline.monitor.alarms import Alarm
from shaftline.monitor.sources.played import Given
from shaftline.recording import Recording

LOOPBACK = "127.0.0.1"
PATIENCE_S = 120
NEVER_S = 1000  # a stall_s that no loaded machine reaches


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def lacking(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or lacking(f"the program {name}")


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


@dataclass
class InBlocks:
    recording: Recording
    size: int

    @property
    def header(self):
        return self.recording.header

    def blocks(self):
        return self.recording.blocks(self.size)


def vessel_of(source, **tables):
    """One drive called `port` on one source, unless the tables say otherwise."""
    source = source if isinstance(source, dict) else Given(given=source, stall_s=NEVER_S)
    assets = {} if {"thrusters", "shared"} & set(tables) else {"drives": {"port": {"source": "in"}}}
    return Vessel.checked({"sources": {"in": source}, "dashboard": {"enabled": False}, **assets, **tables})


def changes_of(monitor):
    return monitor.board.changes(after=0)


def story(changes):
    return [(change["alarm"], change["state"]) for change in changes]


def state_of(monitor, asset="port"):
    return monitor.assets[asset].status()["state"]


def played(vessel):
    """The changes of a run to its end."""
    with Monitor(vessel, fast=True) as monitor:
        before = monitor.board.announced
        monitor.run()
        return monitor.board.changes(after=before)


@contextmanager
def running(vessel, *, fast=True, outputs=lambda monitor: []):
    """A monitor that stays up after its sources have ended."""
    with Monitor(vessel, fast=fast) as monitor:
        monitor.outputs += outputs(monitor)
        monitor.ended = threading.Event()
        thread = threading.Thread(target=lambda: monitor.run(on_end=lambda: monitor.ended.set() or True))
        thread.start()
        try:
            yield monitor
        finally:
            monitor.stop()
            thread.join()


def alarm(condition, asset="port", at_s=1.0, **more):
    return Alarm(**{"kind": "fault", "reason": "Test.", **more}, asset=asset, alarm=condition, onset_s=at_s, at_s=at_s)


@contextmanager
def command(*arguments, start=("-m", "shaftline"), **options):
    line = [sys.executable, *start, *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        watchdog = threading.Timer(PATIENCE_S, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def raw(samples, dtype="<f4"):
    return np.ascontiguousarray(samples.T).astype(dtype).tobytes()


@contextmanager
def sample_server(port=0):
    with socket.create_server((LOOPBACK, port)) as server:
        server.settimeout(PATIENCE_S)
        yield server


def tcp_source(port, **more):
    channels = ["ia", "ib", "ic", "ix", "iy", "iz"]
    settings = {"kind": "tcp", "host": LOOPBACK, "port": port, "format": "float32", "rate_hz": 5000}
    return {**settings, "channels": channels, "stall_s": NEVER_S, **more}


class Broker:
    """A mosquitto of the test's own."""

    def __init__(self, folder, *lines):
        self.port, self._process = free_port(), None
        self._settings = folder / "mosquitto.conf"
        own_user = ["user root"] if os.geteuid() == 0 else []
        kept = ["persistence true", f"persistence_location {folder}/", "set_tcp_nodelay true"]
        listener = [f"listener {self.port} {LOOPBACK}", *(lines or ["allow_anonymous true"])]
        self._settings.write_text("\n".join([*own_user, *kept, *listener, ""]))

    def __enter__(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._settings], stderr=subprocess.DEVNULL)
        wait_for(self._answers)
        return self

    def __exit__(self, *error):
        self._process.terminate()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


class Subscriber:
    """With a `name` its session lasts, so the broker keeps its messages while it is away."""

    def __init__(self, broker, *, name="", prepare=lambda client: None):
        self.messages, subscribed = [], threading.Event()
        self._client = client = Client(CallbackAPIVersion.VERSION2, name, clean_session=not name)
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        prepare(client)
        client.connect(LOOPBACK, broker.port)
        client.subscribe("shaftline/#", qos=1)
        client.loop_start()
        assert subscribed.wait(PATIENCE_S)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._client.disconnect()
        self._client.loop_stop()
        self._client.on_message = None
        del self._client

    def texts(self, ending):
        return [message.payload.decode() for message in self.messages if message.topic.endswith(ending)]

    def objects(self, ending):
        return [json.loads(text) for text in self.texts(ending)]
