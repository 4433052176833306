"""WAV, RF64, FLAC and their kin. What such a file cannot hold (names, units, scale) is kept in its comment."""

import json
import math
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from shaftline.channels.units import AUDIO_UNIT
from shaftline.errors import InputError, warn
from shaftline.files.stored import FORMAT_VERSION, Chunk, Group, Stored, check_version
from shaftline.recording import BLOCK_SAMPLES, Channel, Floats, Header, Source

_NOTE = '{"shaftline":'
_WAV_LIMIT_BYTES = (1 << 32) - (1 << 16)
_FLAC_CHANNELS, _FLAC_RATE_HZ = 8, 655_350


def read(path: str) -> Stored:
    with soundfile.SoundFile(path) as file:
        note: dict[str, Any] = json.loads(file.comment) if file.comment.startswith(_NOTE) else {}
        count, rate_hz, kind, subtype = file.channels, file.samplerate, file.format, file.subtype
        if re.search(r"data : \d+ \(should be", file.extra_info):
            warn(f"{path}: its header gives another length than it holds; {file.frames} samples are read")
    check_version(path, note.get("shaftline", FORMAT_VERSION))
    if len(note.get("channels", ())) != count or _whole(note["rate_hz"]) != rate_hz:
        note = {}  # an editor has changed the sound and kept the comment
    channels = [Channel(*pair) for pair in note.get("channels", [(f"CH{k + 1}", AUDIO_UNIT) for k in range(count)])]
    dtype = "float64" if subtype in ("DOUBLE", "PCM_32") else "float32"
    scales = np.array(note.get("scales", [1] * count), dtype)[:, None]

    def chunks() -> Iterator[Chunk]:
        with soundfile.SoundFile(path) as file:
            while len(frames := file.read(BLOCK_SAMPLES, dtype, always_2d=True)):
                yield Chunk(np.multiply(frames.T, scales, order="C"))

    group = Group(
        tuple(channels),
        chunks,
        rate_hz=note.get("rate_hz", float(rate_hz)),
        start_s=note.get("start_s", 0.0),
        full_scale=None if note or "PCM" not in subtype else 1.0,
    )
    return Stored(f"{kind} ({subtype})", [group])


def write(source: Source, path: Path) -> None:
    header, is_flac = source.header, path.suffix.lower() == ".flac"
    count = len(header.channels)
    if is_flac and (count > _FLAC_CHANNELS or header.rate_hz > _FLAC_RATE_HZ):
        raise InputError(f"{header.name}: FLAC holds {_FLAC_CHANNELS} channels up to {_FLAC_RATE_HZ} Hz; write .wav")
    # The scale and the size must be known before the first sample is written, so the samples wait on disk.
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        peaks, start_s = np.zeros(count), None
        for block in source.blocks():
            if block.after_gap and start_s is not None:
                raise InputError(f"{header.name}: has a gap, which sound files cannot mark; write .csv or .parquet")
            start_s = block.start_s if start_s is None else start_s
            peaks = np.maximum(peaks, np.abs(block.samples).max(axis=1, initial=0))
            spool.write(block.samples.T.astype(np.float32, order="C").data)
        scales = _scales(header, peaks) if is_flac else np.ones(count)
        kind = "FLAC" if is_flac else "RF64" if spool.tell() > _WAV_LIMIT_BYTES else "WAV"
        spool.seek(0)
        subtype = "PCM_24" if is_flac else "FLOAT"
        with soundfile.SoundFile(path, "w", _whole(header.rate_hz), count, subtype, format=kind) as file:
            file.comment = _note(header, start_s or 0.0, scales)
            while data := spool.read(4 * count * BLOCK_SAMPLES):
                file.write(np.frombuffer(data, np.float32).reshape(-1, count) / scales.astype(np.float32))


def _scales(header: Header, peaks: Floats) -> Floats:
    """Powers of two that bring each channel just within full scale."""
    as_it_is = [c.unit == AUDIO_UNIT and peak <= 1 for c, peak in zip(header.channels, peaks, strict=True)]
    return np.where(as_it_is, 1.0, 2.0 ** np.frexp(peaks)[1])


def _note(header: Header, start_s: float, scales: Floats) -> str:
    note = {
        "shaftline": FORMAT_VERSION,
        "channels": [(channel.name, channel.unit) for channel in header.channels],
        "scales": scales.tolist(),
        "rate_hz": header.rate_hz,
        "start_s": float(start_s),
    }
    return json.dumps(note, separators=(",", ":"))


def _whole(rate_hz: float) -> int:
    return math.ceil(rate_hz - 0.5) or 1
