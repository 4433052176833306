"""Each kind of source, and each way in which one fails."""

import ctypes.util
import json
import os
import subprocess
import time
from contextlib import closing
from threading import Event
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from monitor.harness import (
    NEVER_S,
    InBlocks,
    changes_of,
    command,
    free_port,
    lacking,
    played,
    raw,
    running,
    sample_server,
    state_of,
    story,
    tcp_source,
    vessel_of,
    wait_for,
)

import shaftline
from shaftline import files
from shaftline.monitor import Monitor
from shaftline.monitor.assets.listener import Listener
from shaftline.monitor.feed import Delivery, Feed
from shaftline.monitor.intake import FILE_BACKLOG, Intake
from shaftline.monitor.sources.base import Session
from shaftline.monitor.sources.folder import Folder
from shaftline.monitor.sources.played import Given
from shaftline.monitor.sources.raw import StandardInput, TcpStream
from shaftline.recording import Block


def wait_for_story(monitor, *expected):
    wait_for(lambda: monitor.board.announced >= len(expected))
    assert story(changes_of(monitor))[: len(expected)] == list(expected)


@given(
    st.lists(st.integers(1, 300), min_size=1),
    st.sampled_from(["int16", "int32", "float32", "float64"]),
    st.sampled_from(["little", "big"]),
)
def test_raw_samples_come_out_the_same_however_the_bytes_are_cut(sizes, number_format, byte_order):
    samples = np.arange(-300, 300).reshape(3, -1)
    data = raw(samples, np.dtype(number_format).newbyteorder(byte_order))
    edges = [0, *(edge for edge in np.cumsum(sizes) if edge < len(data)), len(data)]
    pieces = iter([*(data[first:last] for first, last in zip(edges, edges[1:], strict=False)), b""])  # noqa: RUF007
    source = StandardInput(rate_hz=1000, channels=3, format=number_format, byte_order=byte_order, scale=(1, 2, -1))
    blocks = source._blocks(Session("in", Event()), lambda size: next(pieces))
    assert np.array_equal(np.hstack([block.samples for block in blocks]), samples * [[1], [2], [-1]])


@given(st.integers(1, 100_000), st.lists(st.sampled_from([0, 0.1, 0.256, 1 / 3, 1, 2.5]), min_size=1, max_size=3))
def test_a_block_is_long_only_if_every_window_ends_with_one(rate_hz, windows_s):
    size = Given(given=None).block_samples(Session("in", Event(), windows_s=windows_s), rate_hz)
    if size > np.ceil(0.02 * rate_hz):
        assert size <= 0.25 * rate_hz
        assert all(w and round(w * rate_hz, 6) % size == 0 for w in windows_s)


def test_a_played_thrusters_blocks_end_with_its_windows_however_the_file_is_read(breaking_thruster):
    session = Session("in", Event(), windows_s=[1])
    with mock.patch("time.sleep"):
        news = list(Feed(Given(given=InBlocks(breaking_thruster, 50_000)), session, fast=False).news())
    ends = [round(delivery.end_s * 12800) for delivery in news[:-1]]
    assert ends == sorted([*range(3200, 128_001, 3200), 50_000, 100_000])


def test_a_thrusters_alarm_waits_for_no_sample_after_the_deciding_one(breaking_thruster, thruster_model):
    [finding] = shaftline.diagnose(breaking_thruster, thruster_model).findings
    data = raw(breaking_thruster.samples[:, : round(finding.detected_s * 12800) + 1])
    with sample_server() as server:
        source = tcp_source(server.getsockname()[1], rate_hz=12800, channels=["current", "sound"])
        vessel = vessel_of(source, thrusters={"bow": {"source": "in", "model": thruster_model}})
        with running(vessel) as monitor, server.accept()[0] as link:
            for first in range(0, len(data), 7001):
                link.sendall(data[first : first + 7001])
            wait_for_story(monitor, ("fully-broken", "raised"))


def test_a_thruster_whose_samples_make_no_more_windows_does_not_stay_healthy(breaking_thruster, thruster_model):
    sound = breaking_thruster.samples[:, : 3 * 12800]
    with Monitor(vessel_of(breaking_thruster, thrusters={"bow": {"source": "in", "model": thruster_model}})) as monitor:
        states = []
        for at_s, samples in [(0, sound), *((3 + k, sound[:, :6400]) for k in range(30))]:
            end_s = at_s + samples.shape[1] / 12800
            monitor.assets["bow"].take(0, Delivery(breaking_thruster.header, Block(samples, at_s, True), end_s, end_s))
            states.append(state_of(monitor, "bow"))
    assert (states[0], states[-1]) == ("healthy", "undetermined")


def test_standard_input_gives_the_alarm_of_diagnose_and_its_closing_is_another(faulty_drive, tmp_path):
    (tmp_path / "ship.toml").write_text(
        'dashboard.enabled = false\ndrives.port.source = "in"\n[sources.in]\nkind = "stdin"\nformat = "float64"\n'
        'rate_hz = 5000\nchannels = "ia,ib,ic,ix,iy,iz"\nstall_s = 1000'
    )
    with command("monitor", tmp_path / "ship.toml", "--json", stdin=subprocess.PIPE) as process:
        output, errors = process.communicate(raw(faulty_drive.samples, "<f8"))
    changes = [json.loads(line) for line in output.splitlines()]
    assert story(changes) == [("A+", "raised"), ("source failed", "raised")]
    assert changes[0]["at_s"] == shaftline.diagnose(faulty_drive).findings[0].detected_s
    assert (process.returncode, b"standard input was closed" in errors) == (2, True)


def test_a_server_that_is_away_is_an_alarm_and_is_retried(sound_drive):
    port = free_port()
    with running(vessel_of(tcp_source(port))) as monitor:
        wait_for_story(monitor, ("source failed", "raised"))
        assert state_of(monitor) == "no signal"
        with sample_server(port) as server, server.accept()[0] as link:
            link.sendall(raw(sound_drive.samples))
            wait_for_story(monitor, ("source failed", "raised"), ("source failed", "cleared"))
            wait_for(lambda: state_of(monitor) == "healthy")


def test_a_stall_is_an_alarm_and_the_jump_after_it_is_no_fault(sound_drive):
    with sample_server() as server, running(vessel_of(tcp_source(server.getsockname()[1], stall_s=0.3))) as monitor:
        with server.accept()[0] as link:
            link.sendall(raw(sound_drive.samples[:, :5000]))
            wait_for_story(monitor, ("source stalled", "raised"))
            assert state_of(monitor) == "no signal"
        with server.accept()[0] as link:
            link.sendall(raw(sound_drive.samples[:, 5037:]))
            wait_for(lambda: ("source stalled", "cleared") in story(changes_of(monitor)))
        assert {change["kind"] for change in changes_of(monitor)} == {"source"}


@pytest.mark.parametrize("frozen", [0, 1], ids=["zeros", "last value"])
def test_a_source_that_falls_silent_is_an_alarm_and_no_fault(sound_drive, frozen):
    sound = sound_drive.samples
    samples = np.hstack([sound[:, :3033], frozen * np.repeat(sound[:, 3032:3033], 15000, axis=1), sound])
    changes = played(vessel_of(shaftline.Recording(samples, rate_hz=5000, channels=sound_drive.channels)))
    assert story(changes) == [("source silent", "raised"), ("source silent", "cleared")]


def test_a_drive_is_no_longer_healthy_once_one_set_falls_silent(sound_drive):
    samples = sound_drive.samples.copy()
    samples[3:, 10000:] = 0
    with (
        sample_server() as server,
        running(vessel_of(tcp_source(server.getsockname()[1]))) as monitor,
        server.accept()[0] as link,
    ):
        link.sendall(raw(samples[:, :10000]))
        wait_for(lambda: state_of(monitor) == "healthy")
        link.sendall(raw(samples[:, 10000:]))
        wait_for(lambda: state_of(monitor) == "undetermined")


@settings(max_examples=12)
@given(at=st.integers(2300, 2600), size=st.sampled_from([100, 2500]))
def test_a_recorder_that_sticks_is_no_fault_and_hides_none_that_follows(sound_drive, faulty_drive, at, size):
    sound = sound_drive.samples
    samples = np.hstack([sound[:, :at], np.repeat(sound[:, at - 1 : at], 1500, axis=1), faulty_drive.samples])
    recording = shaftline.Recording(samples, rate_hz=5000, channels=sound_drive.channels)
    changes = played(vessel_of(InBlocks(recording, size)))
    assert story(changes) == [("A+", "raised")]
    assert changes[0]["at_s"] > (at + 1500) / 5000 + 0.5


def test_bytes_of_the_wrong_format_are_named_as_the_cause():
    with sample_server() as server, running(vessel_of(tcp_source(server.getsockname()[1]))) as monitor:
        with server.accept()[0] as link:
            link.sendall(raw(np.full((12, 1000), -1), "<i2"))
            wait_for_story(monitor, ("source failed", "raised"))
        assert "check the format" in changes_of(monitor)[0]["reason"]


def test_samples_that_come_too_slowly_are_an_overrun_and_a_gap():
    class Slow(TcpStream):
        def stream(self, session):
            yield self.prepare("slow")
            while True:
                now[0] += 0.1
                yield Block(np.ones((6, 250)), 0)  # half of what a tenth of a second should bring

    now = [0.0]
    with mock.patch("shaftline.monitor.feed.time", SimpleNamespace(monotonic=lambda: now[0])):
        news = Feed(Slow(**tcp_source(1, stall_s=2)), Session("in", Event()), fast=False).news()
        items = [next(news) for _ in range(60)]
    [at] = [k for k, item in enumerate(items) if not isinstance(item, Delivery)]
    assert (at, items[at].mishap, items[at + 1].block.after_gap) == (41, "source overrun", True)


@pytest.mark.parametrize("corrected", [True, False])
def test_recorders_whose_clocks_part_are_judged_together_only_if_corrected(
    breaking_thruster, thruster_model, corrected
):
    """The second loses a tenth of its samples, so that in 700 s they part by more than a detector would wait."""
    asset = mock.Mock()
    listener = Listener(asset, shaftline.load_model(thruster_model), drifting=corrected)
    headers = [files.open_source(breaking_thruster, channels=name).header for name in ("current", "sound")]
    listener.start(headers)
    for step in range(70):
        asset.note_health.reset_mock()
        for position, seconds in enumerate((10, 9)):
            block = Block(breaking_thruster.samples[[position], : seconds * 12800], step * seconds)
            listener.hear(Delivery(headers[position], block, (step + 1) * seconds, (step + 1) * 10), position)
    assert asset.note_health.called == corrected


def folder_vessel(tmp_path):
    (tmp_path / "drop").mkdir(exist_ok=True)
    source = {"kind": "folder", "folder": tmp_path / "drop", "settle_s": 0.05}
    return vessel_of(source, history={"folder": tmp_path / "history"})


@pytest.mark.filterwarnings("ignore:.*it has 1 gap")
def test_dropped_files_are_judged_once_even_across_a_restart(mended_drive, faulty_drive, tmp_path):
    vessel = folder_vessel(tmp_path)
    with running(vessel) as monitor:
        files.write(mended_drive, tmp_path / "drop" / "first.npz")
        wait_for_story(monitor, ("A+", "raised"), ("A+", "cleared"))
        wait_for(lambda: monitor.board.history.note("source in"))
    files.write(faulty_drive, tmp_path / "drop" / "second.npz")
    os.utime(tmp_path / "drop" / "second.npz", (0, 0))  # as a copy that keeps an old date
    with running(vessel) as monitor:
        wait_for(lambda: "second" in monitor.board.history.note("source in"))
        wait_for_story(monitor, ("A+", "raised"), ("A+", "cleared"), ("A+", "raised"))
        assert monitor.board.standing[0].evidence["source"].endswith("second.npz")
        assert monitor.board.announced == 3


def test_a_silence_within_a_dropped_file_is_an_alarm(sound_drive, tmp_path):
    vessel, sound = folder_vessel(tmp_path), sound_drive.samples
    samples = np.hstack([sound, np.zeros((6, 15000)), sound])
    files.write(shaftline.Recording(samples, rate_hz=5000, channels=sound_drive.channels), tmp_path / "drop" / "a.npz")
    with running(vessel) as monitor:
        wait_for_story(monitor, ("source silent", "raised"), ("source silent", "cleared"))


def test_a_dropped_file_is_read_no_further_ahead_than_it_is_judged(sound_drive, tmp_path):
    files.write(sound_drive, tmp_path / "long.npz")
    stop = Event()
    feed = Feed(Folder(folder=tmp_path, settle_s=0.05), Session("in", stop), fast=False)
    with closing(Intake([feed], stop)):
        wait_for(lambda: feed.elapsed_s > 0.5 * FILE_BACKLOG)
        time.sleep(0.05)
        assert feed.elapsed_s == 0.5 * (FILE_BACKLOG + 1) < sound_drive.duration_s


def test_files_are_not_judged_again_after_their_share_was_unmounted(sound_drive, tmp_path):
    for name in ("old", "new"):
        files.write(sound_drive, tmp_path / name / f"{name}.npz")
    (tmp_path / "empty").mkdir()
    (share := tmp_path / "share").symlink_to(tmp_path / "old")

    def mount(name):
        share.unlink()
        share.symlink_to(tmp_path / name)

    def come_back():
        mount("old")
        (tmp_path / "new" / "new.npz").rename(share / "new.npz")

    steps = iter([lambda: None, lambda: mount("empty"), come_back, lambda: None, (stop := Event()).set])
    stop.wait = lambda rest_s: time.sleep(0.06) or next(steps)()
    read = [
        item.name for item in Folder(folder=share, settle_s=0.05).stream(Session("in", stop)) if hasattr(item, "name")
    ]
    assert read == [str(share / "old.npz"), str(share / "new.npz")]


@pytest.mark.parametrize("text", ["not a recording", "time,depth\n0,1\n1,2\n2,3\n"])
def test_a_bad_file_is_an_alarm_and_the_next_is_still_judged(faulty_drive, tmp_path, text):
    vessel = folder_vessel(tmp_path)
    (tmp_path / "drop" / "bad.csv").write_text(text)
    with running(vessel) as monitor:
        wait_for_story(monitor, ("source failed", "raised"))
        assert "bad.csv" in changes_of(monitor)[0]["reason"]
        files.write(faulty_drive, tmp_path / "drop" / "good.csv")
        wait_for_story(monitor, ("source failed", "raised"), ("A+", "raised"))


def test_a_sound_card_is_recorded_through_portaudio(tmp_path):
    """The card is ALSA's own stand-in, which captures from a file."""
    if not ctypes.util.find_library("portaudio"):
        lacking("the library libportaudio2")
    samples = np.random.default_rng(0).uniform(-1, 1, (2, 64000)).astype(np.float32)
    (tmp_path / "in.raw").write_bytes(raw(samples))
    (tmp_path / ".asoundrc").write_text(
        f'pcm.standin {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{tmp_path}/in.raw" }}'
    )
    (tmp_path / "rov.toml").write_text(
        '[sources.card]\nkind = "sound"\ndevice = "standin"\nrate_hz = 16000\nchannels = 2\nstall_s = 1000'
    )
    arguments = ["record", "rov.toml", "--out", "data", "--label", "healthy", "--duration", "0.5"]
    with command(*arguments, cwd=tmp_path, env={**os.environ, "HOME": str(tmp_path)}) as process:
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert np.array_equal(shaftline.read(tmp_path / output.decode().strip()).samples, samples[:, :8000])


def test_a_daq_overflow_is_an_alarm_and_sampling_goes_on(faulty_drive):
    """No driver is at hand: the task is a stand-in, held to the signatures of the makers' package."""
    import nidaqmx
    from nidaqmx.task import Timing
    from nidaqmx.task.collections import AIChannelCollection

    volts = [(block.samples / 10).tolist() for block in faulty_drive.blocks(100)]
    reads = iter([*volts[:5], nidaqmx.errors.DaqReadError("overflow", -200279, 0), *volts[7:]])

    def read(count, timeout):
        assert count == 100
        if isinstance(result := next(reads, None), Exception):
            raise result
        return result or time.sleep(0.02) or volts[-1]

    task = mock.create_autospec(nidaqmx.Task, instance=True)
    task.__enter__.return_value, task.__exit__.return_value, task.read.side_effect = task, False, read
    task.ai_channels = mock.create_autospec(AIChannelCollection, instance=True)
    task.timing = mock.create_autospec(Timing, instance=True, samp_clk_rate=5000.0)
    source = {"kind": "nidaq", "inputs": "Dev1/ai0:5", "rate_hz": 5000, "channels": 6, "scale": 10, "stall_s": NEVER_S}
    with mock.patch("nidaqmx.Task", return_value=task), running(vessel_of(source)) as monitor:
        wait_for_story(monitor, ("source overrun", "raised"), ("A+", "raised"))
    assert task.start.call_count == 2
