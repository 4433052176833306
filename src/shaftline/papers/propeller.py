"""The propeller paper: Tables 2 to 4, its spectra and t-SNE maps, and the harder tests."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from shaftline.datasets import read_dataset
from shaftline.papers import published, rocket
from shaftline.papers.contenders import Contender, EachSensorAlone, Network, accuracies, yardsticks
from shaftline.papers.measured import measured_table
from shaftline.papers.parts import Part
from shaftline.papers.propeller_data import UNSEEN_PROPELLERS, UNSEEN_PWM_US, harder_parts, paper_parts
from shaftline.papers.reproduction import Experiment, Plate, Reproduction
from shaftline.papers.tables import Table, ranking
from shaftline.papers.workspace import Workspace
from shaftline.recording import Floats
from shaftline.reports import paper_plots
from shaftline.simulation.thruster import CONDITIONS, PAPER_PWM_US

SHOWN_PWM_US = 1600  # the paper's 1273 rpm
MAPPED_WINDOWS = 800
TIMED_WINDOWS = 100


class PropellerExperiment(Experiment):
    sea_noise: Path | None = None
    """A folder of hydrophone clips."""
    drone: Path | None = None
    """A measured data set of one sensor."""

    @property
    def usual_options(self) -> dict[str, Any]:
        return {} if self.full else {"epochs": 12}


def reproduce_propeller(out: Path, experiment: PropellerExperiment, *, jobs: int | None = 1) -> Reproduction:
    """Write results.json and report.html to `out`. Run again, it goes on from where it was."""
    windows, seed = experiment.windows or (500 if experiment.full else 60), experiment.seed
    method, work = experiment.method, Workspace(out, jobs=jobs)
    course, test = paper_parts(windows, seed)
    harder = harder_parts(max(windows // 25, 4), seed, experiment.sea_noise) if experiment.harder else {}
    drone = read_dataset(experiment.drone) if experiment.drone else None
    networks = [
        (EachSensorAlone if name == "cnn-mixed" else Network)(method(name), course, work)
        for name in published.SPECTRUM_NETWORKS
    ]
    contenders = [*networks, *(yardsticks(course, work) if harder else ())]
    # First, so that a data set that will not do is refused before the long part.
    measured = {"measured": measured_table(drone, method("cnn"), work, seed=seed)} if drone else {}

    tables = {
        "table_2": _by_condition(contenders, test),
        "table_3": _by_speed(networks[-1], test),
        "table_4": _prediction_times(networks, test),
        **({"harder": _harder(contenders, test, harder, experiment)} if harder else {}),
        **measured,
    }
    split = (
        f"The paper's own split, which leaks: each of the {len(test.cells)} runs (4 propellers at 8 speeds) gives "
        f"{len(course.train.span)} s to training, {len(course.validation.span)} s to validation and its last "
        f"{len(test.span)} s to the test. The same propellers, in the same runs, are on both sides."
    )
    reproduction = Reproduction(
        paper=published.PROPELLER_TITLE,
        split=split,
        tables=tables,
        experiment=experiment,
        contenders=contenders,
        tests={"paper": test, **harder},
        plates=[_spectra(networks[-1], test), _maps(networks, test)],
    )
    reproduction.write(out, work)
    return reproduction


def _shares_right(contender: Contender, test: Part) -> Floats:
    """(conditions, speeds)."""
    return contender.right(test).reshape(len(CONDITIONS), len(PAPER_PWM_US), -1).mean(axis=2)


def _with_average(columns: Sequence[object], shares: Floats) -> dict[str, float]:
    return dict(zip([*map(str, columns), "average"], [*shares.tolist(), float(shares.mean())], strict=True))


def _by_condition(contenders: Sequence[Contender], test: Part) -> Table:
    ours = {one.name: _with_average(list(CONDITIONS), _shares_right(one, test).mean(axis=1)) for one in contenders}
    notes = (
        ranking(ours, published.PROPELLER_2, "average"),
        f"One of the {len(test)} test windows is {100 / len(test):.2f} points. Fouled is the paper's silicon.",
    )
    return Table("Table 2. Accuracy in % by input and propeller", ours, published.PROPELLER_2, notes)


def _by_speed(merged: Network, test: Part) -> Table:
    shares = zip(CONDITIONS, _shares_right(merged, test), strict=True)
    ours = {condition: _with_average(PAPER_PWM_US, row) for condition, row in shares}
    return Table("Table 3. The merged CNN's accuracy in % by command in µs", ours, published.PROPELLER_3)


def _prediction_times(networks: Sequence[Network], test: Part) -> Table:
    first = next(test.read(networks[0].work))
    windows = np.resize(first, (TIMED_WINDOWS, *first.shape[1:]))

    def seconds(network: Network) -> float:
        started = time.thread_time()
        network.run(network.features(windows))
        return time.thread_time() - started

    ours = {network.name: {"seconds": min(seconds(network) for _ in range(5))} for network in networks}
    note = (
        "Ours is the time of one CPU core for the FFT and the network, without a model file's gate, and the mixed "
        "network judges both spectra. The paper's is from a GTX 1080 Ti."
    )
    return Table(
        f"Table 4. Time to predict {TIMED_WINDOWS} windows", ours, published.PROPELLER_4, (note,), ("seconds",)
    )


def _harder(
    contenders: Sequence[Contender], test: Part, harder: dict[str, Part], experiment: PropellerExperiment
) -> Table:
    ours = accuracies(contenders, {"paper's split": test, **harder})
    notes = [
        "The same trained models. New runs: the same propellers and speeds, with the hydrophone placed anew. "
        f"Unseen speeds: {', '.join(map(str, UNSEEN_PWM_US))} µs. Unseen propellers: {UNSEEN_PROPELLERS} others of "
        "each condition. A window that the default method declines to judge counts as wrong.",
        "Sea noise: the new runs, with measured clips added to the sound."
        if experiment.sea_noise
        else "Sea noise was not tried: give --sea-noise a folder of hydrophone clips.",
        *([] if experiment.drone else ["No measured data set was tried: give one to --drone."]),
        *rocket.notes(),
    ]
    return Table("Harder tests, accuracy in %", ours, notes=tuple(notes))


def _spectra(network: Network, test: Part) -> Plate:
    cells = test.cells[PAPER_PWM_US.index(SHOWN_PWM_US) :: len(PAPER_PWM_US)]
    spectra = np.concatenate([network.features(one) for one in Part(cells, test.span[:1]).read(network.work)])
    figure = paper_plots.spectra_figure(spectra, list(CONDITIONS), [one.title for one in network.inputs])
    caption = f"One simulated second of each propeller at {SHOWN_PWM_US} µs, as the networks are given it."
    return Plate("Spectra (the paper's Figure 15)", caption, [figure])


def _maps(networks: Sequence[Network], test: Part) -> Plate:
    part = Part(test.cells, test.span[:: -(-len(test) // MAPPED_WINDOWS)])

    def mapped(network: Network) -> list[list[float]]:
        embedding = np.concatenate([network.outputs(windows, output=1) for windows in part.read(network.work)])
        return TSNE(max_iter=500, random_state=network.course.seed).fit_transform(np.concatenate(embedding)).tolist()

    maps = {}
    for network in networks:
        points = np.array(
            network.work.remembered(f"{network.name}-map", (network.identity, part), partial(mapped, network))
        )
        maps[network.name] = points, np.repeat(part.truth(network.course.labels), len(points) // len(part))
    caption = "Each network's pooled features of simulated test windows."
    return Plate("t-SNE maps (the paper's Figure 16)", caption, [paper_plots.maps_figure(maps, list(CONDITIONS))])
