"""The healthy-only method: how far a window lies from the healthy ones, in the view where it lies furthest.

A view's distance is scaled so that 0 is usual and 1, the threshold, lies beyond what healthy recordings reach
when they are kept out of the fit, with or without made-up background noise.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from shaftline.models.card import Calibration
from shaftline.recording import Floats
from shaftline.training.distances import Excess, Mahalanobis
from shaftline.training.export import GraphWriter
from shaftline.training.masking import masked
from shaftline.training.methods import HEALTHY_ONLY, Fitted, Lesson
from shaftline.training.speeds import SPEED_GAP, held_pitches, is_steady
from shaftline.training.splits import inner_folds
from shaftline.training.views import DescribedMethod, Outline, outlines

INNER_FOLDS = 5
LASTING_WINDOWS, DEVIATIONS = 5, 2.2
NOISY_WINDOWS, NOISE_QUANTILE = 2000, 0.995
SAME_SPEED = 0.02  # a pitch this near a known one is known, and one twice as far is new
SHARED_MARGIN = 1.4  # with several sensors, each is one more chance of a false alarm, and need not decide alone
TEMPERATURE = 0.1

Distance = Mahalanobis | Excess


class Noisy(NamedTuple):
    """Healthy windows with noise added, and which window each was."""

    described: Floats
    origin: NDArray[np.intp]


@dataclass(frozen=True)
class Gauge:
    """A scaled distance. Its room to the threshold widens from `near` to `far` as the pitch leaves `known`."""

    distance: Distance
    usual: float
    near: float
    far: float
    known: Floats

    def __call__(self, described: Floats) -> Floats:
        novelty = np.clip(np.abs(described[:, :1] - self.known).min(axis=1) / SAME_SPEED - 1, 0, 1)
        return (self.distance(described) - self.usual) / (self.near + novelty * (self.far - self.near))

    def write(self, op: GraphWriter) -> str:
        gap = op("ReduceMin", op("Abs", op("Sub", op("Gather", "features", [0], axis=1), self.known)), axes=[1])
        novelty = op("Clip", op("Sub", op("Div", gap, SAME_SPEED), 1.0), 0.0, 1.0)
        room = op("Add", op("Mul", novelty, self.far - self.near), self.near)
        return op("Div", op("Sub", self.distance.write(op), self.usual), room)


class HealthyOnly(DescribedMethod):
    name = HEALTHY_ONLY
    healthy_only = True

    def fit(self, lesson: Lesson, *, seed: int) -> Fitted:
        clean = lesson.features[lesson.rows]
        rng = np.random.default_rng(seed)
        origin = rng.integers(len(clean), size=NOISY_WINDOWS)
        noisy = Noisy(masked(clean[origin], lesson.surveyor, rng), origin)
        steady = bool(lesson.surveyor.axes) and is_steady(lesson.recording, clean[:, 0])
        kinds = ("floor", "levels", *(("lines", "tones") if steady else ("bands",)))
        chosen = outlines(clean, lesson.surveyor, kinds)
        margin = 1.0 if len(lesson.surveyor.inputs) == 1 else SHARED_MARGIN
        gauges = [_gauge(outline, lesson, clean, noisy, margin, steady=steady, seed=seed) for outline in chosen]
        op = GraphWriter()
        score = op("Max", *(gauge.write(op) for gauge in gauges))
        return Fitted(
            op.finish(score, inputs=clean.shape[1], outputs=1),
            lambda described: np.max([gauge(described) for gauge in gauges], axis=0)[:, None],
            Calibration(temperature=TEMPERATURE, threshold=1.0),
        )


def _gauge(
    outline: Outline, lesson: Lesson, clean: Floats, noisy: Noisy, noise_margin: float, *, steady: bool, seed: int
) -> Gauge:
    outline = outline._replace(fades=steady and outline.kind == "levels")
    kind, least_room = (Excess, 1.5) if outline.kind in ("lines", "tones") else (Mahalanobis, 0.1)
    # The greatest of many noisy heights says nothing until it leaves its usual range.
    usual_quantile = 0.98 if outline.kind == "lines" else 0.5
    if np.array_equal(clean[:, outline.columns][noisy.origin], noisy.described[:, outline.columns]):
        noisy = Noisy(noisy.described[:0], noisy.origin[:0])

    def fit(rows: NDArray[np.bool_]) -> Distance:
        disturbed = noisy.described[rows[noisy.origin]][: NOISY_WINDOWS // 4]
        return kind.fit(outline, clean[rows], disturbed, lesson.recording[rows])

    def room(fold: NDArray[np.intp]) -> tuple[float, float]:
        quiet, loud = np.zeros(len(clean)), np.zeros(len(noisy.origin))
        for held in (fold == k for k in np.unique(fold)):
            distance = fit(held if held.all() else ~held)
            quiet[held], loud[held[noisy.origin]] = distance(clean[held]), distance(noisy.described[held[noisy.origin]])
        usual = float(np.quantile(quiet, usual_quantile))
        # A few recordings understate the scatter of many.
        lasting = (_lasting(quiet) - usual) * (1 + 2 / (len(np.unique(lesson.recording)) + 1))
        by_noise = noise_margin * (float(np.quantile(loud, NOISE_QUANTILE)) - usual) if len(loud) else 0
        return usual, max(lasting, by_noise, least_room)

    whole = fit(np.ones(len(clean), bool))
    usual, near = room(inner_folds(lesson, INNER_FOLDS, seed, by_speed=False))
    if not steady:
        return Gauge(whole, usual, near, near, np.zeros(1))
    known = np.unique(np.quantile(held_pitches(clean[:, 0]), np.linspace(0.01, 0.99, 99), method="nearest"))
    # With nothing to go by, only a gross change counts. A floor that has room for noise has most of it already.
    far = near * (2 if outline.kind == "floor" and len(noisy.origin) else 10)
    # The trend bridges the speeds that were seen, except for a tone's whole level, which may meet a resonance.
    if outline.detrend and outline.kind != "tones":
        known = np.arange(known[0] - SPEED_GAP, known[-1] + SPEED_GAP, SAME_SPEED)
    elif len(np.unique(lesson.speed)) > 1:
        far = max(sum(room(inner_folds(lesson, INNER_FOLDS, seed))) - usual, near)
    return Gauge(whole, usual, near, far, known)


def _lasting(distances: Floats) -> float:
    """A high value of the distances that held for most of several windows running."""
    held = np.median(sliding_window_view(distances, min(LASTING_WINDOWS, len(distances))), axis=1)
    return float(max(held.mean() + DEVIATIONS * held.std(), np.quantile(held, 0.9)))
