"""An MLLP server. It answers each frame in turn, and never before the frame's verdict is known."""

import asyncio
import ssl
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from chartline.files import limits
from chartline.formats.hl7v2.acknowledgement import ERROR, Verdict, acknowledgements, header_of
from chartline.records.errors import InputError

_START, _END = b"\x0b", b"\x1c"
_HEADER_BYTES = 8192
_MOST_PEERS = 200
_READ_BYTES = 256 * 1024
_SECONDS_TO_TAKE_AN_ANSWER = 60


@dataclass(frozen=True, slots=True, repr=False)
class Frame:
    content: bytes
    # Why it is refused unread. Its content is then only the beginning.
    refusal: str | None = None


class Deframer:
    """Finds frames in bytes that may be cut anywhere."""

    def __init__(self) -> None:
        self._content = bytearray()
        self._inside = self._discarding = False

    def feed(self, data: bytes) -> Iterator[Frame]:
        *ended, rest = data.split(_END)
        for piece in ended:
            yield from self._add(piece)
            if self._inside and not self._discarding:
                # Word's line break is also the start byte, so only one before a header starts a frame anew.
                yield Frame(bytes(self._content[self._content.rfind(_START + b"MSH|") + 1 :]))
            self._content.clear()
            self._inside = self._discarding = False
        yield from self._add(rest)

    def _add(self, piece: bytes) -> Iterator[Frame]:
        if not self._inside:
            before, start, piece = piece.partition(_START)
            if not start and before.lstrip().startswith(b"MSH|"):
                yield Frame(before[:_HEADER_BYTES], "the message is not in an MLLP frame, which begins with byte 0x0B")
            self._inside = bool(start)
        if not self._discarding:
            self._content += piece
        if len(self._content) > limits.MESSAGE_BYTES:
            yield Frame(
                bytes(self._content[:_HEADER_BYTES]), str(limits.too_large("the message", limits.MESSAGE_BYTES))
            )
            self._content.clear()
            self._discarding = True


def server_tls(certificate: Path, key: Path | None, client_ca: Path | None) -> ssl.SSLContext:
    """With `client_ca`, only senders whose certificates it has signed get in. Raises InputError."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
        if client_ca:
            context.load_verify_locations(client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        raise InputError(f"the TLS files must be readable, unencrypted PEM: {error}") from None
    return context


class Listener:
    """`receive` blocks, so it runs in a thread of its own, one frame at a time."""

    def __init__(self, receive: Callable[[bytes], Verdict], report: Callable[[str, Verdict], None]) -> None:
        self._receive, self._report = receive, report
        self._worker = ThreadPoolExecutor(1)
        self._tasks: set[asyncio.Task[None]] = set()
        # When each peer that is waiting for nothing was last heard.
        self._idle: dict[asyncio.StreamWriter, float] = {}
        self._stopping = False

    async def start(self, host: str, port: int, tls: ssl.SSLContext | None = None) -> int:
        """Returns the port. Raises OSError."""
        self._server = await asyncio.start_server(self._connected, host, port, limit=_READ_BYTES, ssl=tls)
        return int(self._server.sockets[0].getsockname()[1])

    async def stop(self) -> None:
        """Answers the frames that are being stored, and closes every connection."""
        self._stopping = True
        self._server.close()
        for writer in list(self._idle):
            writer.close()
        await asyncio.gather(*self._tasks)
        self._worker.shutdown()

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Feeds keep a connection open through a quiet night, so an idle one is closed only to make room.
        if len(self._tasks) >= _MOST_PEERS and self._idle:
            longest = min(self._idle, key=self._idle.__getitem__)
            del self._idle[longest]
            longest.transport.abort()
        task = asyncio.create_task(self._converse(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        deframer = Deframer()
        try:
            while not self._stopping:
                self._idle[writer] = time.monotonic()
                data = await reader.read(_READ_BYTES)
                self._idle.pop(writer, None)
                if not data:
                    return
                for frame in deframer.feed(data):
                    if self._stopping:
                        return
                    for answer in await self._answers(frame):
                        writer.write(_START + answer + _END + b"\r")
                    await asyncio.wait_for(writer.drain(), _SECONDS_TO_TAKE_AN_ANSWER)
        except OSError:
            # The peer has gone, and will send again what was not acknowledged.
            writer.transport.abort()
        finally:
            self._idle.pop(writer, None)
            writer.close()

    async def _answers(self, frame: Frame) -> list[bytes]:
        if frame.refusal:
            verdict = Verdict(ERROR, frame.refusal)
        else:
            verdict = await asyncio.get_running_loop().run_in_executor(self._worker, self._receive, frame.content)
        header = header_of(frame.content)
        self._report(header.raw(10)[:50], verdict)
        return acknowledgements(header, verdict)
