"""What a listener answers to one MLLP frame."""

import io
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from chartline.files.decoding import TextReader
from chartline.formats.hl7v2.files import read_messages
from chartline.formats.hl7v2.message import Segment, Syntax, parse_header
from chartline.formats.items import Alias, Fault, PassedOver, ReadOptions
from chartline.records.errors import ChartlineError, InputError
from chartline.records.note import Note

# By convention a sender sets aside a message that got an error, and sends a rejected one again later.
ACCEPTED, ERROR, REJECTED = "AA", "AE", "AR"

# Blocks until the notes and merges are safe. Raises InputError if they are at fault, else another ChartlineError.
Keeper = Callable[[Sequence[Note], Sequence[Alias]], None]


@dataclass(frozen=True, slots=True)
class Verdict:
    code: str
    cause: str = ""
    notes: int = 0
    merges: int = 0


def receive(frame: bytes, options: ReadOptions, keep: Keeper) -> Verdict:
    """Blocks. The verdict is ACCEPTED only once all that the frame holds is safe."""
    try:
        with TextReader(io.BytesIO(frame), frame[:400], options.encoding) as reader:
            items = list(read_messages(reader.lines(), "frame", options)) if frame.strip() else []
        notes, merges = [i for i in items if isinstance(i, Note)], [i for i in items if isinstance(i, Alias)]
        keep(notes, merges)
    except InputError as error:
        return Verdict(ERROR, str(error))
    except ChartlineError as error:
        return Verdict(REJECTED, f"not stored, send it again: {error}")
    except Exception as error:
        # The listener must live on, and the error's own message may quote the note.
        return Verdict(ERROR, f"the message could not be processed ({type(error).__name__})")
    faults = [item.cause for item in items if isinstance(item, Fault)] if items else ["the frame is empty"]
    remarks = faults or [item.reason for item in items if isinstance(item, PassedOver)]
    return Verdict(ERROR if faults else ACCEPTED, next(iter(remarks), ""), len(notes), len(merges))


def header_of(frame: bytes) -> Segment:
    """The first MSH segment, or an empty one."""
    try:
        return parse_header(frame[max(frame.find(b"MSH", 0, 8192), 0) :][:8192])
    except InputError:
        return Segment(["MSH", "|", "^~\\&"], Syntax())


def acknowledgement(header: Segment, verdict: Verdict) -> bytes:
    """An ACK in the sender's own separators, which echoes its control id byte for byte."""
    syntax, raw = header.syntax, header.raw
    now = datetime.now(UTC).strftime("%Y%m%d%H%M%S%z")
    kind = syntax.component.join(("ACK", syntax.escaped(header.value(9, 2)), "ACK"))
    route = (raw(5) or "CHARTLINE", raw(6), raw(3), raw(4))
    cause = syntax.escaped(verdict.cause.encode("ascii", "replace").decode())
    segments = [
        ("MSH", raw(2), *route, now, "", kind, uuid.uuid4().hex[:20], raw(11) or "P", raw(12) or "2.5"),
        ("MSA", verdict.code, raw(10), cause),
    ]
    if verdict.code != ACCEPTED:
        code = syntax.component.join(("207", "Application error", "HL70357"))
        segments.append(("ERR", "", "", code, "E", "", "", "", cause))
    return "".join(syntax.field.join(s).rstrip(syntax.field) + "\r" for s in segments).encode("latin-1", "replace")
