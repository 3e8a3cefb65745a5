"""The text that a run of OBX segments carries."""

from collections.abc import Iterator, Sequence

from chartline.files.limits import check_length
from chartline.formats.documents import Extracted, extract
from chartline.formats.documents.encoded import from_base64
from chartline.formats.documents.extraction import is_markup
from chartline.formats.fields import adds_to
from chartline.formats.hl7v2.message import Segment
from chartline.records.errors import InputError

_NARRATIVE = ("TX", "FT", "ED")
_MEASURED = ("NM", "SN")
# How Base64 of a PDF, RTF, DOCX, JPEG, PNG or XML begins.
_DOCUMENT_STARTS = ("JVBER", "e1xydG", "UEsDB", "/9j/", "iVBOR", "PD94bW")


def is_withdrawn(observation: Segment) -> bool:
    """Whether OBX-11 says that it was deleted, or sent for the wrong patient."""
    return observation.value(11) in ("D", "W")


def report_text(segments: Sequence[Segment]) -> Extracted:
    """The text, then each encapsulated document that adds to it. Raises InputError if all there is is unreadable."""
    observations = [s for s in segments if s.name == "OBX" and not is_withdrawn(s)]
    kinds = {observation.value(2).upper() for observation in observations}
    # Among numbers, strings are results such as "yellow", which mean nothing without their names.
    if kinds & set(_MEASURED) and not kinds & set(_NARRATIVE):
        return Extracted("")
    lines = [s for s in observations if s.value(2).upper() in ("TX", "FT", "ST", "")]
    remarks: list[str] = []
    parts, causes = [], []
    if any(line.raw(5).strip() for line in lines):
        parts.append(_written(segments, lines))
    for first, data in _documents([s for s in observations if s.value(2).upper() == "ED"]):
        try:
            document = _encapsulated(first, data)
        except InputError as error:
            causes.append(str(error))
            continue
        remarks += document.remarks
        if adds_to("".join(parts), document.text):
            parts.append(document.text)
            check_length(sum(map(len, parts)))
    if causes and not "".join(parts).strip():
        raise InputError(f"the document in OBX-5 cannot be read: {causes[0]}")
    return Extracted("\n\n".join(parts), remarks=(*remarks, *(f"one attachment: {cause}" for cause in causes)))


def _written(segments: Sequence[Segment], observations: Sequence[Segment]) -> str:
    syntax, chosen = observations[0].syntax, set(map(id, observations))
    raw = [observation.raw(5) for observation in observations]
    if raw[0].startswith(("{\\rtf", "{\\E\\rtf")):
        source = "".join(raw) if raw[0].startswith("{\\rtf") else syntax.unescaped("".join(raw))
        return extract(source.encode()).text
    lines, commented = [], False
    for segment in segments:
        if segment.name != "NTE":
            commented = segment.name == "OBR" or id(segment) in chosen
        if commented and segment.name != "OBR":
            lines += segment.repetitions(3 if segment.name == "NTE" else 5)
    text = "\n".join(syntax.unescaped(line) for line in lines)
    return extract(text.encode()).text if is_markup(text[:8192]) else text


def _documents(observations: Sequence[Segment]) -> Iterator[tuple[Segment, str]]:
    """Senders cut a long document into many segments or repetitions."""
    runs: list[tuple[Segment, list[str]]] = []
    for observation in observations:
        for repetition in observation.repetitions(5):
            # The data is the last component, though some senders leave out those before it.
            components = repetition.split(observation.syntax.component, 4)
            data = components[-1] if len(components) in (1, 5) or len(components[-1]) > 16 else ""
            if not data.strip():
                continue
            same = runs and runs[-1][0].raw(3) == observation.raw(3) and not runs[-1][1][-1].endswith("=")
            if same and not data.startswith(_DOCUMENT_STARTS):
                runs[-1][1].append(data)
            else:
                runs.append((observation, [data]))
    for first, pieces in runs:
        yield first, ("\n" if _encoding(first) == "A" else "").join(pieces)


def _encoding(observation: Segment) -> str:
    named = observation.value(5, 4).upper()
    return named if named in ("A", "HEX") else "BASE64"


def _encapsulated(observation: Segment, data: str) -> Extracted:
    data = observation.syntax.unescaped(data)
    if _encoding(observation) == "HEX":
        try:
            content = bytes.fromhex(data)
        except ValueError:
            raise InputError("the attachment's data is not hexadecimal") from None
    else:
        content = data.encode() if _encoding(observation) == "A" else from_base64(data)
    charset = f"; charset={name}" if (name := observation.syntax.character_set) else ""
    return extract(content, observation.value(5, 3)[:100] + charset)
