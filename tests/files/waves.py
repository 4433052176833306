"""A small three-phase capture, and ways to write it and read it back."""

import numpy as np

from shaftline.files import open_source
from shaftline.recording import Recording

RATE_HZ = 5000.0
TIMES_S = np.arange(300) / RATE_HZ


def currents(times_s):
    return np.round(10 * np.sin(2 * np.pi * 50 * times_s - np.array([[0.3], [2.4], [4.5]])), 4)


CURRENTS = currents(TIMES_S)


def rows(template="{t:.4f},{a},{b},{c}", times_s=TIMES_S, samples=CURRENTS):
    """A line for each sample. The template may use its number n, and its time as t, ms or us."""
    return [
        template.format(n=n, t=t, ms=1e3 * t, us=1e6 * t, a=a, b=b, c=c)
        for n, (t, a, b, c) in enumerate(zip(times_s.tolist(), *samples.tolist(), strict=True))
    ]


def saved(folder, lines, name="capture.csv", encoding="utf-8", newline="\n"):
    path = folder / name
    path.write_bytes("".join(line + newline for line in lines).encode(encoding))
    return path


def read(what, **options):
    return Recording.from_source(open_source(what, **options))


def units(recording):
    return [channel.unit for channel in recording.header.channels]


def assert_is_the_capture(recording, atol=1e-9):
    assert recording.rate_hz == RATE_HZ
    assert recording.gaps == ()
    np.testing.assert_allclose(recording.samples, CURRENTS, atol=atol)
