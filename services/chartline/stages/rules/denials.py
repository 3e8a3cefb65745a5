"""Rules that deny a problem because of the other mentions in its note. They have the last word."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from chartline.languages import language_of
from chartline.records.document import Document
from chartline.records.folding import fold
from chartline.records.mentions import Event
from chartline.stages.rules.overrides import override
from chartline.stages.timeline.concept_matching import ConceptMatcher
from chartline.stages.timeline.cues import is_list

# By how much one denial must be surer than the mention that it outvotes.
_SURER_BY = 0.2


def _in_denied_lists(document: Document, _: ConceptMatcher) -> Iterator[Event]:
    """In "no fever, chills or cough", an item that was read as present is denied like its neighbours."""
    events, text, phrases = list(document.events), document.note.text, language_of(document).phrases.lists
    for index in range(1, len(events)):
        previous, event = events[index - 1], events[index]
        if not previous.category == event.category == "problem" or (previous.polarity, event.polarity) != (
            "neg",
            "pos",
        ):
            continue
        between = text[previous.end : event.begin]
        if is_list(between) and (phrases.carries_denial.search(fold(between)) or _next_item_is_denied(index, document)):
            # The next item then follows a denied one.
            events[index] = event.revised(polarity="neg")
            yield events[index]


def _next_item_is_denied(index: int, document: Document) -> bool:
    if index + 1 == len(document.events):
        return False
    event, following = document.events[index : index + 2]
    # "Afebrile, jaundiced, non-tender": an item that denies itself says nothing of its neighbour.
    if following.polarity != "neg" or language_of(document).phrases.lists.self_denying_item.search(
        fold(following.text)
    ):
        return False
    return is_list(document.note.text[event.end : following.begin])


def _outvoted(document: Document, matcher: ConceptMatcher) -> Iterator[Event]:
    """A lone mention of a problem is denied, if the note more surely denies the very same thing for the same time."""
    alike: dict[tuple[object, ...], list[Event]] = defaultdict(list)
    for event in document.events:
        if event.category == "problem" and event.modality in ("actual", "hedged"):
            key = matcher.key(event.concept, event.text, event.category)
            signature = matcher.signature(event.concept, event.text, event.category, event.laterality, None)
            alike[key, signature, event.experiencer, event.doc_time_rel, event.date].append(event)
    for events in alike.values():
        affirmed = [event for event in events if event.polarity == "pos"]
        if len(affirmed) == 1 and _outvote([event for event in events if event.polarity == "neg"], affirmed[0]):
            yield affirmed[0].revised(polarity="neg")


def _outvote(denials: Sequence[Event], lone: Event) -> bool:
    # "A firm mass" is not cancelled by "no masses" said of the neck and of the abdomen.
    as_detailed = [denial for denial in denials if len(denial.text.split()) >= len(lone.text.split())]
    return len(as_detailed) > 1 or any(denial.confidence > lone.confidence + _SURER_BY for denial in as_detailed)


OVERRIDES = (
    override("denials.listed", "polarity", _in_denied_lists),
    override("denials.outvoted", "polarity", _outvoted),
)
