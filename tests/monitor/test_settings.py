"""A mistake in the settings is named with its key before anything starts."""

import pytest
from monitor.harness import sample_server

from shaftline import ShaftlineError
from shaftline.monitor import Monitor, read_vessel
from shaftline.monitor.settings import MqttSettings

SOURCE = '[sources.daq]\nkind = "stdin"\nformat = "int16"\nrate_hz = 5000\nchannels = ["ia", "ib", "ic"]\n'
DRIVE = SOURCE + '[drives.port]\nsource = "daq"\n'


def checked(tmp_path, text, encoding="utf-8"):
    (tmp_path / "ship.toml").write_text(text, encoding=encoding)
    with Monitor(read_vessel(tmp_path / "ship.toml")) as monitor:
        return monitor


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DRIVE.replace("rate_hz", "rate"), "sources.daq.rate is not a setting"),
        (DRIVE.replace("5000", "-1"), "sources.daq.rate_hz: .* got -1"),
        (DRIVE.replace("stdin", "usb"), "sources.daq: kind must be one of sound, nidaq"),
        (DRIVE.replace("int16", "int12"), "sources.daq.format"),
        (DRIVE.replace("[drives", "scale = [1, 2]\n[drives"), "sources.daq: scale has 2 factors for 3"),
        (DRIVE.replace('source = "daq"', 'source = "dac"'), r"drives.port.source: there is no \[sources.dac\]"),
        (DRIVE + 'channels = "A=ia,B=iq"', "drives.port.channels: .* has no channel 'iq'"),
        (DRIVE.replace("drives.port", 'drives."a/b"'), "drives.a/b.* try 'a_b'"),
        (DRIVE.replace("drives.port", "drives.monitor"), "drives.monitor: the name 'monitor' is taken"),
        (DRIVE + '[thrusters.bow]\nsource = "daq"\nmodel = "no.onnx"', "thrusters.bow.model: .*no.onnx is not there"),
        (DRIVE + '[thrusters.bow]\nsource = "daq"\nmodel = "ship.toml"', "thrusters.bow.model: .* is no model file"),
        (DRIVE + '[shared.rov]\nsource = "daq"\nmodel = "ship.toml"\nthrusters.a = 1', r"shared.rov: .* \[mavlink\]"),
        (DRIVE + '[dashboard]\nhost = "0.0.0.0"', "dashboard: token must be 16 or more"),
        (DRIVE + '[mavlink]\nendpoint = "/dev/ttyS0"', "mavlink: endpoint must be udpin"),
        (DRIVE + '[mqtt]\nhost = "localhost"\nport = 1\nca_file = "ship.toml"', "mqtt: ca_file.* give PEM files"),
        (DRIVE + '[mqtt]\nhost = "mqtt://localhost"', "mqtt.host: must be a name or an address alone"),
        (DRIVE + '[dashboard]\nhost = "localhost:8000"', "dashboard.host: .* any port under port"),
        (DRIVE + "[history]\nbudget_mb = 1", "history.budget_mb"),
        (DRIVE + '[history]\nfolder = "ship.toml"', "history.folder: .* cannot be opened"),
        (DRIVE + "[mqt]", "mqt is not a setting"),
        (DRIVE + "channels = ", "is not valid TOML"),
        (SOURCE, "nothing to watch"),
        (
            DRIVE.replace("stdin", "nidaq").replace('format = "int16"', 'inputs = "Dev1/ai0:1"'),
            "sources.daq: inputs names 2 physical channels",
        ),
    ],
)
def test_a_mistake_is_one_line_with_its_key(tmp_path, text, message):
    with pytest.raises(ShaftlineError, match=message) as refusal:
        checked(tmp_path, text)
    assert "\n" not in str(refusal.value)


def test_a_model_that_does_not_fit_the_channels_is_refused(tmp_path, thruster_model):
    with pytest.raises(ShaftlineError, match=r"thrusters.bow.channels: daq: the model needs"):
        checked(tmp_path, f'{SOURCE}[thrusters.bow]\nsource = "daq"\nmodel = "{thruster_model}"')


def test_a_port_that_is_taken_is_refused(tmp_path):
    with sample_server() as taken, pytest.raises(ShaftlineError, match="dashboard: cannot listen at"):
        checked(tmp_path, f"{DRIVE}[dashboard]\nport = {taken.getsockname()[1]}")


def test_settings_may_be_typed_in_any_case_and_saved_by_notepad(tmp_path):
    monitor = checked(tmp_path, (DRIVE + "[dashboard]\nport = 0").upper().replace("\n", "\r\n"), "utf-8-sig")
    assert list(monitor.assets) == ["port"]
    assert (tmp_path / "ship-history" / "alarms.sqlite").exists()


@pytest.mark.parametrize("channels", ["3", '"3"', '"CH1, CH2, CH3,"', '"CH1; CH2; CH3"'])
@pytest.mark.parametrize("chosen", ["[3, 1]", "{A = 3, B = 1}"])
def test_channels_may_be_counted_listed_and_chosen_as_people_type_them(tmp_path, channels, chosen):
    text = DRIVE.replace('["ia", "ib", "ic"]', channels) + f"channels = {chosen}\n[dashboard]\nenabled = false"
    monitor = checked(tmp_path, text)
    assert monitor.vessel.sources["daq"].channels == ("CH1", "CH2", "CH3")
    assert monitor.assets["port"].tapes[0].header.names == ("A", "B")


def test_a_password_is_never_shown_nor_sent_bare_over_a_network_unasked():
    settings = MqttSettings(host="broker.example", username="crew", password=20417)
    assert (settings.encrypted, settings.password, "20417" in repr(settings)) == (True, "20417", False)
    assert not settings.changed({"tls": False}).encrypted
