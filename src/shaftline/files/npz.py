"""NumPy's own files. Nothing in them is ever unpickled."""

from pathlib import Path

import numpy as np

from shaftline.files.stored import FORMAT_VERSION
from shaftline.recording import Recording, Source


def write(source: Source, path: Path) -> None:
    recording = Recording.from_source(source)
    with path.open("wb") as file:
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            samples=recording.samples,
            rate_hz=recording.rate_hz,
            start_s=recording.start_s,
            channels=recording.channels,
            units=[channel.unit for channel in recording.header.channels],
            gaps=np.reshape(recording.gaps, (-1, 2)),
        )
