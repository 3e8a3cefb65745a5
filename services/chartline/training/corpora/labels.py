"""The meaning of the mark-up's labels: turns a marked note into gold annotations."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from chartline.languages import LANGUAGES, get_language
from chartline.records.dates import calendar_date, span_days
from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.records.mentions import Event, Person, Relation, Span, Time
from chartline.records.note import note_from_mapping
from chartline.stages.ner.results import split_result
from chartline.training.corpora.example import Example
from chartline.training.corpora.markup import Mark, MarkedNote

PATIENT = "the-patient"

_CATEGORIES = {"P": "problem", "T": "test", "R": "treatment", "O": "occurrence"}
_TIME_CLASSES = {
    **{"date": "date", "time": "time", "dur": "duration"},
    **{"set": "set", "quant": "quantifier", "prepost": "prepostexp"},
}
_FLAGS = {
    **{"b": ("doc_time_rel", "before"), "bo": ("doc_time_rel", "before-overlap")},
    **{"o": ("doc_time_rel", "overlap"), "a": ("doc_time_rel", "after")},
    **{"neg": ("polarity", "neg"), "other": ("experiencer", "other")},
    **{"hedged": ("modality", "hedged"), "hypo": ("modality", "hypothetical"), "generic": ("modality", "generic")},
    **{"asp": ("type", "aspectual"), "evid": ("type", "evidential")},
    **{"little": ("degree", "little"), "most": ("degree", "most")},
    **{"left": ("laterality", "left"), "right": ("laterality", "right"), "bilat": ("laterality", "bilateral")},
}
# The relation's type, and whether the mention that carries the link is its source.
_LINKS = {
    **{"in": ("contains", False), "from": ("begins-on", True), "to": ("ends-on", True)},
    **{"before": ("before", True), "after": ("before", False), "with": ("overlap", True)},
}
_PRONOUN = re.compile(
    r"he|she|him|her|his|hers|(him|her|it)self|it|its|they|them|their|this|that|these|those|which|who"
    r"|ils?|elles?|lui|eux|l[ae']?|l’|les|s(a|on|es)|leurs?|qui|(celui|celles?|ceux|elle|lui)-(ci|même)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")
_AFTER_ENGLISH_HEAD = re.compile(r"\s(?:of|in|on|to|with|at|for|from|over|without|under)\s|\s\(", re.IGNORECASE)


@dataclass
class _Reading:
    """What has been read of one note so far."""

    events: dict[str, Event] = field(default_factory=dict)
    times: list[Time] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)
    identities: dict[str, str] = field(default_factory=dict)
    links: list[tuple[str, str, str]] = field(default_factory=list)
    results: list[tuple[Mark, str | None]] = field(default_factory=list)

    def named(self, name: str) -> str:
        if name not in self.ids:
            raise InputError(f"no mention is named #{name}")
        return self.ids[name]


def to_example(marked: MarkedNote, corpus: str) -> Example:
    """Raises InputError at the first label that is not legal."""
    fields, text = marked.fields, marked.text
    if fields.get("lang") not in LANGUAGES:
        raise InputError("the header needs lang=en or lang=fr")
    header = {"patient_id": "patient", "note_id": "note", "created_at": "date", "language": "lang", "note_type": "type"}
    note = note_from_mapping({name: fields.get(key) for name, key in header.items()} | {"text": text})
    reading = _Reading()
    for mark in marked.marks:
        try:
            _read_mark(mark, text, fields["lang"], reading)
        except InputError as error:
            raise InputError(f"{{{text[mark.begin : mark.end]}|{' '.join(mark.labels)}}}: {error}") from None
    relations = tuple(dict.fromkeys(_relation(own, link, reading.named(name)) for own, link, name in reading.links))
    results = _attach_results(reading, text)
    chains = defaultdict(list)
    for mention_id, name in reading.identities.items():
        chains[name].append(mention_id)
    document = Document(
        note=note,
        language=fields["lang"],
        events=_with_dates(reading.events, reading.times, relations, note.day.isoformat()),
        times=tuple(reading.times),
        people=tuple(reading.people),
        relations=relations,
        chains=tuple(tuple(chain) for chain in chains.values() if len(chain) > 1),
    )
    return Example(document, corpus, results=results, identities=reading.identities)


def _read_mark(mark: Mark, text: str, language: str, reading: _Reading) -> None:
    words = text[mark.begin : mark.end]
    if not words or words != words.strip():
        raise InputError("the span is empty, or begins or ends with white space")
    kind, *labels = mark.labels or ("H", f"={PATIENT}")
    span: dict[str, Any] = {"begin": mark.begin, "end": mark.end, "text": words}
    if kind == "V":
        if len(labels) > 1 or (labels and not labels[0].startswith("of:")):
            raise InputError("a result takes no label but of:ID")
        reading.results.append((mark, labels[0][3:] if labels else None))
        return
    if kind in _CATEGORIES:
        mention_id = f"e{len(reading.events) + 1}"
        starred = None if mark.head is None else _WORD.search(text, mark.head, mark.end)
        head = Span(*starred.span()) if starred else default_head(text, Span(mark.begin, mark.end), language)
        attributes, labels = _attributes(labels)
        reading.events[mention_id] = Event(id=mention_id, head=head, category=_CATEGORIES[kind], **span, **attributes)
    elif kind in _TIME_CLASSES and labels:
        mention_id, value = f"t{len(reading.times) + 1}", labels.pop(0)
        time = Time(id=mention_id, time_class=_TIME_CLASSES[kind], value=None if value == "?" else value, **span)
        reading.times.append(time)
    elif kind == "H":
        mention_id = f"p{len(reading.people) + 1}"
        reading.people.append(Person(id=mention_id, pronoun=bool(_PRONOUN.fullmatch(words)), **span))
    else:
        raise InputError("the first label must be P, T, R, O, V, H, or a time class and its value")
    _read_references(mention_id, labels, reading)


def _attributes(labels: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """An event's attributes, and the labels that are left."""
    attributes: dict[str, Any] = {}
    rest = []
    for label in labels:
        if label in _FLAGS:
            name, value = _FLAGS[label]
            if attributes.setdefault(name, value) != value:
                raise InputError(f"two values of {name}")
        elif label.startswith("@") and calendar_date(label[1:]) == label[1:]:
            attributes |= {"date": label[1:], "date_basis": "stated"}
        else:
            rest.append(label)
    if "doc_time_rel" not in attributes:
        raise InputError("an event needs b, bo, o or a")
    return attributes, rest


def _read_references(mention_id: str, labels: Sequence[str], reading: _Reading) -> None:
    for label in labels:
        link, _, name = label.partition(":")
        if label.startswith("#"):
            if reading.ids.setdefault(label[1:], mention_id) != mention_id:
                raise InputError(f"{label} names two mentions")
        elif label.startswith("=") and not mention_id.startswith("t"):
            reading.identities[mention_id] = label[1:]
        elif link in _LINKS and name and mention_id.startswith("e"):
            reading.links.append((mention_id, link, name))
        else:
            raise InputError(f"the label {label} is not legal here")


def _relation(own: str, link: str, other: str) -> Relation:
    kind, own_is_source = _LINKS[link]
    return Relation(kind, own, other) if own_is_source else Relation(kind, other, own)


def default_head(text: str, span: Span, language: str) -> Span:
    """The first word in a language that puts the head first, as French does; else the last before any preposition."""
    words = list(_WORD.finditer(text, span.begin, span.end))
    if not words:
        raise InputError("an event needs a word as its head")
    if get_language(language).vocabulary.head_first:
        return Span(*words[0].span())
    stop = _AFTER_ENGLISH_HEAD.search(text, words[0].end(), span.end)
    words = [word for word in words if stop is None or word.end() <= stop.start()]
    return Span(*next((word for word in reversed(words) if not word.group().isdigit()), words[-1]).span())


def _attach_results(reading: _Reading, text: str) -> dict[str, Span]:
    results: dict[str, Span] = {}
    for mark, name in reading.results:
        words = text[mark.begin : mark.end]
        earlier = [event.id for event in reading.events.values() if event.begin < mark.begin]
        owner = reading.named(name) if name else earlier[-1] if earlier else ""
        if owner not in reading.events or owner in results:
            raise InputError(f"the result {words!r} has no event of its own: give of:ID, or leave it unmarked")
        results[owner] = Span(mark.begin, mark.end)
        value, unit = split_result(words)
        reading.events[owner] = replace(reading.events[owner], value=value, unit=unit)
    return results


def _with_dates(
    events: Mapping[str, Event], times: Sequence[Time], relations: Sequence[Relation], note_day: str
) -> tuple[Event, ...]:
    """The guidelines' rule for dates. It is kept apart from the product's, which is scored against it."""
    given = {time.id: calendar_date(time.value) for time in times} | {e.id: e.date for e in events.values()}
    containers, starts, ends = (defaultdict[str, list[str]](list) for _ in range(3))
    for relation in relations:
        if relation.type == "contains":
            containers[relation.target].append(relation.source)
        elif relation.type in ("begins-on", "ends-on"):
            (starts if relation.type == "begins-on" else ends)[relation.source].append(relation.target)

    def most_precise(ids: Sequence[str], seen: frozenset[str] = frozenset()) -> str | None:
        unseen = (other for other in ids if other not in seen)
        found = [given.get(other) or most_precise(containers[other], seen | {other}) for other in unseen]
        return min(filter(None, found), key=span_days, default=None)

    dated = []
    for event in events.values():
        end = most_precise(ends[event.id])
        today = note_day if event.doc_time_rel == "overlap" else None
        options = ((most_precise([*starts[event.id], event.id]), "stated"), (end, "end"), (today, "note"))
        date, basis = next((option for option in options if option[0]), (None, None))
        dated.append(replace(event, date=date, date_basis=basis, end_date=end))
    return tuple(dated)
