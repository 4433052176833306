"""The Python API, which mirrors the commands."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from shaftline.channels import ChannelChoice, phase_currents
from shaftline.errors import InputError
from shaftline.files import open_source
from shaftline.findings import Diagnosis
from shaftline.recording import Recording, Source

if TYPE_CHECKING:
    from shaftline.datasets import DataSet
    from shaftline.models.model import Model
    from shaftline.training.methods import Method
    from shaftline.training.metrics import Evaluation

FilePath = str | os.PathLike[str]
Input = FilePath | Sequence[FilePath] | Source


def read(
    path: FilePath | Sequence[FilePath], *, rate_hz: float | None = None, channels: ChannelChoice | None = None
) -> Recording:
    """Read a file into memory. Several files are joined as the channels of one recording.

    >>> read("capture.csv", channels="A=CH1,B=-CH2").rate_hz  # doctest: +SKIP
    20000.0
    """
    return Recording.from_source(open_source(path, rate_hz=rate_hz, channels=channels))


def diagnose(
    recording: Input,
    model: "Model | FilePath | None" = None,
    *,
    rate_hz: float | None = None,
    channels: ChannelChoice | None = None,
) -> Diagnosis:
    """Judge a file, several files that are channels of one recording, or any source.

    Without a model this looks for open inverter switches. With one, the files may differ in rate.

    >>> diagnose(["current.csv", "sound.wav"], model="thruster.onnx").label  # doctest: +SKIP
    'fouled'
    """
    if model is not None:
        from shaftline.datasets import open_sensors
        from shaftline.diagnosis.propeller import diagnose_with

        origins = [recording] if isinstance(recording, str | os.PathLike | Source) else recording
        return diagnose_with(_model(model), open_sensors(origins, rate_hz=rate_hz, channels=channels))

    from shaftline.healing import diagnose_drive

    return diagnose_drive(phase_currents(open_source(recording, rate_hz=rate_hz, channels=channels)))


def load_model(path: FilePath) -> "Model":
    """Open a file that `train` wrote. Its `card` says what it takes, what it was trained on and how it scored."""
    from shaftline.models.model import Model

    return Model.load(path)


def train(
    dataset: "DataSet | FilePath",
    out: FilePath | None = None,
    *,
    method: "str | Method | None" = None,
    healthy_only: bool = False,
    window_s: float | None = None,
    hold_out: str | None = None,
    validate: bool = True,
    rate_hz: float | None = None,
    channels: ChannelChoice | None = None,
    seed: int = 0,
    jobs: int | None = 1,
) -> "Model":
    """Fit a model, give its card the score that `evaluate` would, and save it to `out` if that is given.

    >>> train("pool-runs", "thruster.onnx").card.validation.recording_accuracy  # doctest: +SKIP
    0.95
    """
    from shaftline.training import evaluation
    from shaftline.training.methods import method_named

    if out is not None and os.path.exists(out) and not os.fspath(out).lower().endswith(".onnx"):  # noqa: PTH110
        raise InputError(f"{out}: exists and is no model file; give --out a name that ends in .onnx")
    chosen = method_named(method, healthy_only=healthy_only)
    examples = _dataset(dataset, rate_hz, channels, chosen.healthy_only)
    table = evaluation.measured(examples, chosen, window_s=window_s, jobs=jobs)
    model = evaluation.train(table, chosen, hold_out=hold_out, validate=validate, seed=seed)
    if out is not None:
        model.save(out)
        model.name = os.fspath(out)
    return model


def evaluate(
    dataset: "DataSet | FilePath",
    model: "Model | FilePath | None" = None,
    *,
    method: "str | Method | None" = None,
    healthy_only: bool = False,
    window_s: float | None = None,
    hold_out: str | None = None,
    rate_hz: float | None = None,
    channels: ChannelChoice | None = None,
    seed: int = 0,
    jobs: int | None = 1,
) -> "Evaluation":
    """Test a model on recordings that are new to it or, without one, cross-validate a method.

    Folds are by recording, or by the manifest columns in `hold_out`.

    >>> evaluate("pool-runs", hold_out="speed").window_accuracy  # doctest: +SKIP
    0.9
    """
    from shaftline.training import evaluation
    from shaftline.training.methods import method_named

    if model is not None:
        if method or healthy_only or hold_out or window_s is not None:
            raise InputError(
                "--model tests a finished model; leave out --method, --healthy-only, --hold-out and --window"
            )
        model = _model(model)
        return evaluation.evaluate_model(model, _dataset(dataset, rate_hz, channels, False), jobs=jobs)
    chosen = method_named(method, healthy_only=healthy_only)
    examples = _dataset(dataset, rate_hz, channels, chosen.healthy_only)
    table = evaluation.measured(examples, chosen, window_s=window_s, jobs=jobs)
    return evaluation.cross_validate(table, chosen, hold_out=hold_out, seed=seed)


def _model(model: "Model | FilePath") -> "Model":
    return load_model(model) if isinstance(model, str | os.PathLike) else model


def _dataset(
    dataset: "DataSet | FilePath", rate_hz: float | None, channels: ChannelChoice | None, all_healthy: bool
) -> "DataSet":
    from shaftline.datasets import DataSet, read_dataset

    if not isinstance(dataset, DataSet):
        dataset = read_dataset(dataset, rate_hz=rate_hz, unlabelled="healthy" if all_healthy else None)
    return dataset.opened_with(rate_hz=rate_hz, channels=channels)
