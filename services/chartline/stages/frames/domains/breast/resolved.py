"""Finds the lesions that a report says have gone: "the cyst is no longer seen", "resolution of the cyst"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from chartline.languages import language_of
from chartline.records.folding import fold
from chartline.records.frame import TRIGGER, FieldValue, Frame, FrameMention
from chartline.records.mentions import Span
from chartline.stages.frames.decoding import Labelled
from chartline.stages.frames.domains.breast.frames import LESION, RESOLVED_LESION, is_current
from chartline.stages.frames.domains.domain import Source
from chartline.stages.frames.lexicon import label_terms
from chartline.stages.frames.measures import read_measure
from chartline.stages.frames.rules import is_heading

_LENGTH = re.compile(r"\d+(?:[.,]\d+)?(?:\s*[x×]\s*\d+(?:[.,]\d+)?)*\s*[mc]m\b")
_PLACE_ROLES = ("laterality", "quadrant", "clock", "distance", "size")
# How far the words for a lesion may reach from its cue.
_REACH = 200


def mark_resolved(frames: list[Frame], source: Source) -> list[Frame]:
    """Each lesion that has gone gets a `resolved_lesion` frame, in place of any `lesion` frames."""
    for noun, phrase in _Phrases(source).resolved():
        own = [frame for frame in frames if frame.type == LESION and frame.trigger.begin == noun.begin]
        frames = [frame for frame in frames if frame not in own and not _borrows_from(phrase, frame, frames)]
        frames += _resolved_frames(noun, phrase, own or _examinations(frames), source)
    return frames


class _Phrases:
    """Finds the phrases that a cue says have gone. Offsets are the note's."""

    def __init__(self, source: Source) -> None:
        self._source, self._words = source, language_of(source.document).frames.gone
        self._text = fold(source.document.note.text)

    def resolved(self) -> Iterator[tuple[Labelled, Span]]:
        """Each lesion's noun, with the phrase that describes it."""
        for sentence in self._source.document.sentences:
            for cue in self._words.cue_after.finditer(self._text, sentence.begin, sentence.end):
                begin = max(sentence.begin, cue.start() - _REACH)
                if not self._is_doubted(begin, cue, sentence.end):
                    yield from self._subjects(begin, cue.start())
            for cue in self._words.cue_before.finditer(self._text, sentence.begin, sentence.end):
                end = min(sentence.end, cue.end() + _REACH)
                if not self._is_doubted(max(sentence.begin, cue.start() - _REACH), cue, end):
                    yield from self._objects(cue.end(), end)

    def _is_doubted(self, begin: int, cue: re.Match[str], end: int) -> bool:
        before, after = self._text[begin : cue.start()], self._text[cue.end() : end]
        return bool(self._words.doubt_before.search(before) or self._words.doubt_after.match(after))

    def _subjects(self, begin: int, end: int) -> Iterator[tuple[Labelled, Span]]:
        clauses = self._clauses(begin, end)
        if not self._text[clauses[-1].begin : end].strip():
            # In "the cyst, which measured 12 mm, has resolved", the subject stands further back.
            while clauses and self._head(clauses[-1]) is None:
                clauses.pop()
            clauses[-1:] = [Span(clause.begin, end) for clause in clauses[-1:]]
        while clauses and (noun := self._head(clause := clauses.pop())):
            yield noun, clause
            if not clauses or not self._is_listed_with(clauses[-1], clause):
                return

    def _is_listed_with(self, earlier: Span, later: Span) -> bool:
        """Whether both are subjects of one verb, as in "the cyst and the nodule have resolved"."""
        listed = self._words.conjunction.fullmatch(self._text[earlier.end : later.begin])
        return bool(listed) and not self._words.presence.search(self._text[earlier.begin : earlier.end])

    def _objects(self, begin: int, end: int) -> Iterator[tuple[Labelled, Span]]:
        while True:
            clause = self._clauses(begin, end)[0]
            if (noun := self._head(clause)) is None:
                return
            yield noun, clause
            further = self._words.next_object.match(self._text, clause.end, end)
            if further is None or self._words.presence.search(self._text, further.end(), end):
                return
            begin = further.end()

    def _clauses(self, begin: int, end: int) -> list[Span]:
        breaks = list(self._words.clause_break.finditer(self._text, begin, end))
        begins, ends = [begin, *(found.end() for found in breaks)], [*(found.start() for found in breaks), end]
        return [Span(*edges) for edges in zip(begins, ends, strict=True)]

    def _head(self, clause: Span) -> Labelled | None:
        """The lesion that a phrase is about. "The pain around the mass" is about none."""
        schema = self._source.schema
        for begin, end, label in label_terms(schema).find_in(self._text, clause.begin, clause.end):
            if schema.kind(label).trigger == LESION:
                opening = self._words.carrier.sub("", self._text[clause.begin : begin])
                about_another = self._words.preposition.search(opening) or self._words.part.match(self._text, end)
                return None if about_another else Labelled(begin, end, label)
        return None


def _borrows_from(phrase: Span, frame: Frame, frames: list[Frame]) -> bool:
    """Whether it is a second frame of another lesion, made from the place or size of the one that has gone."""

    def borrows(lesion: Frame) -> bool:
        details = (mention for mention in lesion.mentions if mention.role in _PLACE_ROLES[1:])
        return any(phrase.begin <= mention.begin < phrase.end for mention in details)

    if frame.type != LESION or not borrows(frame):
        return False
    return any(other.trigger == frame.trigger and not borrows(other) for other in frames)


def _examinations(frames: list[Frame]) -> list[Frame]:
    return [frame for frame in frames if is_current(frame, "diagnostic_procedure")]


def _resolved_frames(noun: Labelled, phrase: Span, around: list[Frame], source: Source) -> list[Frame]:
    """One for each side. If the phrase names none, it has its heading's, or the one side of the frames `around` it."""
    text, schema = source.document.note.text, source.schema
    stated: dict[str, tuple[FieldValue, ...]] = {"organ": ("breast",), **schema.stated[noun.label]}
    mentions = [FrameMention(noun.begin, noun.end, text[noun.begin : noun.end], TRIGGER, phrase)]
    for detail in _details(phrase, source):
        role, measured = schema.labels[detail.label], schema.kind(detail.label).measures
        if any(mention.role == role for mention in mentions):
            continue
        mentions.append(FrameMention(detail.begin, detail.end, text[detail.begin : detail.end], role, phrase))
        stated |= schema.stated[detail.label]
        if measured and (value := read_measure(str(schema.fields[measured].reader), text, detail.begin, detail.end)):
            stated[measured] = (value,)
    sides = _heading_sides(noun, source) or {f.fields["laterality"] for f in around if "laterality" in f.fields}
    if "laterality" not in stated and len(sides) == 1:
        stated["laterality"] = tuple(sides)
    frame = Frame(RESOLVED_LESION, {name: values[0] for name, values in stated.items()}, tuple(mentions))
    others = stated.get("laterality", ())[1:]
    return [frame, *(replace(frame, fields={**frame.fields, "laterality": side}) for side in others)]


def _heading_sides(noun: Labelled, source: Source) -> set[FieldValue]:
    """The side of a heading such as "Left:", if the lesion is under it and no other side has been named since."""
    text, schema = source.document.note.text, source.schema
    sides = [m for m in source.mentions if m.end <= noun.begin and schema.labels[m.label] == "laterality"]
    if not sides or not is_heading(sides[-1], text):
        return set()
    if schema.headings_end and schema.headings_end.search(fold(text[sides[-1].end : noun.begin])):
        return set()
    return set(schema.stated[sides[-1].label]["laterality"])


def _details(phrase: Span, source: Source) -> Iterator[Labelled]:
    """The network's mentions first. It was taught to pass over what is denied, so the lexicon and lengths follow."""
    schema, text = source.schema, fold(source.document.note.text[: phrase.end])
    terms = (Labelled(*term) for term in label_terms(schema).find_in(text, phrase.begin, phrase.end))
    for mention in (*source.mentions, *terms):
        if phrase.begin <= mention.begin < phrase.end and schema.labels[mention.label] in _PLACE_ROLES:
            yield mention
    from_the_nipple = language_of(source.document).frames.gone.distance_after
    for length in _LENGTH.finditer(text, phrase.begin):
        yield Labelled(*length.span(), "dist" if from_the_nipple.match(text, length.end()) else "size")
