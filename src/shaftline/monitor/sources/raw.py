"""Raw samples, one of each channel after another, on standard input or from a TCP server."""

import math
import os
import socket
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np

from shaftline.monitor.fields import Host, Lower, Port
from shaftline.monitor.sources.base import BLOCK_S, Sampler, Session, Stream
from shaftline.recording import Block

READ_BYTES = 1 << 16
STANDARD_INPUT = 0


class Raw(Sampler):
    format: Annotated[Literal["int16", "int32", "float32", "float64"], Lower]
    byte_order: Annotated[Literal["little", "big"], Lower] = "little"

    def _blocks(self, session: Session, read: Callable[[int], bytes]) -> Iterator[Block]:
        """`read` is told how many bytes the next block lacks, and may give more or fewer."""
        dtype = np.dtype(self.format).newbyteorder(self.byte_order)
        frame, stride = dtype.itemsize * len(self.channels), self.stride(session, self.rate_hz)
        fewest = max(stride, math.ceil(BLOCK_S / 2 * self.rate_hz))  # a sender's tiny packets are gathered
        held = bytearray()
        while True:
            held += (data := read(fewest * frame - len(held)))
            frames = len(held) // frame
            if frames >= (fewest if data else 1):
                frames -= frames % stride if data else 0
                yield self.block(np.frombuffer(held[: frames * frame], dtype).reshape(frames, -1))
                del held[: frames * frame]
            if not data:
                return


class StandardInput(Raw):
    kind: str = "stdin"
    retried: ClassVar[bool] = False

    def stream(self, session: Session) -> Stream:
        yield self.prepare(session.name)
        yield from self._blocks(session, lambda _: os.read(STANDARD_INPUT, READ_BYTES))
        if not stat.S_ISREG(os.fstat(STANDARD_INPUT).st_mode):
            raise EOFError("standard input was closed; start its sender and the monitor again")


class TcpStream(Raw):
    """Each connection must begin with the first channel."""

    kind: str = "tcp"
    host: Host
    port: Port

    def stream(self, session: Session) -> Stream:
        yield self.prepare(session.name)
        # After a pulled cable nothing would ever say that the connection is dead, so a long stall ends it.
        with socket.create_connection((self.host, self.port), 2 * self.stall_s) as link, suppress(TimeoutError):
            yield from self._blocks(session, partial(_receive, link))
            raise EOFError(f"{self.host}:{self.port} closed the connection")


def _receive(link: socket.socket, wanted: int) -> bytes:
    """Sleep through the packets that cannot complete a block."""
    with suppress(OSError):  # Windows has no such mark
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, min(wanted, READ_BYTES // 2))
    return link.recv(READ_BYTES)
