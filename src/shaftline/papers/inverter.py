"""The inverter paper: Tables 3 to 5, its curves, confusion matrices and waveforms, and the harder tests."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from shaftline.channels import phase_currents
from shaftline.models.packets import block_means
from shaftline.papers import published, rocket
from shaftline.papers.contenders import Contender, Network, accuracies, yardsticks
from shaftline.papers.inverter_data import (
    FAULTS,
    LABELS,
    PAPER_SNR_DB,
    SETTLING_S,
    harder_parts,
    paper_drive,
    paper_parts,
)
from shaftline.papers.parts import Part
from shaftline.papers.reproduction import Experiment, Plate, Reproduction
from shaftline.papers.tables import Table, ranking
from shaftline.papers.workspace import Workspace
from shaftline.recording import Floats
from shaftline.reports import drive_plots, paper_plots
from shaftline.simulation.drive import simulate_drive
from shaftline.switches import CATEGORIES, category, with_paper_name
from shaftline.training.nets.sequence_methods import WINDOW_S

NOISE_TRAINED, TRAINING_SNR_DB = "res-bilstm-noise-trained", -13
ROCKET_STEPS = 120
SHOWN_TORQUE_PU = 0.65


class InverterExperiment(Experiment):
    window_s: float = Field(WINDOW_S, ge=0.001, le=0.25)
    speed_pu: float = Field(1.0, ge=0.05, le=1.5)
    """Of the paper's 170 rpm."""

    @property
    def usual_options(self) -> dict[str, Any]:
        return {"settle": False} | ({} if self.full else {"iterations": 2000})


def reproduce_inverter(out: Path, experiment: InverterExperiment, *, jobs: int | None = 1) -> Reproduction:
    """Write results.json and report.html to `out`. Run again, it goes on from where it was."""
    windows = experiment.windows or (320 if experiment.full else 80)
    where = experiment.window_s, experiment.speed_pu, experiment.seed
    method, work = experiment.method, Workspace(out, jobs=jobs)
    course, test = paper_parts(windows, *where)
    noisy = {snr_db: replace(test, snr_db=snr_db) for snr_db in PAPER_SNR_DB}
    harder = harder_parts(test, *where) if experiment.harder else {}
    five = [Network(method(name), course, work) for name in published.SEQUENCE_NETWORKS]
    networks, res_bilstm = list(five), five[-1]
    if harder:
        networks.append(Network(method("res-bilstm", snr_db=TRAINING_SNR_DB), course, work, name=NOISE_TRAINED))
    contenders = [*networks, *(yardsticks(course, work, for_rocket=_averaged) if harder else ())]

    tables = {
        "table_3": _training(five, test),
        "table_4": _in_noise(contenders, test, noisy),
        "table_5": _by_class(res_bilstm, noisy),
        **({"harder": _harder(contenders, harder)} if harder else {}),
    }
    counts = course.counts(test)
    split = (
        f"{sum(counts.values())} windows of {course.window_s:g} s, {windows} of each of the 22 conditions, split "
        "8:1:1 as in the paper. Each is a run of its own, of the same motor, speed and range of torque."
    )
    lowest = min(noisy)
    clean = {network.name: _confusion(network, test) for network in five}
    in_noise = {network.name: _confusion(network, noisy[lowest]) for network in five}
    drive = paper_drive((), torque_pu=SHOWN_TORQUE_PU, speed_pu=experiment.speed_pu)
    reproduction = Reproduction(
        paper=published.INVERTER_TITLE,
        split=split,
        tables=tables,
        experiment=experiment,
        contenders=contenders,
        tests={"paper": test, **harder},
        facts={
            "confusion": {"labels": LABELS, "clean": clean, f"{lowest} dB": in_noise},
            "drive": drive.model_dump(),
            "settling_s": SETTLING_S,
        },
        plates=[
            _curves(five),
            _confusions("clean (the paper's Figure 13)", clean),
            _confusions(f"at {lowest} dB (the paper's Figure 14)", in_noise),
            *_waveforms(experiment),
        ],
    )
    reproduction.write(out, work)
    return reproduction


def _averaged(windows: Floats) -> Floats:
    """MiniRocket gets what helps the networks: currents averaged in blocks, at one scale for the window."""
    currents = block_means(windows, ROCKET_STEPS)
    return currents / np.sqrt(np.square(currents).mean(axis=(1, 2), keepdims=True))


def _training(networks: Sequence[Network], test: Part) -> Table:
    ours = {
        network.name: {
            "mean training accuracy": float(np.mean(network.history.accuracy)),
            "mean training loss": float(np.mean(network.history.loss)),
            "test accuracy": network.accuracy(test),
        }
        for network in networks
    }
    notes = (
        *(ranking(ours, published.INVERTER_3, column) for column in ("test accuracy", "mean training accuracy")),
        f"Means are over {len(networks[0].history.loss)} mini-batches (the paper: 10000). "
        f"One of the {len(test)} test windows is {100 / len(test):.2f} points. wavelet-cnn is the paper's CNN.",
    )
    return Table("Table 3. Training, accuracy in %", ours, published.INVERTER_3, notes, ("mean training loss",))


def _in_noise(contenders: Sequence[Contender], test: Part, noisy: dict[int, Part]) -> Table:
    ours = accuracies(contenders, {"clean": test, **{f"{snr_db} dB": part for snr_db, part in noisy.items()}})
    paper = {
        name: {"clean": published.INVERTER_3[name]["test accuracy"], **row}
        for name, row in published.INVERTER_4.items()
    }
    notes = (
        ranking(ours, paper, f"{min(noisy)} dB"),
        "White noise is added to the raw test currents. The coefficient sequences are averaged in blocks, which the "
        "paper does not speak of, and which takes out much of that noise.",
    )
    return Table("Table 4. Accuracy in % under noise", ours, paper, notes)


def _by_class(network: Network, noisy: dict[int, Part]) -> Table:
    ours: published.Cells = {label: {} for label in LABELS}
    for snr_db in published.TABLE_5_SNR_DB:
        truth, said = noisy[snr_db].truth(LABELS), network.answers(noisy[snr_db])[:, 0]
        scores = precision_recall_fscore_support(truth, said, zero_division=0)
        for score, values in zip(("precision", "recall", "f1"), scores, strict=False):
            for label, value in zip(LABELS, values.tolist(), strict=True):
                ours[label][f"{snr_db} dB {score}"] = value
    return Table("Table 5. The Res-BiLSTM by class, in %", ours, published.INVERTER_5)


def _harder(contenders: Sequence[Contender], harder: dict[str, Part]) -> Table:
    notes = (
        f"The same trained models, which saw 30-100 % torque and one speed. {NOISE_TRAINED} saw added noise too. "
        "A window that the default method declines to judge counts as wrong.",
        *rocket.notes(),
    )
    return Table("Harder tests, accuracy in %", accuracies(contenders, harder), notes=notes)


def _confusion(network: Network, part: Part) -> list[list[int]]:
    return confusion_matrix(part.truth(LABELS), network.answers(part)[:, 0]).tolist()


def _confusions(title: str, counts: dict[str, list[list[int]]]) -> Plate:
    figure = paper_plots.confusions_figure(counts, LABELS)
    return Plate(f"Confusion matrices, {title}", "Counts of simulated test windows.", [figure])


def _curves(networks: Sequence[Network]) -> Plate:
    figure = paper_plots.curves_figure({one.name: (one.history.accuracy, one.history.loss) for one in networks})
    return Plate(
        "Training curves (the paper's Figure 12)", "Running means over mini-batches of simulated data.", [figure]
    )


def _waveforms(experiment: InverterExperiment) -> list[Plate]:
    plates = []
    for label, meaning in CATEGORIES.items():
        fault = next(fault for fault in FAULTS if category(fault) == label)
        onset_s = 2 * WINDOW_S / experiment.speed_pu
        drive = paper_drive(fault, torque_pu=SHOWN_TORQUE_PU, speed_pu=experiment.speed_pu, at_s=onset_s)
        shown = drive_plots.excerpt(
            phase_currents(simulate_drive(drive, duration_s=2.5 * onset_s, seed=experiment.seed))
        )
        opened = " and ".join(map(with_paper_name, fault))
        figures = [
            drive_plots.currents_figure(shown, ([(onset_s, opened)], ())),
            drive_plots.vector_figure(shown, onset_s),
        ]
        caption = f"Simulated currents and their traces at {SHOWN_TORQUE_PU:.0%} torque (the paper's Figures 4 and 5)."
        plates.append(Plate(f"{label}: {meaning}", caption, figures))
    return plates
