"""MQTT: every change of an alarm, a retained state for each asset, and a last will."""

import json
import socket
import sqlite3
import ssl
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from shaftline.errors import InputError
from shaftline.monitor.alarms import utc_now
from shaftline.monitor.outputs import Output
from shaftline.monitor.settings import MqttSettings

if TYPE_CHECKING:
    from shaftline.monitor.engine import Monitor

KEEPALIVE_S = 10
PATIENCE_S = 20.0
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 5.0
POLL_S = 0.5  # for a change of state that comes with no alarm
REFRESH_S = 10.0
LULL_S = 0.1
MOST_UNCONFIRMED = 100
PLACE = "mqtt"  # the history's note of the last change that the broker has confirmed


class Mqtt(Output):
    """The history is the outbox. Each connection has a client of its own, which cannot resend what another sent."""

    name = "mqtt"

    def __init__(self, settings: MqttSettings, monitor: "Monitor") -> None:
        self._settings, self._monitor, self._board = settings, monitor, monitor.board
        self._root = f"{settings.prefix.rstrip('/')}/{monitor.vessel.name}"
        self._address = settings.host, settings.port or (8883 if settings.encrypted else 1883)
        self._tls = _tls_context(settings) if settings.encrypted else None
        self._sent = int(self._board.history.note(PLACE) or self._board.announced)
        self._board.note(PLACE, str(self._sent))

    def run(self) -> None:
        finished, retry_s = self._board.finished, FIRST_RETRY_S
        while True:
            last_try, link = finished.is_set(), _Link(self._root, self._settings, self._tls)
            try:
                link.connect(*self._address)
                self._resume(link)
                self.report(None)
                retry_s = FIRST_RETRY_S
                self._serve(link)
                return
            except (OSError, UnicodeError) as error:
                self.report("{}:{}: {}; alarms wait until it answers".format(*self._address, error))
            finally:
                link.close()
            if last_try:
                return
            finished.wait(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _resume(self, link: "_Link") -> None:
        """After a crash the broker may hold changes that it never confirmed. Its copy of our place tells."""
        identity, _, number = link.retained(place := f"{self._root}/sent").get(place, "").partition(" ")
        if identity == self._board.history.identity and number.isdecimal() and int(number) <= self._board.announced:
            self._sent = max(self._sent, int(number))
        # An asset that has left the settings would otherwise stay healthy for ever.
        for topic in link.retained(self._state_topic("+")).keys() - map(self._state_topic, self._monitor.assets):
            link.publish(topic, "")
        link.publish(f"{self._root}/status", "online")

    def _serve(self, link: "_Link") -> None:
        published: dict[str, Any] = {}
        refreshed_at, queued = time.monotonic(), self._sent
        while True:
            last = self._board.finished.is_set()
            # Confirmations are awaited in a lull, so that no alarm waits for the round trip of the one before.
            while queued - self._sent < MOST_UNCONFIRMED and (
                changes := self._board.changes(after=queued, wait_s=LULL_S if queued > self._sent else POLL_S)
            ):
                for change in changes:
                    link.publish(f"{self._root}/alarms", json.dumps(change), retain=False)
                    link.publish(f"{self._root}/sent", f"{self._board.history.identity} {change['change']}")
                self._publish_states(link, published)
                queued = changes[-1]["change"]
            if queued > self._sent:
                link.flush()
                self._sent = queued
                self._keep_place()
                continue
            if time.monotonic() - refreshed_at > REFRESH_S:
                published, refreshed_at = {}, time.monotonic()
            self._publish_states(link, published)
            if last:
                link.publish(f"{self._root}/status", "offline")
            link.flush()
            if last:
                return

    def _keep_place(self) -> None:
        with suppress(sqlite3.Error):  # the board raises the alarm about the disk
            self._board.history.jot(PLACE, str(self._sent))

    def _publish_states(self, link: "_Link", published: dict[str, Any]) -> None:
        for status in self._monitor.statuses():
            if published.get(status["asset"]) != (gist := (status["state"], status["alarms"])):
                published[status["asset"]] = gist
                link.publish(self._state_topic(status["asset"]), json.dumps({**status, "time": utc_now()}))

    def _state_topic(self, asset: str) -> str:
        return f"{self._root}/{asset}/state"


class _Link:
    """One connection, served by the caller's thread. Whatever goes wrong with it is an OSError."""

    def __init__(self, root: str, settings: MqttSettings, tls: ssl.SSLContext | None) -> None:
        self._client = client = Client(CallbackAPIVersion.VERSION2, root, reconnect_on_failure=False)
        self._unanswered = 0
        self._refusal: str | None = None
        client.will_set(f"{root}/status", "offline", qos=1, retain=True)
        client.max_inflight_messages = 0
        client.on_connect = lambda _client, _data, _flags, code, _: self._answer(str(code) if code.is_failure else None)
        client.on_publish = client.on_unsubscribe = lambda *_: self._answer(None)
        if settings.username:
            client.username_pw_set(settings.username, settings.password or None)
        if tls:
            client.tls_set_context(tls)

    def connect(self, host: str, port: int) -> None:
        self._unanswered += 1
        self._client.connect(host, port, keepalive=KEEPALIVE_S)
        self.flush()
        link: Any = self._client.socket()
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a message may wait 40 ms for company

    def retained(self, topics: str) -> dict[str, str]:
        """A broker sends the retained messages, if there are any, before it answers the next request."""
        found: dict[str, str] = {}
        self._client.on_message = lambda _client, _data, message: found.update(
            {message.topic: message.payload.decode(errors="replace")}
        )
        self._unanswered += 1
        self._client.subscribe(topics)
        self._client.unsubscribe(topics)
        self.flush()
        return found

    def publish(self, topic: str, payload: str, *, retain: bool = True) -> None:
        self._unanswered += 1
        self._client.publish(topic, payload, qos=1, retain=retain)

    def flush(self) -> None:
        """Wait until the broker has answered everything. This also keeps the connection alive."""
        deadline = time.monotonic() + PATIENCE_S
        while self._client.loop(POLL_S if self._unanswered else 0) == MQTTErrorCode.MQTT_ERR_SUCCESS:
            if not self._unanswered:
                return
            if time.monotonic() > deadline:
                raise TimeoutError("the broker does not answer")
        raise ConnectionError(self._refusal or "the connection was closed")

    def close(self) -> None:
        self._client.disconnect()
        # paho closes its own sockets only when it is collected, which these references would put off.
        self._client.on_connect = self._client.on_publish = self._client.on_unsubscribe = None

    def _answer(self, refusal: str | None) -> None:
        self._unanswered -= 1
        self._refusal = self._refusal or refusal


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise InputError(f"ca_file, cert_file or key_file cannot be used ({error}); give PEM files") from error
    return context
