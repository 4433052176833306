"""MAVLink, against pymavlink playing the autopilot and the ground station."""

import socket
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from monitor.harness import LOOPBACK, free_port, running, vessel_of, wait_for
from pymavlink import mavutil
from pymavlink.dialects.v20 import common

from shaftline.monitor.outputs.mavlink import status_text, value_names


class Peer:
    def __init__(self, kind):
        port = free_port(socket.SOCK_STREAM if kind == "tcp" else socket.SOCK_DGRAM)
        own = {"udpout": "udpin", "udpin": "udpout", "tcp": "tcpin"}[kind]
        self.endpoint, self.messages = f"{kind}:{LOOPBACK}:{port}", []
        self.link = mavutil.mavlink_connection(f"{own}:{LOOPBACK}:{port}", dialect="common")
        self._mav = common.MAVLink(self.link, 1, 1)

    def close(self):
        self.link.close()

    def got(self, kind):
        self._mav.heartbeat_send(common.MAV_TYPE_SUBMARINE, common.MAV_AUTOPILOT_ARDUPILOTMEGA, 0, 0, 0)
        while message := self.link.recv_msg():
            self.messages.append(message)
        return [message for message in self.messages if message.get_type() == kind]

    def servos(self, widths, *, system=1):
        us = [widths.get(servo, 1500 if servo <= 8 else 0) for servo in range(1, 17)]
        common.MAVLink(self.link, system, 1).servo_output_raw_send(0, 0, *us)


@pytest.fixture(autouse=True)
def version_2(monkeypatch):
    monkeypatch.setenv("MAVLINK20", "1")


@pytest.mark.parametrize("kind", ["udpout", "udpin", "tcp"])
def test_a_ground_station_gets_the_heartbeat_the_alarm_and_the_state(faulty_drive, kind):
    with closing(Peer(kind)) as peer, running(vessel_of(faulty_drive, mavlink={"endpoint": peer.endpoint})) as monitor:
        text = wait_for(lambda: peer.got("STATUSTEXT"))[0]
        wait_for(lambda: {("PORT", 6), ("SL_ALARMS", 1)} <= {(m.name, m.value) for m in peer.got("NAMED_VALUE_FLOAT")})
        monitor.board.acknowledge(1, at_s=2)
        wait_for(lambda: peer.got("STATUSTEXT")[-1].text == "port: fault A+ acknowledged")
        beat = peer.got("HEARTBEAT")[0]
    assert (text.text, text.severity) == ("port: fault A+", common.MAV_SEVERITY_CRITICAL)
    assert (beat.type, beat.autopilot) == (common.MAV_TYPE_ONBOARD_CONTROLLER, common.MAV_AUTOPILOT_INVALID)
    assert {(message.get_srcSystem(), message.get_srcComponent()) for message in peer.messages} == {(1, 25)}
    assert not [message for message in peer.messages if message.get_type() == "COMMAND_LONG"]


def test_servo_outputs_are_asked_for_and_only_the_own_vehicles_count(breaking_thruster, thruster_model):
    with closing(Peer("udpout")) as peer:
        thrusters = {"bow": {"source": "in", "model": thruster_model, "servo": 3}}
        with running(vessel_of(breaking_thruster, thrusters=thrusters, mavlink={"endpoint": peer.endpoint})) as monitor:
            request = wait_for(lambda: peer.got("COMMAND_LONG"))[0]
            peer.servos({1: 1900}, system=2)
            peer.link.write(b"\x00noise on the line")
            peer.servos({2: 1520, 3: 1400, 12: 1600})
            assert wait_for(lambda: monitor.commands.latest).running == {3, 12}
    assert (request.command, request.param1) == (common.MAV_CMD_SET_MESSAGE_INTERVAL, 36)


@given(st.text(), st.text(), st.sampled_from(["fault", "source"]), st.sampled_from(["cleared", "acknowledged"]))
def test_any_text_fits_and_still_says_what_happened(asset, condition, kind, state):
    text = status_text(asset, condition, kind, state)
    assert len(text.encode()) <= 50 and text.isascii() and text.endswith(state)


@given(st.sets(st.text("aé-_1", min_size=1, max_size=14) | st.just("sl_alarms")))
def test_value_names_fit_and_differ(assets):
    names = [*value_names(assets).values(), "SL_ALARMS"]
    assert len(set(names)) == len(assets) + 1
    assert all(len(name.encode()) <= 10 for name in names)
