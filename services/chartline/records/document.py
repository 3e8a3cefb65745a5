"""A note with all that the stages have found in it so far: the one record that every stage takes and gives."""

from dataclasses import dataclass, field
from operator import attrgetter

from chartline.records.frame import Frame
from chartline.records.mentions import Detail, Event, Mention, Person, Relation, Section, Span, Time, Vote
from chartline.records.note import Note


@dataclass(frozen=True, slots=True)
class Vectors:
    """The encoder's view of a note, kept so that later stages need no encoder. A cache: it may be dropped.

    Both buffers hold one row of `width` int8 values for each of `Document.mentions`: the mention itself,
    and the words between it and the mention before it.
    """

    width: int
    mentions: bytes = field(repr=False)
    gaps: bytes = field(repr=False)


@dataclass(frozen=True, slots=True, repr=False)
class Document:
    note: Note
    language: str | None = None
    # Why the note has no annotations, if it was not read.
    skipped: str | None = None
    # One of NOTE_KINDS, if the bundle predicts it.
    kind: str | None = None
    sections: tuple[Section, ...] = ()
    sentences: tuple[Span, ...] = ()
    events: tuple[Event, ...] = ()
    times: tuple[Time, ...] = ()
    people: tuple[Person, ...] = ()
    details: tuple[Detail, ...] = ()
    relations: tuple[Relation, ...] = ()
    chains: tuple[tuple[str, ...], ...] = ()
    frames: tuple[Frame, ...] = ()
    # Why a report has no frames, if the search for them was refused.
    frames_skipped: str | None = None
    # The hash of the model bundle that made the mentions and vectors; empty before `ner`.
    bundle: str = ""
    # The fingerprint of the vocabulary that gave the concepts; empty before `ner`, and where it is not known.
    vocabulary: str = field(default="", compare=False)
    vectors: Vectors | None = None
    # What the rules said. It is kept only when an explanation is asked for.
    votes: tuple[Vote, ...] = ()

    @property
    def mentions(self) -> list[Mention]:
        """Events, times and people in reading order."""
        return sorted((*self.events, *self.times, *self.people), key=attrgetter("begin", "end", "id"))

    def __repr__(self) -> str:
        return f"Document({self.note!r}, {len(self.events)} events)"
