"""Opens files and pipes alike, so that their first bytes can be looked at before they are read."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from chartline.files.limits import MIB

HEAD_BYTES = 64 * 1024


def peeked(stream: IO[bytes], rewindable: bool) -> tuple[bytes, IO[bytes]]:
    """The first bytes, and a stream that still begins with them. Blocks until a pipe has that many or is closed."""
    head = stream.read(HEAD_BYTES)
    if rewindable:
        stream.seek(0)
        return head, stream
    return head, io.BufferedReader(_Rejoined(head, stream))


@contextmanager
def seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """For formats that are read twice or from the end. A long pipe goes through a temporary file with no name."""
    if stream.seekable():
        yield stream
        return
    with tempfile.SpooledTemporaryFile(16 * MIB) as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
