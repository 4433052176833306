"""LabVIEW TDMS, streamed, with its scalings applied."""

import io
import logging
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from nptdms import TdmsFile
from nptdms.common import toc_properties
from nptdms.log import log_manager

from shaftline.channels.units import described
from shaftline.errors import warn
from shaftline.files.facts import Facts
from shaftline.files.series import Series, grouped, vector
from shaftline.files.stored import Stored
from shaftline.recording import BLOCK_SAMPLES

_VALUES_A_READ = 1 << 22  # npTDMS reads whole chunks, so small reads would go over a large chunk again and again
_LARGEST_CHUNK = 1 << 20  # values of one channel


class _SelfClosing(io.FileIO):
    """Stays open for as long as a source may read from it, since scanning a long file's segments again is slow."""

    def __del__(self) -> None:
        self.close()


def read(path: str) -> Stored:
    log_manager.set_level(logging.ERROR)  # it logs three lines for a cut file
    file = TdmsFile.open(_SelfClosing(path))
    # A capture saved in one write would be loaded whole for every read. npTDMS has no public way to read part of it.
    if any(len(channel) > _LARGEST_CHUNK for group in file.groups() for channel in group.channels()):
        file._reader._segments = [piece for segment in file._reader._segments for piece in _in_small_chunks(segment)]
    series = []
    for group in file.groups():
        outer = Facts(group.properties.items()).within(Facts(file.properties.items()))
        for channel in group.channels():
            if len(channel) and channel.dtype.kind in "fiubM":
                facts = Facts(channel.properties.items())
                unit = facts.text("unit")
                # LabVIEW writes a step of 1 and the date 1904 for a waveform that was never given a time.
                is_unset = (
                    facts.numbers["step"] == [1] and str(channel.properties.get("wf_start_time", "1904")) < "1905"
                )
                rate_hz = outer.rate_hz if is_unset else facts.within(outer).rate_hz
                one = vector(described(channel.name, unit), channel, len(channel))
                series.append(replace(one, folder=group.name.strip(), rate_hz=rate_hz, start_s=facts.first("start")))
    if file.file_status.incomplete_final_segment:  # the last channels lack samples that the first ones got
        warn(f"{path}: ends in the middle of a write; the samples that are whole are read")
        series = [replace(one, length=min(o.length for o in series if _are_sisters(o, one))) for one in series]
    return Stored("TDMS", grouped(path, series, max(BLOCK_SAMPLES, _VALUES_A_READ // max(len(series), 4))))


def _in_small_chunks(segment: Any) -> Iterator[Any]:
    """Segments that describe the same bytes, in chunks of one block."""
    objects = [one for one in segment.ordered_objects if one.has_data]
    is_plain = all(one.scaler_data_types is None and one.data_type.size for one in objects)  # not DAQmx, nor text
    is_large = any(one.number_values > _LARGEST_CHUNK for one in objects)
    if not (is_plain and is_large) or segment.final_chunk_lengths_override is not None:
        yield segment
        return
    lanes = [objects] if segment.toc_mask & toc_properties["kTocInterleavedData"] else [[one] for one in objects]
    position = segment.data_position
    for lane in lanes * segment.num_chunks:
        whole, rest = divmod(lane[0].number_values, BLOCK_SAMPLES)
        for count, length in filter(all, [(whole, BLOCK_SAMPLES), (1, rest)]):
            piece = copy(segment)
            piece.ordered_objects = [copy(one) for one in lane]
            for one in piece.ordered_objects:
                one.number_values, one.data_size = length, length * one.data_type.size
            piece.object_index = {one.path: k for k, one in enumerate(lane)}
            piece.data_position, piece.num_chunks = position, count
            piece.chunk_size_cached = piece.data_objects_cached = None
            position += count * sum(one.data_size for one in piece.ordered_objects)
            yield piece


def _are_sisters(one: Series, other: Series) -> bool:
    return (one.folder, one.rate_hz) == (other.folder, other.rate_hz)
