"""LabVIEW TDMS, streamed, with its scalings applied."""

import io
import logging
from dataclasses import replace

from nptdms import TdmsFile
from nptdms.log import log_manager

from shaftline.channels.units import described
from shaftline.files.decoding import warn
from shaftline.files.facts import Facts
from shaftline.files.series import Series, grouped, vector
from shaftline.files.stored import Stored
from shaftline.recording import BLOCK_SAMPLES

_VALUES_A_READ = 1 << 22  # npTDMS reads whole chunks, so small reads would go over a large chunk again and again


class _SelfClosing(io.FileIO):
    """Stays open for as long as a source may read from it, since scanning a long file's segments again is slow."""

    def __del__(self) -> None:
        self.close()


def read(path: str) -> Stored:
    log_manager.set_level(logging.ERROR)  # it logs three lines for a cut file
    file = TdmsFile.open(_SelfClosing(path))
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


def _are_sisters(one: Series, other: Series) -> bool:
    return (one.folder, one.rate_hz) == (other.folder, other.rate_hz)
