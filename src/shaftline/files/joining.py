"""Several files as the channels of one recording."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shaftline.channels.units import AUDIO_UNIT
from shaftline.errors import InputError, warn
from shaftline.recording import Block, Channel, Header, Source


class Joined:
    """The time that every part covers. Parts are lined up by their own time axes."""

    def __init__(self, parts: Sequence[Source]) -> None:
        headers = [part.header for part in parts]
        name, rate_hz = " + ".join(header.name for header in headers), headers[0].rate_hz
        if len({Path(header.name).resolve() for header in headers}) < len(headers):
            raise InputError(f"{name}: the same file is given twice; --join takes one file for each channel")
        if not all(math.isclose(header.rate_hz, rate_hz, rel_tol=1e-4) for header in headers):
            rates = ", ".join(f"{header.rate_hz:g}" for header in headers)
            raise InputError(f"{name}: are sampled at different rates ({rates} Hz); --join only files taken together")
        self.parts = parts
        self.header = Header(name, rate_hz, _channels(headers))

    def blocks(self) -> Iterator[Block]:
        rate_hz, streams = self.header.rate_hz, [part.blocks() for part in self.parts]
        heads = [next(stream, None) for stream in streams]
        given, dropped, broken = 0, 0, False
        while len(blocks := [head for head in heads if head is not None]) == len(heads):
            start_s = max(block.start_s for block in blocks)
            used = [min(round((start_s - block.start_s) * rate_hz), block.samples.shape[1]) for block in blocks]
            broken |= any(used) or any(block.after_gap for block in blocks)
            dropped += max(used)
            if not any(used):
                count = min(block.samples.shape[1] for block in blocks)
                samples = np.concatenate([block.samples[:, :count] for block in blocks])
                yield Block(samples, blocks[0].start_s, broken and given > 0)
                given, broken, used = given + count, False, [count] * len(blocks)
            heads = [
                Block(block.samples[:, n:], block.start_s + n / rate_hz)
                if n < block.samples.shape[1]
                else next(stream, None)
                for block, n, stream in zip(blocks, used, streams, strict=True)
            ]
        if not given:
            raise InputError(f"{self.header.name}: their times do not overlap; --join only files taken together")
        if dropped or blocks:
            warn(f"{self.header.name}: cover different times; only the {given / rate_hz:g} s that all share are used")


def _channels(headers: list[Header]) -> tuple[Channel, ...]:
    """Channels keep their names where those tell them apart, and take their files' names otherwise."""
    channels = [channel for header in headers for channel in header.channels]
    if len({c.name for c in channels}) == len(channels) and all(c.unit != AUDIO_UNIT for c in channels):
        return tuple(channels)
    stems = [Path(header.name).stem for header in headers]
    if len(set(stems)) < len(stems):
        stems = [
            f"{Path(header.name).resolve().parent.name}/{stem}" for header, stem in zip(headers, stems, strict=True)
        ]
    return tuple(
        replace(channel, name=stem if len(header.channels) == 1 else f"{stem}/{channel.name}")
        for header, stem in zip(headers, stems, strict=True)
        for channel in header.channels
    )
