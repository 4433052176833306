"""MAVLink: the monitor as a component of the vehicle. It reports alarms and states, and hears the servo outputs."""

import itertools
import re
import select
import socket
import time
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pymavlink.dialects.v20 import common

from shaftline.errors import InputError
from shaftline.monitor.alarms import Kind
from shaftline.monitor.assets.asset import State
from shaftline.monitor.commands import STALE_S
from shaftline.monitor.outputs import Output
from shaftline.monitor.settings import MavlinkSettings

if TYPE_CHECKING:
    from shaftline.monitor.engine import Monitor

TEXT_LENGTH, NAME_LENGTH = 50, 10
ALARMS_NAME = "SL_ALARMS"
BEAT_S = 1.0
REMIND_S = 30.0  # a datagram may be lost, and a ground station may connect late
MOST_OVERDUE = 32  # changes told to a link that returns; reminders tell what still matters of the rest
POLL_S = 0.1
SERVO_INTERVAL_US = 100_000
UNUSED_US = (0, 65535)
AUTOPILOT = common.MAV_COMP_ID_AUTOPILOT1


class Mavlink(Output):
    name = "mavlink"

    def __init__(self, settings: MavlinkSettings, monitor: "Monitor") -> None:
        self._settings, self._monitor, self._board = settings, monitor, monitor.board
        self._link = _Link(settings.endpoint)
        self._mav = common.MAVLink(self._link, settings.system, settings.component)
        self._mav.robust_parsing = True
        self._names = value_names(monitor.assets)
        self._needs_servos = any(asset.needs_servos for asset in monitor.vessel.assets.values())
        self._sent = self._board.announced
        self._started = time.monotonic()

    def close(self) -> None:
        self._link.close()

    def run(self) -> None:
        beat_at, remind_at, failed_at, last = 0.0, 0.0, 0.0, False
        while not last:
            last = self._board.finished.is_set()
            try:
                if data := self._link.read(0 if last else POLL_S):
                    self._listen(data)
                if not self._link.has_peer:
                    continue
                if (now := time.monotonic()) >= beat_at:
                    beat_at = now + BEAT_S
                    self._beat(now)
                if now - failed_at > 3 * BEAT_S:  # a refused datagram comes to light only later
                    self.report(None)
                if now >= remind_at and self._sent == self._board.announced:
                    self._remind()
                    remind_at = now + REMIND_S
                for change in self._board.changes(after=max(self._sent, self._board.announced - MOST_OVERDUE)):
                    self._say(change["asset"], change["alarm"], change["kind"], change["state"])
                    self._sent, remind_at = change["change"], remind_at or now + REMIND_S
            except (OSError, UnicodeError) as error:
                self.report(f"{self._settings.endpoint}: {error}; trying again")
                self._link.reset()
                failed_at = time.monotonic()
                self._board.finished.wait(BEAT_S)

    def _listen(self, data: bytes) -> None:
        settings = self._settings
        for message in self._mav.parse_buffer(data) or ():
            ours = (message.get_srcSystem(), message.get_srcComponent()) == (settings.system, AUTOPILOT)
            if ours and message.get_type() == "SERVO_OUTPUT_RAW" and message.port == 0:
                widths = {servo: getattr(message, f"servo{servo}_raw") for servo in range(1, 17)}
                running = frozenset(
                    servo
                    for servo, us in widths.items()
                    if us not in UNUSED_US and abs(us - settings.neutral_us) > settings.dead_band_us
                )
                self._monitor.commands.add(time.monotonic(), running)

    def _beat(self, now: float) -> None:
        # Always active: an autopilot may take a component that calls itself critical as a reason for a failsafe.
        self._mav.heartbeat_send(
            common.MAV_TYPE_ONBOARD_CONTROLLER, common.MAV_AUTOPILOT_INVALID, 0, 0, common.MAV_STATE_ACTIVE
        )
        boot_ms = round(1000 * (now - self._started)) % 2**32
        values = {self._names[one["asset"]]: list(State).index(one["state"]) for one in self._monitor.statuses()}
        values[ALARMS_NAME] = sum(alarm.active for alarm in self._board.standing)
        for name, value in values.items():
            self._mav.named_value_float_send(boot_ms, name.encode(), value)
        latest = self._monitor.commands.latest
        if self._needs_servos and now - (latest.at if latest else self._started) > STALE_S:
            request = (common.MAVLINK_MSG_ID_SERVO_OUTPUT_RAW, SERVO_INTERVAL_US, 0, 0, 0, 0, 0)
            self._mav.command_long_send(
                self._settings.system, AUTOPILOT, common.MAV_CMD_SET_MESSAGE_INTERVAL, 0, *request
            )

    def _remind(self) -> None:
        for alarm in self._board.standing:
            if alarm.active and alarm.acknowledged_at is None:
                self._say(alarm.asset, alarm.alarm, alarm.kind, "persists")

    def _say(self, asset: str, condition: str, kind: str, state: str) -> None:
        severity = common.MAV_SEVERITY_CRITICAL if kind == Kind.FAULT else common.MAV_SEVERITY_WARNING
        urgent = state in ("raised", "persists")
        text = status_text(asset, condition, kind, state)
        self._mav.statustext_send(severity if urgent else common.MAV_SEVERITY_INFO, text.encode())


def status_text(asset: str, condition: str, kind: str, state: str) -> str:
    """At most 50 ASCII characters. Names are shortened, and never what happened.

    >>> status_text("port", "A+", "fault", "raised")
    'port: fault A+'
    """
    before = "fault " if kind == Kind.FAULT else ""
    after = "" if state == "raised" else f" {state}"
    asset, condition, room = _ascii(asset), _ascii(condition), TEXT_LENGTH - len(f": {before}{after}")
    asset = asset[: max(room - len(condition), room // 2)]
    return f"{asset}: {before}{condition[: room - len(asset)]}{after}"


def value_names(assets: Iterable[str]) -> dict[str, str]:
    """A name of at most 10 characters for each asset, no two alike.

    >>> list(value_names(["vertical-front", "vertical-fore"]).values())
    ['VERTICAL_F', 'VERTICAL_2']
    """
    names: dict[str, str] = {}
    for asset in assets:
        plain = re.sub(r"\W", "_", _ascii(asset).upper())
        endings = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
        choices = (plain[: NAME_LENGTH - len(ending)] + ending for ending in endings)
        names[asset] = next(name for name in choices if name not in ("", ALARMS_NAME, *names.values()))
    return names


def _ascii(text: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return re.sub(r"[^ -~]", "?", "".join(letters))


class _Link:
    """The socket. pymavlink's own print to standard output, which carries the JSON lines, when a peer goes away."""

    def __init__(self, endpoint: str) -> None:
        self._kind, host, port = endpoint.split(":")
        self._address = host, int(port)
        self._socket: socket.socket | None = None
        self._peer: Any = None
        if self._kind == "udpin":
            self._socket = socket.socket(type=socket.SOCK_DGRAM)
            try:
                self._socket.bind(self._address)
            except OSError as error:
                self.close()
                raise InputError(f"cannot listen at endpoint {endpoint} ({error}); choose another") from error

    @property
    def has_peer(self) -> bool:
        return self._peer is not None

    def read(self, wait_s: float) -> bytes:
        if self._socket is None and self._kind == "tcp":
            self._socket, self._peer = socket.create_connection(self._address, BEAT_S), self._address
        elif self._socket is None:
            self._peer = socket.gethostbyname(self._address[0]), self._address[1]
            self._socket = socket.socket(type=socket.SOCK_DGRAM)
            self._socket.connect(self._peer)
        if not select.select([self._socket], [], [], wait_s)[0]:
            return b""
        data, sender = self._socket.recvfrom(1 << 16)
        if self._kind == "tcp" and not data:
            raise ConnectionError("the connection was closed")
        self._peer = sender or self._peer
        return data

    def write(self, data: bytes) -> None:
        assert self._socket is not None
        if self._kind == "udpin":
            self._socket.sendto(data, self._peer)
        else:
            self._socket.sendall(data)

    def reset(self) -> None:
        if self._kind == "tcp":
            self.close()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = self._peer = None
