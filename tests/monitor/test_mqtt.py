"""MQTT, against mosquitto."""

import subprocess

import pytest
from monitor.harness import (
    LOOPBACK,
    Broker,
    Subscriber,
    alarm,
    command,
    played,
    program,
    running,
    story,
    vessel_of,
    wait_for,
)

from shaftline import files
from shaftline.monitor.history import History


def to(broker, **more):
    return {"host": LOOPBACK, "port": broker.port, **more}


def test_changes_arrive_in_order_and_a_latecomer_gets_the_state(faulty_drive, tmp_path):
    with Broker(tmp_path) as broker, Subscriber(broker) as early:
        with running(vessel_of(faulty_drive, mqtt=to(broker))) as monitor:
            wait_for(lambda: early.texts("/alarms"))
            monitor.board.acknowledge(1, at_s=2).result()
            wait_for(lambda: any('"acknowledged": true' in text for text in early.texts("/state")))
            with Subscriber(broker) as late:
                wait_for(lambda: late.texts("vessel/port/state") and late.texts("/status"))
                assert late.objects("/state")[0]["state"] == "fault"
                assert (late.texts("/status"), late.texts("/alarms")) == (["online"], [])
        wait_for(lambda: early.texts("/status") == ["online", "offline"])
        assert story(early.objects("shaftline/vessel/alarms")) == [("A+", "raised"), ("A+", "acknowledged")]


def test_the_state_of_an_asset_that_has_left_the_settings_is_not_retained(sound_drive, tmp_path):
    with Broker(tmp_path) as broker:
        for name in ("old", "new"):
            played(vessel_of(sound_drive, mqtt=to(broker), drives={name: {"source": "in"}}))
        with Subscriber(broker) as late:
            with running(vessel_of(sound_drive, name="other", mqtt=to(broker))):
                wait_for(lambda: late.texts("other/status"))  # so every retained message has come
            assert (len(late.texts("new/state")), late.texts("old/state")) == (1, [])


def test_alarms_raised_while_the_broker_is_away_arrive_when_it_returns(sound_drive, tmp_path):
    broker = Broker(tmp_path)
    with running(vessel_of(sound_drive, mqtt=to(broker))) as monitor:
        with broker, Subscriber(broker, name="bridge") as before:
            wait_for(lambda: before.texts("/state"))
        wait_for(lambda: monitor.outputs[0].trouble)
        for number in range(300):  # more than the board keeps in memory
            monitor.board.begin(alarm(str(number)))
        wait_for(lambda: monitor.board.announced == 300)
        with broker, Subscriber(broker, name="bridge") as after:
            wait_for(lambda: len(after.texts("/alarms")) >= 300)
            assert [change["alarm"] for change in after.objects("/alarms")] == [str(number) for number in range(300)]


def test_alarms_wait_for_the_broker_across_a_restart_and_go_once(faulty_drive, tmp_path):
    broker = Broker(tmp_path)
    vessel = vessel_of(faulty_drive, mqtt=to(broker), history={"folder": tmp_path / "history"})
    assert story(played(vessel)) == [("A+", "raised")]
    with broker, Subscriber(broker) as subscriber:
        for runs in (1, 2):
            with running(vessel):
                wait_for(lambda runs=runs: subscriber.texts("/status").count("online") == runs)
            wait_for(lambda runs=runs: subscriber.texts("/status").count("offline") == runs)
            history = History(tmp_path / "history", budget_bytes=1 << 28)
            history.jot("mqtt", "0")  # as if it had died before the broker's confirmation
            history.close()
        assert story(subscriber.objects("/alarms")) == [("A+", "raised")]


def test_the_last_will_tells_of_a_killed_monitor(sound_drive, tmp_path):
    files.write(sound_drive, tmp_path / "port.npz")
    with Broker(tmp_path) as broker, Subscriber(broker) as subscriber:
        (tmp_path / "ship.toml").write_text(
            f'dashboard.enabled = false\ndrives.port.source = "in"\n'
            f'mqtt = {{host = "{LOOPBACK}", port = {broker.port}}}\n'
            'sources.in = {kind = "replay", file = "port.npz", repeat = 0}'
        )
        with command("monitor", tmp_path / "ship.toml") as process:
            wait_for(lambda: subscriber.texts("shaftline/ship/status") == ["online"])
            process.kill()
        wait_for(lambda: subscriber.texts("shaftline/ship/status") == ["online", "offline"])


@pytest.fixture(scope="module")
def guarded_broker(tmp_path_factory):
    """Asks for TLS, a client certificate and a password."""
    folder = tmp_path_factory.mktemp("broker")
    for name in ("broker", "client"):
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        request += f" -subj /CN={name} -addext subjectAltName=IP:{LOOPBACK} -keyout {name}.key -out {name}.pem"
        subprocess.run([program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True)
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", folder / "passwords", "crew", "right"], check=True)
    paths = {"certfile": "broker.pem", "keyfile": "broker.key", "cafile": "client.pem", "password_file": "passwords"}
    with Broker(folder, "require_certificate true", *(f"{key} {folder / n}" for key, n in paths.items())) as broker:
        broker.folder = folder
        yield broker


def credentials(broker, **changes):
    names = {"ca_file": "broker.pem", "cert_file": "client.pem", "key_file": "client.key"}
    return to(
        broker,
        **{"username": "crew", "password": "right", **{k: broker.folder / n for k, n in names.items()}, **changes},
    )


def test_credentials_and_tls_get_an_alarm_through(faulty_drive, guarded_broker):
    settings = credentials(guarded_broker)

    def prepare(client):
        client.username_pw_set("crew", "right")
        client.tls_set(*(str(settings[key]) for key in ("ca_file", "cert_file", "key_file")))

    with Subscriber(guarded_broker, prepare=prepare) as subscriber, running(vessel_of(faulty_drive, mqtt=settings)):
        assert story(wait_for(lambda: subscriber.objects("/alarms"))) == [("A+", "raised")]


@pytest.mark.parametrize(
    ("change", "cause"), [({"password": "wrong"}, "Not authorized"), ({"ca_file": None}, "certificate verify failed")]
)
@pytest.mark.filterwarnings("ignore:unclosed <ssl")  # after a failed handshake, paho leaves that to the collector
def test_a_refusal_is_named_and_diagnosis_goes_on(faulty_drive, guarded_broker, change, cause):
    with running(vessel_of(faulty_drive, mqtt=credentials(guarded_broker, **change))) as monitor:
        assert cause in wait_for(lambda: monitor.outputs[0].trouble)
        wait_for(lambda: monitor.board.standing)
