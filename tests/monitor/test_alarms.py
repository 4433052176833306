"""The life of an alarm, and its history."""

import json
import resource
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from monitor.harness import alarm, changes_of, command, played, program, running, story, vessel_of, wait_for

import shaftline
from shaftline import files
from shaftline.errors import InputError
from shaftline.monitor.assets.conditions import HOLD_S, Conditions
from shaftline.monitor.board import Board
from shaftline.monitor.history import History

BUDGET = 16_000_000


@contextmanager
def board_in(folder=None):
    with closing(History(folder, budget_bytes=BUDGET)) as history:
        board = Board(history)
        thread = threading.Thread(target=board.run)
        thread.start()
        try:
            yield board
        finally:
            board.close()
            thread.join()


def settled(board):
    board.acknowledge(0, at_s=0).result()
    return board.changes(after=0)


def test_an_alarm_stands_until_it_is_both_cleared_and_acknowledged():
    with board_in() as board:
        first, second = board.begin(alarm("A+")), board.begin(alarm("B-"))
        board.end("port", "A+", at_s=2, reason="")
        board.acknowledge(second, at_s=3).result()
        assert [(one.alarm, one.active) for one in board.standing] == [("A+", False), ("B-", True)]
        board.acknowledge(first, at_s=4)
        board.acknowledge(second, at_s=4)
        board.end("port", "B-", at_s=5, reason="")
        states = [state for _, state in story(settled(board))]
        assert states == ["raised", "raised", "cleared", "acknowledged", "acknowledged", "cleared"]
        assert board.standing == ()


def test_a_condition_has_one_standing_alarm_however_often_it_returns():
    with board_in() as board:
        for at_s in range(3):
            board.begin(alarm("A+", at_s=at_s))
            board.begin(alarm("A+", at_s=at_s))
            board.end("port", "A+", at_s=at_s, reason="")
        assert len(settled(board)) == 6
        assert [one.count for one in board.standing] == [one.count for one in board.history.standing()] == [3]


@settings(max_examples=30)
@given(st.lists(st.floats(0.01, 2.5 * HOLD_S), min_size=1, max_size=40))
def test_no_flicker_makes_an_alarm_chatter_or_hides_a_condition(intervals):
    with board_in() as board:
        conditions = Conditions("port", board)
        for number, at_s in enumerate(np.cumsum(intervals).tolist()):
            if number % 2:
                conditions.end("A+", at_s, "")
            else:
                conditions.begin(alarm("A+", at_s=at_s))
                assert "A+" in conditions.active
        conditions.advance(1e9)
        changes = settled(board)
    assert all(before["state"] != after["state"] for before, after in pairwise(changes))
    assert changes[-1]["state"] == ("raised" if len(intervals) % 2 else "cleared")
    clears = [change["at_s"] for change in changes if change["state"] == "cleared"]
    assert all(later - earlier >= HOLD_S - 1e-6 for earlier, later in pairwise(clears))


def test_a_restart_neither_loses_nor_doubles_and_a_repair_clears(faulty_drive, sound_drive, tmp_path):
    def run(recording):
        return [(c["change"], c["id"], c["state"]) for c in played(vessel_of(recording, history={"folder": tmp_path}))]

    stopped = shaftline.Recording(
        np.random.default_rng(0).normal(size=(6, 20000)), rate_hz=5000, channels=sound_drive.channels
    )
    assert run(faulty_drive) == [(1, 1, "raised")]
    assert run(faulty_drive) == []
    assert run(stopped) == []  # a drive that does not turn proves nothing
    assert run(sound_drive) == [(2, 1, "cleared")]


def test_an_alarm_that_was_printed_survives_kill_9(faulty_drive, tmp_path):
    files.write(faulty_drive, tmp_path / "port.npz")
    (tmp_path / "ship.toml").write_text(
        'dashboard.enabled = false\ndrives.port.source = "in"\n'
        'sources.in = {kind = "replay", file = "port.npz", stall_s = 1000}'
    )
    with command("monitor", tmp_path / "ship.toml", "--json") as process:
        printed = json.loads(process.stdout.readline())
        process.kill()
    with running(vessel_of(faulty_drive, history={"folder": tmp_path / "ship-history"})) as monitor:
        monitor.ended.wait()
        assert settled(monitor.board) == [printed]
        assert [one.alarm for one in monitor.board.standing] == ["A+"]


def test_the_history_keeps_to_its_budget_by_dropping_the_oldest_waveforms(tmp_path):
    waveform = shaftline.Recording(np.ones((2, 100_000), np.float32), rate_hz=1000)
    with board_in(tmp_path) as board:
        for number in range(25):
            board.keep_waveform(latest := board.begin(alarm(f"label {number}")), waveform)
            wait_for(lambda latest=latest: board.history.waveform(latest))
            assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= BUDGET
        assert len(board.history.standing()) == 25
        assert board.history.waveform(1) is None


def test_only_alarms_that_are_over_make_way_for_new_ones(tmp_path):
    with board_in(tmp_path) as board:
        board.begin(alarm("standing"))
        for _ in range(8):
            for _ in range(10):
                board.acknowledge(board.begin(alarm("passing", evidence={"bulk": "x" * 100_000})), at_s=1)
                board.end("port", "passing", at_s=1, reason="")
            settled(board)
        kept = board.history.alarms(before=1000, limit=1000)
    assert 2 <= len(kept) < 40
    assert (kept[0].id, kept[-1].alarm) == (81, "standing")


def test_alarms_are_told_and_held_while_nothing_can_be_written_and_stored_afterwards(sound_drive, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with running(vessel_of(sound_drive, history={"folder": tmp_path})) as monitor:
        monitor.ended.wait()
        resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
        try:
            monitor.board.begin(alarm("A+"))
            wait_for(lambda: monitor.board.announced == 2)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert changes_of(monitor)[0]["stored"] is False
        wait_for(lambda: monitor.board.announced == 3)
    with closing(History(tmp_path, budget_bytes=BUDGET)) as history:
        stored = story(history.changes(after=0, limit=9))
    assert stored == [("A+", "raised"), ("disk full", "raised"), ("disk full", "cleared")]


FILL_THE_DISK = """
import contextlib, json, os, pathlib, sys, threading
from shaftline.monitor.alarms import Alarm
from shaftline.monitor.board import Board
from shaftline.monitor.history import History

disk = pathlib.Path(sys.argv[1])
board = Board(History(disk, budget_bytes=1 << 28))
threading.Thread(target=board.run, daemon=True).start()
for number in range(int(sys.argv[2])):
    with contextlib.suppress(OSError), open(disk / "runaway.log", "ab", buffering=0) as log:
        while True:
            log.write(bytes(4096))
    board.begin(Alarm(asset="port", alarm=str(number), kind="fault", reason="", onset_s=0, at_s=0))
    board.acknowledge(0, at_s=0).result()
print(json.dumps(board.changes(after=0)), flush=True)
os._exit(0)
"""


def test_alarms_are_stored_on_a_disk_that_something_keeps_full_and_are_there_after_a_crash(tmp_path):
    private = [program("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    mount = 'mount -t tmpfs -o size=20m none "$2"'
    arguments = [sys.executable, FILL_THE_DISK, tmp_path]
    if subprocess.run([*private, mount, *arguments], capture_output=True, check=False).returncode:
        pytest.skip("may not make a small file system of its own")
    script = f'{mount} && "$0" -c "$1" "$2" 100 && "$0" -c "$1" "$2" 0'
    output = subprocess.run([*private, script, *arguments], capture_output=True, check=True).stdout
    announced, after_the_crash = map(json.loads, output.splitlines())
    assert sorted(change["alarm"] for change in announced) == sorted([*map(str, range(100)), "disk full"])
    assert after_the_crash == announced


def test_a_second_monitor_on_one_history_is_refused(tmp_path):
    with board_in(tmp_path), pytest.raises(InputError, match="in use by another monitor"):
        History(tmp_path, budget_bytes=BUDGET)


def test_a_newer_or_damaged_history_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "alarms.sqlite"
    with closing(sqlite3.connect(path)) as newer:
        newer.execute("pragma user_version = 2")
    with pytest.raises(InputError, match="format 2, newer"):
        History(tmp_path, budget_bytes=BUDGET)
    path.write_text("no database" * 100)
    with pytest.raises(InputError, match="move it away"):
        History(tmp_path, budget_bytes=BUDGET)
    assert path.read_text() == "no database" * 100
