"""LabVIEW TDMS, streamed, with its scalings applied."""

import io
from dataclasses import replace

from nptdms import TdmsFile

from shaftline.channels.units import described
from shaftline.files.facts import Facts
from shaftline.files.series import grouped, vector
from shaftline.files.stored import Stored
from shaftline.recording import BLOCK_SAMPLES

_VALUES_A_READ = 1 << 22  # npTDMS reads whole chunks, so small reads would go over a large chunk again and again


class _SelfClosing(io.FileIO):
    """Stays open for as long as a source may read from it, since scanning a long file's segments again is slow."""

    def __del__(self) -> None:
        self.close()


def read(path: str) -> Stored:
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
    return Stored("TDMS", grouped(path, series, max(BLOCK_SAMPLES, _VALUES_A_READ // max(len(series), 4))))
