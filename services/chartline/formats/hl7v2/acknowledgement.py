"""What a listener answers to one MLLP frame."""

import io
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from chartline.files.decoding import TextReader
from chartline.formats.hl7v2.files import read_messages
from chartline.formats.hl7v2.fragments import Fragments
from chartline.formats.hl7v2.message import Segment, Syntax, parse_header
from chartline.formats.hl7v2.notes import NO_TYPE
from chartline.formats.items import Fault, PassedOver, ReadOptions
from chartline.records.errors import ChartlineError, InputError
from chartline.records.note import Note
from chartline.records.patient_change import PatientChange

# By convention a sender sets aside a message that got an error, and sends a rejected one again later.
ACCEPTED, ERROR, REJECTED = "AA", "AE", "AR"

# In enhanced mode, these say first whether the message is in safe keeping.
_COMMITTED, _NOT_COMMITTED, _NOT_UNDERSTOOD = "CA", "CE", "CR"
# HL7's table 0155, for MSH-15 and MSH-16: whether an answer is wanted on success, and on failure.
_CONDITIONS = {"AL": (True, True), "NE": (False, False), "ER": (False, True), "SU": (True, False)}

# Blocks until the notes and changes are safe. Raises InputError if they are at fault, else another ChartlineError.
Keeper = Callable[[Sequence[Note], Sequence[PatientChange]], None]


@dataclass(frozen=True, slots=True)
class Verdict:
    code: str
    cause: str = ""
    notes: int = 0
    changes: tuple[PatientChange, ...] = ()


def receive(frame: bytes, options: ReadOptions, keep: Keeper) -> Verdict:
    """Blocks. The verdict is ACCEPTED only once all that the frame completes is safe.

    The fragments of a continued message wait in `options.pending`. If they are lost, the last gets an error.
    """
    if not frame.strip():
        return Verdict(ERROR, "the frame is empty")
    try:
        with TextReader(io.BytesIO(frame), frame[:400], options.encoding) as reader:
            items = list(read_messages(reader.lines(), "frame", options))
        items += options.pending.of(Fragments).refuse_early() if options.pending else ()
        notes = [item for item in items if isinstance(item, Note)]
        changes = tuple(item for item in items if isinstance(item, PatientChange))
        keep(notes, changes)
    except InputError as error:
        return Verdict(ERROR, str(error))
    except ChartlineError as error:
        return Verdict(REJECTED, f"not stored, send it again: {error}")
    except Exception as error:
        # The listener must live on, and the error's own message may quote the note.
        return Verdict(ERROR, f"the message could not be processed ({type(error).__name__})")
    faults = [item.cause for item in items if isinstance(item, Fault)]
    remarks = faults or [item.reason for item in items if isinstance(item, PassedOver)]
    return Verdict(ERROR if faults else ACCEPTED, next(iter(remarks), ""), len(notes), changes)


def header_of(frame: bytes) -> Segment:
    """The first MSH segment, or an empty one."""
    try:
        return parse_header(frame[max(frame.find(b"MSH", 0, 8192), 0) :][:8192])
    except InputError:
        return Segment(["MSH", "|", "^~\\&"], Syntax())


def acknowledgements(header: Segment, verdict: Verdict) -> list[bytes]:
    """The answers that the message asks for: one in original mode, and none, one or two in enhanced mode."""
    if header.value(9).upper() == "ACK":
        return []
    accept, application = (_CONDITIONS.get(header.value(number).upper()) for number in (15, 16))
    if accept is None and application is None:
        return [_acknowledgement(header, verdict.code, verdict.cause, "")]
    failed, codes = verdict.code != ACCEPTED, []
    if accept and accept[failed]:
        refusal = _NOT_UNDERSTOOD if verdict.cause == NO_TYPE else _NOT_COMMITTED
        codes.append(refusal if failed else _COMMITTED)
    # A message that was not accepted never reaches the application.
    if application and application[failed] and not (failed and codes):
        codes.append(verdict.code)
    return [_acknowledgement(header, code, verdict.cause, "NE") for code in codes]


def _acknowledgement(header: Segment, code: str, cause: str, wanted: str) -> bytes:
    """An ACK in the sender's own separators, which echoes its control id byte for byte."""
    syntax, raw = header.syntax, header.raw
    now = datetime.now(UTC).strftime("%Y%m%d%H%M%S%z")
    kind = syntax.component.join(("ACK", syntax.escaped(header.value(9, 2)), "ACK"))
    route = (raw(5) or "CHARTLINE", raw(6), raw(3), raw(4))
    handling = (raw(11) or "P", raw(12) or "2.5", "", "", wanted, wanted)
    cause = syntax.escaped(cause.encode("ascii", "replace").decode())
    segments = [("MSH", raw(2), *route, now, "", kind, uuid.uuid4().hex[:20], *handling), ("MSA", code, raw(10), cause)]
    if code not in (ACCEPTED, _COMMITTED):
        error = syntax.component.join(("207", "Application error", "HL70357"))
        segments.append(("ERR", "", "", error, "E", "", "", "", cause))
    return "".join(syntax.field.join(s).rstrip(syntax.field) + "\r" for s in segments).encode("latin-1", "replace")
