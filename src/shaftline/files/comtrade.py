"""COMTRADE, as protection relays write it. Values are as recorded, primary or secondary."""

import re
from collections.abc import Iterator
from pathlib import Path

import comtrade
import numpy as np

from shaftline.errors import InputError, warn
from shaftline.files.decoding import read_text, refuse_larger
from shaftline.files.formats import sibling
from shaftline.files.stored import Chunk, Group, Stored, numbered
from shaftline.recording import Channel

LIMIT_BYTES = 256 << 20

_VALUE_BYTES = {"BINARY": 2, "BINARY32": 4, "FLOAT32": 4}
_OPTIONS = {"use_numpy_arrays": True, "use_double_precision": True, "ignore_warnings": True}


def read(path: str) -> Stored:
    record = comtrade.Comtrade(**_OPTIONS)
    if Path(path).suffix.lower() == ".cff":
        _refuse_large(path)
        count = record.load(path).total_samples
    else:
        count = _read_pair(path, record)
    settings = record.cfg
    if not record.analog:
        return Stored("COMTRADE", [])
    values, times_s = np.array(record.analog)[:, :count], np.array(record.time)[:count]
    rates = {rate for rate, _ in settings.sample_rates}
    is_stamped = len(rates) > 1 or 0 in rates
    straight = np.linspace(times_s[0], times_s[-1], len(times_s))

    def chunks() -> Iterator[Chunk]:
        yield Chunk(values, times_s if is_stamped else None)

    group = Group(
        tuple(Channel(channel.name.strip(), channel.uu.strip()) for channel in settings.analog_channels),
        chunks,
        time_from="the records' times" * is_stamped,
        # A relay that follows the grid's frequency varies its rate on purpose: that is no jitter.
        uneven=bool(np.abs(times_s - straight).max() > 2 * settings.time_base * settings.timemult),
        rate_hz=None if is_stamped else rates.pop(),
    )
    return Stored(f"COMTRADE {settings.rev_year}, {settings.ft.lower()}", [numbered(group)])


def _read_pair(path: str, record: comtrade.Comtrade) -> int:
    """The library fills whatever the data file lacks with zeros, so the records are counted here."""
    settings_path, data_path = sibling(Path(path), ".cfg"), sibling(Path(path), ".dat")
    if settings_path is None or data_path is None:
        raise InputError(f"{path}: COMTRADE needs a .cfg and a .dat of the same name; put them side by side")
    _refuse_large(str(data_path))
    text = re.sub(r"\n\s*\n(?=\d+,)", "\n", read_text(settings_path))
    settings = comtrade.Cfg(ignore_warnings=True)
    settings.read(text)
    data: bytes | list[str]
    if settings.ft.upper() in _VALUE_BYTES:
        size = 8 + _VALUE_BYTES[settings.ft.upper()] * settings.analog_count + 2 * -(-settings.status_count // 16)
        data = data_path.read_bytes()
        count = len(data) // size
        data = data[: count * size]
    else:
        lines = data_path.read_text("latin-1").splitlines()
        data = [line for line in lines if line.count(",") > settings.analog_count + settings.status_count]
        count = len(data)
    stated = settings.sample_rates[-1][1]
    if not count or stated > 100 * count:
        raise InputError(f"{data_path}: holds {count} of the {stated} records that its .cfg lists; copy it again")
    if count != stated:
        warn(f"{path}: its header says {stated} samples, but it holds {count}; {min(count, stated)} are read")
    record.read(text, data)
    return min(count, stated)


def _refuse_large(path: str) -> None:
    refuse_larger(path, LIMIT_BYTES, "COMTRADE", "export a shorter record, or CSV")
