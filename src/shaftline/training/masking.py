"""What made-up background noise would do to a description. A model that has seen this does not take rain for damage."""

import numpy as np

from shaftline.models.description import fields, pitch_hz
from shaftline.models.survey import Surveyor
from shaftline.recording import Floats
from shaftline.signals.spectra import centred, interpolate

SNR_DB = (-2.0, 30.0)
SLOPES = (-4.0, 1.0)  # of power against frequency: from distant shipping to snapping shrimp
KNOTS_AN_OCTAVE = 1.5
HUMPS = (0.3, 2.0)  # nats, RMS, at each knot
CALL_SHARE, CALL_OCTAVES, CALL_NATS = 0.3, 0.2, 8.0  # a narrow hump, such as a whale's song
TONAL_SHARE, TONES, TONE_NATS = 0.3, 0.06, 4.0  # of the noises; of the bands in such a noise; their greatest height


def masked(described: Floats, surveyor: Surveyor, rng: np.random.Generator) -> Floats:
    """A copy in which every window of sound or vibration has noise of another colour and level added."""
    result, layout = described.copy(), {(field.kind, field.input): field for field in fields(surveyor)}
    for k, axes in surveyor.axes.items():
        if surveyor.inputs[k].keeps_level:
            continue
        bands, floor, lines, under = (layout[kind, k] for kind in ("bands", "floor", "lines", "under"))
        assert bands.places is not None and floor.places is not None and lines.places is not None
        noise = _Noise(len(described), bands.places[0], bands.places[-1], rng)
        levels, added = described[:, bands.columns], noise.at(bands.places[None]) + noise.tones(len(bands.columns))
        widths = np.diff(axes.band_edges)
        gain = np.log(np.exp(levels) @ widths / (np.exp(added) @ widths))[:, None]
        gain -= rng.uniform(*SNR_DB, gain.shape) * np.log(10) / 10
        result[:, bands.columns] = centred(np.logaddexp(levels, added + gain))

        # The floor has a zero of its own. Between the lines, it and the bands are the same thing.
        at_floor = interpolate(levels, np.interp(floor.places, bands.places, np.arange(len(bands.places))))
        gain -= np.quantile(at_floor - described[:, floor.columns], 0.25, axis=1, keepdims=True)
        raised = np.logaddexp(described[:, floor.columns], noise.at(floor.places[None]) + gain)
        result[:, floor.columns] = centred(raised)

        added = noise.at(pitch_hz(described[:, :1], surveyor.window_s) * lines.places) + gain
        heights, beneath = described[:, lines.columns], described[:, under.columns]
        covered = np.logaddexp(beneath, added)
        tops = np.logaddexp(
            heights + beneath, added + noise.tones(len(lines.columns)) + rng.uniform(0, 1.2, added.shape)
        )
        result[:, lines.columns] = np.where(heights > 0, tops - covered, 0)
        result[:, under.columns] = covered - raised.mean(axis=1, keepdims=True)
    return result


class _Noise:
    """A random spectrum for each window, in nats."""

    def __init__(self, count: int, lowest_hz: float, highest_hz: float, rng: np.random.Generator) -> None:
        self._lowest_hz, self._rng = lowest_hz, rng
        octaves = np.arange(np.log2(highest_hz / lowest_hz) * KNOTS_AN_OCTAVE + 2) / KNOTS_AN_OCTAVE
        corners = rng.uniform(0, octaves[-1], (count, 1))  # under its corner a noise is flat, or falls away
        slopes = np.where(octaves > corners, rng.uniform(*SLOPES, (count, 1)), rng.uniform(-1, 2, (count, 1)))
        self._knots = slopes * (octaves - corners) * np.log(2) + rng.normal(
            0, rng.uniform(*HUMPS, (count, 1)), slopes.shape
        )
        self._call_octave = rng.uniform(0, octaves[-1], (count, 1))
        self._call_nats = (rng.random((count, 1)) < CALL_SHARE) * rng.uniform(0, CALL_NATS, (count, 1))
        self._tonal = rng.random((count, 1)) < TONAL_SHARE

    def at(self, hertz: Floats) -> Floats:
        places = np.clip(np.log2(hertz / self._lowest_hz) * KNOTS_AN_OCTAVE, 0, self._knots.shape[1] - 1.001)
        below = places.astype(np.intp)
        first, second = (np.take_along_axis(self._knots, index, axis=1) for index in (below, below + 1))
        call = self._call_nats * np.exp(-np.square((places / KNOTS_AN_OCTAVE - self._call_octave) / CALL_OCTAVES))
        return first + (second - first) * (places - below) + call

    def tones(self, bands: int) -> Floats:
        shape = len(self._knots), bands
        return self._tonal * (self._rng.random(shape) < TONES) * self._rng.uniform(0, TONE_NATS, shape)
