"""Which sensor and frequencies carried a decision: what is lost when each part in turn is made like the rival's."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from shaftline.diagnosis.propeller.tally import Tally
from shaftline.models.description import fields, pitch_hz
from shaftline.models.model import Model
from shaftline.signals.spectra import interpolate

MOST_REASONS = 5
SMALLEST_SHARE = 0.05
BANDS_AN_OCTAVE = 2

Part = tuple[int, int | None]  # an input, and one of its bands or else its level


@dataclass(frozen=True)
class Evidence:
    """`feature` is "spectrum" or "level". `share` is its part of all that spoke for the label."""

    sensor: str
    feature: str
    low_hz: float | None = None
    high_hz: float | None = None
    share: float = 0.0

    def __str__(self) -> str:
        if self.low_hz is None:
            return f"the {self.feature} of {self.sensor}"
        return f"{self.sensor} at {self.low_hz:g}-{self.high_hz:g} Hz"


def explain(model: Model, tally: Tally) -> tuple[Evidence, ...]:
    """Strongest first. Empty for a method with features of its own, and for a healthy-only model's "healthy"."""
    label, sums = tally.outcome()
    card = model.card
    if label is None or card.typical is None or (card.healthy_only and label == tally.healthy):
        return ()
    rival = tally.healthy
    if rival is None or rival == label:
        rival = next(int(k) for k in np.argsort(sums.nats)[::-1] if k != label)
    mean = np.asarray(sums.features) / sums.windows
    parts = _parts(model, float(pitch_hz(mean[0], card.window_s)))
    typical = card.typical[rival]
    usual = interpolate(typical.T, np.interp(mean[:1], typical[:, 0], np.arange(len(typical))))[:, 0]
    usual[0] = mean[0]
    # Each part is both taken out of this recording and put into the rival: two that say the same would hide each other.
    swapped = np.zeros((len(parts) + 1, len(mean)), bool)
    for row, columns in zip(swapped[1:], parts.values(), strict=True):
        row[columns] = True
    logits = model.logits(model.run(np.vstack([np.where(swapped, usual, mean), np.where(swapped, mean, usual)])))
    without, alone = np.split(logits[:, label] - logits[:, rival], 2)
    losses = np.maximum(without[0] - without[1:] + alone[1:] - alone[0], 0)
    shares = losses / max(losses.sum(), 1e-9)
    ranked = sorted(zip(shares.tolist(), parts, strict=True), key=lambda pair: -pair[0])[:MOST_REASONS]
    return tuple(_evidence(model, *part, share) for share, part in ranked if share >= SMALLEST_SHARE)


def _parts(model: Model, pitch: float) -> dict[Part, list[int]]:
    """The columns of the description that belong to each."""
    parts: dict[Part, list[int]] = defaultdict(list)
    for field in fields(model.surveyor)[1:]:
        if field.places is None:
            parts[field.input, None] += field.columns.tolist()
            continue
        hertz = field.places * (pitch if field.kind in ("lines", "under") else 1)
        bands = np.floor(BANDS_AN_OCTAVE * np.log2(hertz[hertz < model.card.inputs[field.input].band_hz]))
        for band, column in zip(bands.astype(int).tolist(), field.columns.tolist(), strict=False):
            parts[field.input, band].append(column)
    return parts


def _evidence(model: Model, k: int, band: int | None, share: float) -> Evidence:
    one = model.card.inputs[k]
    if band is None:
        return Evidence(one.title, "level", share=round(share, 2))
    low, high = (float(f"{min(2 ** (edge / BANDS_AN_OCTAVE), one.band_hz):.2g}") for edge in (band, band + 1))
    return Evidence(one.title, "spectrum", low, high, round(share, 2))
