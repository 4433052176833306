"""Where live samples come from. Each kind is a table of settings that can also deliver its samples."""

from typing import Annotated, Any

from pydantic import PlainValidator

from shaftline.monitor.sources.base import Input
from shaftline.monitor.sources.devices import NiDaq, SoundCard
from shaftline.monitor.sources.folder import Folder
from shaftline.monitor.sources.played import Given, Replay, Simulator
from shaftline.monitor.sources.raw import StandardInput, TcpStream
from shaftline.recording import Source

KINDS: dict[str, type[Input]] = {
    kind.model_fields["kind"].default: kind
    for kind in (SoundCard, NiDaq, StandardInput, TcpStream, Folder, Replay, Simulator)
}


def _of_its_kind(table: Any) -> Input:
    if isinstance(table, Input):
        return table
    if isinstance(table, Source):
        return Given(given=table)
    kind = str(table.get("kind", "")).strip().lower() if isinstance(table, dict) else ""
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, got {kind!r}")
    return KINDS[kind].model_validate({**table, "kind": kind})


AnyInput = Annotated[Input, PlainValidator(_of_its_kind)]
