import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import shaftline
from shaftline.datasets import DataSet, read_dataset
from shaftline.errors import InputError, MissingExtraError
from shaftline.models import packets
from shaftline.models.runtime import Graph
from shaftline.papers.measured import measured_table
from shaftline.papers.parts import with_white_noise
from shaftline.papers.published import SEQUENCE_NETWORKS, SPECTRUM_NETWORKS
from shaftline.papers.workspace import Workspace
from shaftline.training.methods import method_named
from shaftline.training.nets.method import held_back
from shaftline.training.nets.recipe import History, Material
from shaftline.training.nets.spectrum_methods import pooled

torch = pytest.importorskip("torch")

from shaftline.training.nets import learning, sequence_nets  # noqa: E402
from shaftline.training.nets.res_bilstm import ResBiLSTM  # noqa: E402


def brief(name, **options):
    usual = {"iterations": 3} if name in SEQUENCE_NETWORKS else {"epochs": 1}
    return method_named(name).changed({"batch": 4, **usual, **options})


def material(channels=2, length=24, *, learnable=True):
    random, label = np.random.default_rng(0), np.arange(60) % 3
    features = random.random((60, channels, length), np.float32) + np.float32(learnable) * label[:, None, None]
    return Material(features.astype(np.float32), label, 3, np.arange(45), np.arange(45, 60))


def recording(label, seed, channels=("current", "sound")):
    random, turns = np.random.default_rng(seed), 2 * np.pi * np.arange(6 * 512) / 512
    lines = sum(np.sin(30 * order * turns + random.uniform(0, 7)) for order in range(1, 3 if label == "healthy" else 7))
    samples = lines + 0.1 * random.normal(size=(len(channels), len(turns)))
    return shaftline.Recording(samples, rate_hz=512, channels=channels)


def dataset(**options):
    labels = ["healthy", "bent"] * 4
    return DataSet.from_recordings([recording(label, k, **options) for k, label in enumerate(labels)], labels)


@pytest.mark.parametrize("name", [*SPECTRUM_NETWORKS, *SEQUENCE_NETWORKS])
def test_the_export_agrees_with_torch_on_other_windows_in_another_batch_size(name):
    given = material(1 if name in ("cnn-current", "cnn-sound") else 2)
    learnt = brief(name).learn(given, samples=192, seed=0)
    logits = Graph(learnt.graph.SerializeToString(), name=name).run(features=given.features[:13])[0]
    assert logits.shape == (13, 3)
    np.testing.assert_allclose(logits, learnt.predict(given.features[:13]), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("method", [brief("cnn-merged"), brief("res-bilstm", snr_db=0)], ids=lambda method: method.name)
def test_the_seed_alone_decides_the_weights(method):
    before = torch.get_rng_state()
    first, again, other = (method.learn(material(), samples=192, seed=seed).graph for seed in (1, 1, 2))
    assert first == again
    assert first != other
    assert torch.equal(torch.get_rng_state(), before)


def test_an_interrupted_training_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    method, checkpoint = brief("cnn", epochs=3, settle=False), tmp_path / "state.pt"
    unbroken = method.learn(material(), samples=48, seed=0)
    train_round, rounds = learning.Trainer.train_round, []

    def stopping_once(trainer):
        rounds.append(trainer.history.rounds)
        if rounds == [0, 1]:
            raise KeyboardInterrupt
        train_round(trainer)

    monkeypatch.setattr(learning.Trainer, "train_round", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        method.learn(material(), samples=48, seed=0, checkpoint=checkpoint)
    resumed = method.learn(material(), samples=48, seed=0, checkpoint=checkpoint)
    assert rounds == [0, 1, 1, 2]
    assert (resumed.graph, resumed.history) == (unbroken.graph, unbroken.history)


def test_training_stops_when_its_patience_ends_and_keeps_the_best_weights(monkeypatch):
    monkeypatch.setattr(learning, "fast_precision", lambda _: torch.autocast("cpu", enabled=False))
    given = material(learnable=False)
    learnt = brief("cnn", epochs=50, patience=2).learn(given, samples=48, seed=0)
    history = learnt.history
    assert history.rounds == np.argmax(history.validation_accuracy) + 3
    logits, label = torch.tensor(learnt.predict(given.features[45:])), torch.tensor(given.label[45:])
    loss = torch.nn.functional.cross_entropy(logits, label).item()
    assert loss == pytest.approx(history.validation_loss[history.best_round], rel=1e-4)


def test_the_best_round_is_the_most_accurate_and_then_the_surest():
    assert History(validation_accuracy=[0.5, 0.9, 0.9, 0.8], validation_loss=[1, 0.4, 0.3, 0.1]).best_round == 2


def test_the_res_bilstm_has_the_papers_sizes():
    convolutions = 3 * (48 * 128 + 128 * 64 + 4 * 64 * 64) + 2 * (128 + 5 * 64)
    memory = 2 * 4 * 100 * (64 + 100 + 2)
    assert sum(weights.numel() for weights in ResBiLSTM(48, 7).parameters()) == convolutions + memory + 7 * 401


def test_noise_added_to_the_features_in_training_is_as_strong_as_noise_in_the_raw_currents(monkeypatch):
    monkeypatch.setattr(sequence_nets, "NOISE_SPAN_DB", 0)
    raw = np.sin(np.linspace(0, 2 * np.pi, 9600) + np.arange(24).reshape(4, 6, 1)).astype(np.float32)
    clean, noisy = (
        packets.extract(windows.swapaxes(0, 1), (), wavelet="db4", levels=3, steps=120)
        for windows in (raw, with_white_noise(raw, -10, np.random.default_rng(0)))
    )
    torch.manual_seed(0)
    taught = sequence_nets.with_noise(torch.tensor(clean), lowest_snr_db=-10, averaged=10).numpy()
    assert np.var(taught - clean) == pytest.approx(0.5, rel=0.05)
    assert np.var(noisy - clean) == pytest.approx(0.5, rel=0.05)


def test_mixing_keeps_both_spectra_of_a_window_on_its_side_with_its_label():
    given = material()
    mixed = pooled(given)
    np.testing.assert_array_equal(mixed.features[mixed.validation].reshape(15, 2, -1), given.features[45:])
    assert mixed.label[mixed.train].tolist() == np.repeat(given.label[:45], 2).tolist()


@given(st.lists(st.integers(1, 12), min_size=2, max_size=4), st.integers(2, 9), st.integers(0, 99))
def test_validation_takes_whole_recordings_where_it_can_and_never_all_of_a_label(recordings, windows, seed):
    label = np.repeat(np.arange(len(recordings)), np.multiply(recordings, windows))
    held = held_back(label, np.arange(len(label)) // windows, seed)
    for k, count in enumerate(recordings):
        shares = held[label == k].reshape(count, windows).mean(axis=1)
        assert 0 < shares.mean() <= 0.5
        assert set(shares) == {0, 1} or count < 4


def test_a_trained_network_names_a_new_recording_without_torch(tmp_path):
    shaftline.train(dataset(), tmp_path / "model.onnx", method=brief("cnn-merged", epochs=3, batch=16), validate=False)
    np.save(tmp_path / "bent.npy", recording("bent", 99).samples)
    script = """
import sys, numpy, shaftline
sys.modules["torch"] = None
new = shaftline.Recording(numpy.load("bent.npy"), rate_hz=512, channels=["current", "sound"])
print(shaftline.diagnose(new, "model.onnx").label)
"""
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert ran.stdout == "bent\n"


def test_a_wavelet_network_takes_any_channels_and_keeps_its_options_in_the_card():
    method = brief("wavelet-cnn", wavelet="Sym5", iterations=60, batch=16, learning_rate=1e-3)
    model = shaftline.train(dataset(), method=method, validate=False)
    assert model.card.features.options == {"wavelet": "sym5", "levels": 3, "steps": 12}
    assert [shaftline.diagnose(recording(label, 99), model).label for label in model.card.labels] == ["healthy", "bent"]


@pytest.mark.parametrize(("name", "place"), [("cnn-current", 1), ("cnn-sound", 0)])
def test_a_single_sensor_network_finds_its_sensor(name, place):
    model = shaftline.train(dataset(channels=("hydrophone", "Motor current")), method=brief(name), validate=False)
    assert model.card.features.options["channels"] == [place]


@pytest.mark.parametrize(
    ("name", "channels", "window_s", "message"),
    [
        ("cnn", ("left", "right"), None, "choose it with --channels"),
        ("cnn-current", ("left", "right"), None, "choose it with --channels"),
        ("cnn-merged", ("sound",), None, "use --method cnn"),
        ("cnn", ("sound",), 0.01, "at least 16 samples"),
        ("lstm", ("sound",), 0.01, "at least 24 samples"),
    ],
)
def test_inputs_that_will_not_do_are_refused_with_a_remedy(name, channels, window_s, message):
    with pytest.raises(InputError, match=message):
        shaftline.train(dataset(channels=channels), method=name, window_s=window_s)


def test_a_measured_set_is_scored_by_every_method_on_the_same_windows(tmp_path):
    pytest.importorskip("aeon")
    for k, label in enumerate(["healthy", "bent"] * 2):
        (tmp_path / label).mkdir(exist_ok=True)
        soundfile.write(tmp_path / label / f"{k}.wav", recording(label, k, ["sound"]).samples[0] / 10, 512)
    threads = torch.get_num_threads()
    table = measured_table(read_dataset(tmp_path), brief("cnn", epochs=3, batch=16), Workspace(tmp_path), seed=0)
    scores = {name: (row["recordings"], row["windows scored"]) for name, row in table.ours.items()}
    assert scores == dict.fromkeys(["cnn", "default", "minirocket"], (1, 24))
    assert "measured" in table.heading
    assert torch.get_num_threads() == threads


def test_options_follow_the_name_of_a_method():
    method = method_named("Res-BiLSTM:wavelet=sym5, steps=60")
    assert (method.wavelet, method.steps) == ("sym5", 60)
    with pytest.raises(InputError, match="has no options"):
        method_named("default:steps=60")


def test_without_torch_a_network_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"\[nets\]"):
        method_named("res-bilstm")
