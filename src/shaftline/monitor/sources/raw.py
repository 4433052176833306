"""Raw samples, one of each channel after another, on standard input or from a TCP server."""

import os
import socket
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np

from shaftline.monitor.fields import Lower, Port
from shaftline.monitor.sources.base import Sampler, Session, Stream
from shaftline.recording import Block

READ_BYTES = 1 << 18
STANDARD_INPUT = 0


class Raw(Sampler):
    format: Annotated[Literal["int16", "int32", "float32", "float64"], Lower]
    byte_order: Annotated[Literal["little", "big"], Lower] = "little"

    def _blocks(self, read: Callable[[int], bytes]) -> Iterator[Block]:
        dtype = np.dtype(self.format).newbyteorder(self.byte_order)
        frame, held = dtype.itemsize * len(self.channels), b""
        while True:
            held += (data := read(READ_BYTES))
            # A sender's tiny packets are gathered, since each block has a cost of its own.
            if (frames := len(held) // frame) > (self.block_samples // 4 if data else 0):
                values = np.frombuffer(held, dtype, frames * len(self.channels))
                yield self.block(values.reshape(frames, -1))
                held = held[frames * frame :]
            if not data:
                return


class StandardInput(Raw):
    kind: str = "stdin"
    retried: ClassVar[bool] = False

    def stream(self, session: Session) -> Stream:
        yield self.prepare(session.name)
        yield from self._blocks(partial(os.read, STANDARD_INPUT))
        if not stat.S_ISREG(os.fstat(STANDARD_INPUT).st_mode):
            raise EOFError("standard input was closed; start its sender and the monitor again")


class TcpStream(Raw):
    """Each connection must begin with the first channel."""

    kind: str = "tcp"
    host: str
    port: Port

    def stream(self, session: Session) -> Stream:
        yield self.prepare(session.name)
        # After a pulled cable nothing would ever say that the connection is dead, so a long stall ends it.
        with socket.create_connection((self.host, self.port), 2 * self.stall_s) as link, suppress(TimeoutError):
            yield from self._blocks(link.recv)
            raise EOFError(f"{self.host}:{self.port} closed the connection")
