"""Eight simulated thrusters under changing throttle, mixed into one channel."""

import threading
from functools import cache

import numpy as np
import pytest
from monitor.harness import LOOPBACK, free_port, vessel_of

import shaftline
from shaftline.datasets import DataSet
from shaftline.monitor import Monitor
from shaftline.monitor.feed import Delivery
from shaftline.recording import Block
from shaftline.simulation.thruster import RATE_HZ, Propeller, Rig

THRUSTERS = {f"t{servo}": servo for servo in range(1, 9)}
COMMANDS_US = (1350, 1600, 1650, 1700)
STEP_S = 2
REPORT_S = 0.1


@cache
def sounds(condition, serial):
    """One thruster's sound over a step at each command. Runs are put together from these, which is quick."""
    rig = Rig(Propeller(condition, serial), pwm_us=COMMANDS_US[-1], seed=serial)
    steps = []
    for rig.pwm_us in COMMANDS_US:
        steps.append(rig.advance(STEP_S * RATE_HZ)[1])
    return steps


def mixed(plan, broken, seed):
    """`plan` has the thrusters that run in each step. Each takes a new throttle at every step."""
    rng = np.random.default_rng(seed)
    steps = []
    for running in plan:
        sound = rng.normal(0, 1e-3, STEP_S * RATE_HZ)
        for servo in running:
            step = sounds("fully-broken" if servo == broken else "healthy", servo)[rng.integers(len(COMMANDS_US))]
            sound += step
        steps.append(sound)
    return shaftline.Recording(np.concatenate(steps), rate_hz=RATE_HZ, channels=["sound"])


ALL = set(THRUSTERS.values())
DOCKSIDE = [running for servo in sorted(ALL) for running in [set(), *[{servo}] * 4]]


@pytest.fixture(scope="module")
def models(thruster_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    alone = DataSet.from_recordings(*thruster_data)
    shaftline.train(alone, folder / "solo.onnx", channels="sound", validate=False, window_s=1)
    faults = [None, None, None, 1, 2, 8] * 2  # never thruster 5, which the tests break
    dives = [mixed([ALL] * 5, broken, seed) for seed, broken in enumerate(faults)]
    together = DataSet.from_recordings(dives, ["fully-broken" if broken else "healthy" for broken in faults])
    shaftline.train(together, folder / "together.onnx", validate=False, window_s=1)
    return {"model": folder / "together.onnx", "solo_model": folder / "solo.onnx"}


def watched(plan, models, *, broken, reported=True, table="shared", gain=1):
    """The alarms raised and the last statuses, with the test keeping the clock of both sound and commands."""
    recording = mixed(plan, broken, seed=100)
    asset = {"thrusters": THRUSTERS, **models} if table == "shared" else {"model": models["solo_model"], "servo": 1}
    link = {"endpoint": f"udpout:{LOOPBACK}:{free_port()}"}
    with Monitor(vessel_of(recording, mavlink=link, **{table: {"rov": {"source": "in", **asset}}})) as monitor:
        board = threading.Thread(target=monitor.board.run, daemon=True)
        board.start()
        for number, block in enumerate(recording.blocks(round(REPORT_S * RATE_HZ))):
            if reported:
                monitor.commands.add(block.start_s + 0.03, frozenset(plan[int(number * REPORT_S / STEP_S + 1e-6)]))
            end_s = block.start_s + REPORT_S
            monitor.assets["rov"].take(
                0, Delivery(recording.header, Block(gain * block.samples, block.start_s), end_s, end_s)
            )
        monitor.board.close()
        board.join()
        raised = [(c["asset"], c["alarm"]) for c in monitor.board.changes(after=0) if c["state"] == "raised"]
        return raised, {status["asset"]: status for status in monitor.statuses()}


def test_a_dockside_check_names_the_broken_thruster_and_passes_the_others(models):
    raised, statuses = watched([*DOCKSIDE, set()], models, broken=5)
    assert raised == [("t5", "fully-broken")]
    assert statuses["t5"]["state"] == "fault"
    assert "healthy when it last ran alone" in statuses["t1"]["reason"]


def test_under_way_the_alarm_is_the_vehicles(models):
    raised, statuses = watched([ALL] * 15, models, broken=5)
    assert raised == [("rov", "fully-broken")]
    assert {statuses[name]["state"] for name in THRUSTERS} == {"shared"}


def test_a_sound_vehicle_raises_nothing(models):
    assert watched([*DOCKSIDE, *[ALL] * 15], models, broken=None)[0] == []


def test_a_thruster_is_not_blamed_for_a_neighbour_that_keeps_joining_in(models):
    raised, _ = watched([{2}, {2, 5}, {2, 5}] * 8, models, broken=5)
    assert {asset for asset, _ in raised} == {"rov"}


def test_without_commands_no_thruster_is_named(models):
    raised, _ = watched([{5}] * 8, models, broken=5, reported=False)
    assert ("rov", "commands lost") in raised
    assert {asset for asset, _ in raised} == {"rov"}


def test_a_silent_hydrophone_leaves_every_thruster_without_a_signal(models):
    raised, statuses = watched([ALL, ALL, {1}], models, broken=5, gain=0)
    assert raised == [("rov", "source silent")]
    assert {status["state"] for status in statuses.values()} == {"no signal"}


def test_a_stopped_thruster_is_not_blamed_for_what_its_own_sensor_hears(models):
    raised, statuses = watched([{5}] * 5, models, broken=5, table="thrusters")
    assert (raised, statuses["rov"]["state"]) == ([], "idle")
    assert watched([{5}] * 5, models, broken=5, table="thrusters", reported=False)[0] == [("rov", "fully-broken")]
