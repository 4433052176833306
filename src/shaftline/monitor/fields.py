"""Kinds of value that several tables of a vessel's settings share."""

import ipaddress
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from shaftline.errors import ShaftlineError

_settings_folder: ContextVar[Path] = ContextVar("settings_folder")


@contextmanager
def paths_from(folder: Path) -> Iterator[None]:
    """Within the block, relative paths in settings start at `folder`, wherever the monitor was started."""
    token = _settings_folder.set(folder)
    try:
        yield
    finally:
        _settings_folder.reset(token)


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Put the setting's key in front of any error that the block raises."""
    try:
        yield
    except ShaftlineError as error:
        raise type(error)(f"{key}: {error}") from error


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def as_name(text: str) -> str:
    """Any text as a name that is safe in an MQTT topic and a URL."""
    return re.sub(r"[^\w .-]", "_", text).strip(" .")[:64] or "_"


def _name(text: str) -> str:
    if text != as_name(text):
        raise ValueError(f"a name is up to 64 letters, digits, spaces, dots, - and _; try {as_name(text)!r}")
    return text


def _host(text: str) -> str:
    """One that is merely absent is retried for ever, so one that can never be found must be refused at once."""
    host = text.strip()
    if not re.fullmatch(r"[\w.-]+", host):
        try:
            return str(ipaddress.IPv6Address(host.strip("[]")))
        except ValueError:
            raise ValueError(f"must be a name or an address alone, with any port under port, got {text!r}") from None
    return host


def _channel_names(value: object) -> object:
    """A channel may be given by its number."""
    if isinstance(value, dict):
        return {name: str(channel) for name, channel in value.items()}
    if isinstance(value, list):
        return [str(channel) for channel in value]
    return str(value) if isinstance(value, int) else value


def _existing(path: Path) -> Path:
    if not os.access(path, os.R_OK):
        raise ValueError(f"{path} is not there, or may not be read")
    return path


Name = Annotated[str, AfterValidator(_name)]
Place = Annotated[Path, AfterValidator(lambda path: _settings_folder.get(Path()) / path.expanduser())]
Existing = Annotated[Place, AfterValidator(_existing)]
Host = Annotated[str, AfterValidator(_host)]
Chosen = Annotated[str | tuple[str, ...] | dict[str, str] | None, BeforeValidator(_channel_names)]  # as --channels
Port = Annotated[int, Field(ge=1, le=65535)]
Secret = Annotated[str, Field(repr=False, coerce_numbers_to_str=True)]
Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)
