"""The text that a run of OBX segments carries, and the part of it that each fills."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from chartline.files.limits import check_length
from chartline.formats.documents import Extracted, extract
from chartline.formats.documents.encoded import from_base64
from chartline.formats.documents.extraction import is_markup
from chartline.formats.fields import adds_to
from chartline.formats.hl7v2.message import Segment
from chartline.records.errors import InputError
from chartline.records.feed import Part

# The statuses of OBX-11 that change an earlier result: corrected, amended, appended, deleted and wrong.
CHANGING = frozenset("CABDW")
_WRITTEN = ("TX", "FT", "ST", "")
_NARRATIVE = ("TX", "FT", "ED")
_MEASURED = ("NM", "SN")
# How Base64 of a PDF, RTF, DOCX, JPEG, PNG or XML begins.
_DOCUMENT_STARTS = ("JVBER", "e1xydG", "UEsDB", "/9j/", "iVBOR", "PD94bW")


def status_of(observation: Segment) -> str:
    return observation.value(11).upper()


def is_withdrawn(observation: Segment) -> bool:
    """Whether OBX-11 says that it was deleted, or sent for the wrong patient."""
    return status_of(observation) in ("D", "W")


def changes_parts(segments: Sequence[Segment]) -> bool:
    """Whether the message has only changes. One that resends any observation as it was is a whole report."""
    statuses = {status_of(s) for s in segments if s.name == "OBX" and not _is_kept(s)}
    return bool(statuses) and (statuses <= CHANGING or any(map(_is_kept, segments)))


def _is_kept(segment: Segment) -> bool:
    """U makes an observation final without sending it again."""
    return segment.name == "OBX" and status_of(segment) == "U" and not segment.raw(5)


def report_text(
    segments: Sequence[Segment], *, in_parts: bool = False, titles: Collection[str] = ()
) -> tuple[Extracted, tuple[Part, ...]]:
    """The text, then each encapsulated document that adds to it, and the span of each observation.

    `titles` name the whole report. Raises InputError if all there is is unreadable.
    """
    every = [s for s in segments if s.name == "OBX"]
    observations = [s for s in every if not is_withdrawn(s)]
    kinds = {observation.value(2).upper() for observation in observations or every}
    # Among numbers, strings are results such as "yellow", which mean nothing without their names.
    if kinds & set(_MEASURED) and not kinds & set(_NARRATIVE):
        return Extracted(""), ()
    lines = [s for s in observations if s.value(2).upper() in _WRITTEN and (s.raw(5) or status_of(s) != "U")]
    text, parts = "", list[Part]()
    if any(line.raw(5).strip() for line in lines):
        text, parts = _written(segments, lines, in_parts, titles)
    remarks: list[str] = []
    causes = []
    for first, data in _documents([s for s in observations if s.value(2).upper() == "ED"]):
        try:
            document = _encapsulated(first, data)
        except InputError as error:
            causes.append(str(error))
            continue
        remarks += document.remarks
        if adds_to(text, document.text):
            text += f"\n\n{document.text}" if text else document.text
            parts.append(replace(_part(first, len(text) - len(document.text), len(text)), attachment=True))
            check_length(len(text))
    if causes and not text.strip():
        raise InputError(f"the document in OBX-5 cannot be read: {causes[0]}")
    withdrawn = [s for s in every if is_withdrawn(s) and s.value(2).upper() in (*_WRITTEN, "ED")]
    parts += dict.fromkeys(_part(observation, 0, 0) for observation in withdrawn)
    if in_parts:
        parts += dict.fromkeys(replace(_part(kept, 0, 0), appended=True) for kept in filter(_is_kept, segments))
    return Extracted(text, remarks=(*remarks, *(f"one attachment: {cause}" for cause in causes))), tuple(parts)


def _part(observation: Segment, begin: int, end: int) -> Part:
    if observation.name != "OBX":
        # The comments on an order have no key, so they can only be added to.
        return Part(observation.name, "", begin, end, appended=True)
    code = observation.raw(3).split(observation.syntax.component)[0].strip() or observation.value(3, 2)
    return Part(code, observation.raw(4).strip(), begin, end, appended=status_of(observation) == "B")


def _written(
    segments: Sequence[Segment], observations: Sequence[Segment], in_parts: bool, titles: Collection[str]
) -> tuple[str, list[Part]]:
    syntax = observations[0].syntax
    raw = [observation.raw(5) for observation in observations]
    runs = _runs(segments, observations)
    plain = "\n".join(text for _, text in runs)
    if raw[0].startswith(("{\\rtf", "{\\E\\rtf")):
        source = "".join(raw) if raw[0].startswith("{\\rtf") else syntax.unescaped("".join(raw))
    elif is_markup(plain[:8192]):
        source = plain
    else:
        labels = {observation.value(3, 2) for observation in observations}
        is_answer = len(observations) == 1 and observations[0].value(2).upper() == "ST"
        return _laid_out(runs, labels - set(titles) if len(labels) > 1 or in_parts or is_answer else ())
    text = extract(source.encode()).text
    return text, [_part(observations[0], 0, len(text))]


def _runs(segments: Sequence[Segment], observations: Sequence[Segment]) -> list[tuple[Segment, str]]:
    """The text of each run of observations with one key, with their comments, and the run's first segment."""
    chosen, runs = set(map(id, observations)), list[tuple[Segment, list[str]]]()
    owner: Segment | None = None
    for segment in segments:
        if segment.name != "NTE":
            owner = segment if segment.name == "OBR" or id(segment) in chosen else None
        if owner is None or segment.name == "OBR":
            continue
        if not runs or (runs[-1][0] is not owner and _part(runs[-1][0], 0, 0) != _part(owner, 0, 0)):
            runs.append((owner, []))
        runs[-1][1].extend(map(segment.syntax.unescaped, segment.repetitions(3 if segment.name == "NTE" else 5)))
    return [(first, "\n".join(lines)) for first, lines in runs]


def _laid_out(runs: Sequence[tuple[Segment, str]], labels: Collection[str]) -> tuple[str, list[Part]]:
    """Each of `labels` heads its text: without it, a family history or an allergy would read as the patient's own."""
    pieces, parts, length, previous = list[str](), list[Part](), 0, ""
    for first, text in runs:
        label = first.value(3, 2) if first.name == "OBX" and first.value(3, 2) in labels else ""
        is_new = label != previous and bool(text.strip())
        if is_new and label and not text.lstrip().casefold().startswith(f"{label.rstrip(':').casefold()}:"):
            text = label.rstrip(":") + (":\n" if "\n" in text.strip() else ": ") + text
        gap = "\n\n" if is_new else "\n"
        pieces.append(gap + text if pieces else text)
        length += len(pieces[-1])
        parts.append(_part(first, length - len(text), length))
        previous = label if is_new else previous
    return "".join(pieces), parts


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
