"""Files one note's events as claims. They depend on that note, the vocabulary and the decisions on it alone."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from chartline.languages import language_of
from chartline.records.decision import Decision, hash_of, letters_of
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event, Span
from chartline.records.own_dates import days_of_stay
from chartline.stages.note_context import sentence_index, words_around
from chartline.stages.timeline.chains import with_chains
from chartline.stages.timeline.claim import SESSION, Claim, NoteRef, attributes_of
from chartline.stages.timeline.claim_details import ClaimDetails
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.cues import has_cue
from chartline.stages.timeline.regimen_links import RegimenLink, regimen_links
from chartline.stages.timeline.reviews import with_reviews
from chartline.stages.timeline.salience import of_mention
from chartline.stages.timeline.timing import Timings

# Shorter than this, two sentences in a row may well be written twice.
_SHORTEST_PASSAGE = 40
# "IIA", "pT2N0", "3".
_STAGE = re.compile(r"[0-9]|\b(?:[IV]{1,3}[A-Ca-c]?|[A-D])\b")
# In a table of receptors, a score follows the verdict in the next column.
_NEXT_COLUMN = re.compile(r"[ ,0-9]*")
_SIZE = re.compile(r"[0-9] ?(?:x|[cm]m\b)")


def claims_of(document: Document, matcher: ConceptMatcher, decisions: Sequence[Decision] = ()) -> list[Claim]:
    """One claim for each event, in reading order. `decisions` are all those of the person."""
    document = _in_order(document)
    note, timings, passages = NoteRef.of(document.note), Timings(document, matcher), _Passages(document)
    claims, headings = {}, {section.begin for section in document.sections}
    details, links = ClaimDetails(document), regimen_links(document)
    stay = days_of_stay(document)
    for event in document.events:
        timing = timings.of(event)
        key = matcher.key(event.concept, event.text, event.category)
        sentence, previous, following = passages.around(event, key)
        is_todays_session = timing.role == SESSION and event.date == document.note.day.isoformat()
        if is_todays_session and not has_cue("numbered", words_around(document, event)):
            # The notes of a dialysis unit are all alike, and yet each is a new session.
            sentence = previous = following = 0
        concept = matcher.concept(event.concept)
        value = _value(event, document, matcher) if event.value else None
        claims[event.id] = Claim(
            note=note,
            begin=event.begin,
            end=event.end,
            text=event.text,
            key=key,
            signature=matcher.signature(event.concept, event.text, event.category, event.laterality, value),
            day=note.day,
            category=event.category,
            polarity=event.polarity,
            modality=event.modality,
            experiencer=event.experiencer,
            tense=event.doc_time_rel or "before",
            attributes=attributes_of(event),
            details=details.of(event),
            note_kind=document.kind,
            section=event.section,
            cues=details.cues(event),
            **links.get(event.id, RegimenLink())._asdict(),
            value=value,
            unit=value and event.unit,
            date=event.date,
            basis=event.date_basis,
            end_date=event.end_date,
            stay=stay if event.phase and not event.date and event.doc_time_rel != "after" else (),
            **timing._asdict(),
            sentence=sentence,
            previous=previous,
            following=following,
            follows=timings.begins_before(event),
            language=language_of(document).code,
            confidence=round(event.confidence, 3),
            salience=of_mention(event, concept, heading=event.begin in headings),
        )
    return with_reviews(with_chains(claims, document.chains, matcher), document, decisions, matcher)


def _in_order(document: Document) -> Document:
    """With one event for each span, and at least one sentence."""
    events = sorted({(e.begin, e.end): e for e in document.events}.values(), key=lambda e: (e.begin, e.end))
    return replace(document, events=tuple(events), sentences=document.sentences or (Span(0, len(document.note.text)),))


def _value(event: Event, document: Document, matcher: ConceptMatcher) -> str | None:
    """The event's value, if it is of a kind that entries keep: a test's result, a drug's dose or a problem's stage."""
    value = " ".join((event.value or "").split()).strip(" :;,").rstrip(".")
    traits, phrases = matcher.traits(event.concept), language_of(document).phrases.values
    if event.category == "test":
        verdict = phrases.verdict.match(fold(value))
        if verdict and _NEXT_COLUMN.fullmatch(value, verdict.end()):
            return value[: verdict.end()].lower()
        is_kept = not (traits.described and value[:1].isdigit())
    elif event.category == "problem":
        sentence = words_around(document, event).lower()
        is_a_grade = traits.cancer and any(f"{word} {value}".lower() in sentence for word in phrases.grade)
        is_a_size = event.unit or _SIZE.search(value)
        is_kept = bool(_STAGE.search(value)) and not is_a_grade and not is_a_size
    else:
        is_kept = any(map(str.isdigit, value)) and not traits.rare
    return value if is_kept and value else None


class _Passages:
    """Hashes that survive a change of case, spacing or line breaks."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._letters = [letters_of(document.note.text[s.begin : s.end]) for s in document.sentences]
        self._hashes = [hash_of(letters) for letters in self._letters]
        self._seen: Counter[tuple[int, str]] = Counter()

    def around(self, event: Event, key: str) -> tuple[int, int, int]:
        """The hashes of the event's sentence and its neighbours. Call it once for each event, in reading order."""
        index = sentence_index(self._document, event.begin)
        # Two readings of one sentence may draw its spans differently, so a key's mentions are told apart by rank.
        self._seen[index, key] += 1
        return (
            self._hashes[index] + self._seen[index, key],
            self._neighbour(index, index - 1),
            self._neighbour(index, index + 1),
        )

    def _neighbour(self, index: int, other: int) -> int:
        own = len(self._letters[index])
        if own >= 3 * _SHORTEST_PASSAGE:
            return self._hashes[index]
        is_long_enough = 0 <= other < len(self._letters) and own + len(self._letters[other]) >= _SHORTEST_PASSAGE
        return self._hashes[other] if is_long_enough else 0
