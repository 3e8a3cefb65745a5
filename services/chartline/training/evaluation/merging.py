"""Scores merging across notes against the corpus's identities, on patients with several notes."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from chartline.records.document import Document
from chartline.records.mentions import Event
from chartline.stages.rules.final import under_vocabulary
from chartline.stages.timeline import ConceptMatcher, build_entries
from chartline.training.corpora.example import Example
from chartline.vocabulary import normalise

# A labelled mention: its note's id and its own.
Place = tuple[str, str]


@dataclass
class PairScore:
    """Counts the pairs of mentions, in two different notes, that are put in one entry."""

    right: int = 0
    found: int = 0
    labelled: int = 0

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else 0.0

    @property
    def recall(self) -> float:
        return self.right / self.labelled if self.labelled else 0.0

    def add(self, labelled: Mapping[Place, Hashable], found: Mapping[Place, Hashable]) -> None:
        true_pairs, found_pairs = pairs(labelled), pairs(found)
        self.right += len(true_pairs & found_pairs)
        self.found += len(found_pairs)
        self.labelled += len(true_pairs)


def records(examples: Iterable[Example]) -> list[list[Example]]:
    """The notes of each patient who has several."""
    by_patient = defaultdict(list)
    for example in examples:
        # Snippets share a patient's id, but not a patient.
        if example.corpus == "notes":
            by_patient[example.document.note.patient_id].append(example)
    return [notes for notes in by_patient.values() if len(notes) > 1]


def pairs(groups: Mapping[Place, Hashable]) -> set[tuple[Place, Place]]:
    members = defaultdict(list)
    for place, group in sorted(groups.items(), key=lambda item: item[0]):
        members[group].append(place)
    return {(one, other) for same in members.values() for one, other in combinations(same, 2) if one[0] != other[0]}


def labelled_groups(record: Sequence[Example]) -> dict[Place, Hashable]:
    """A mention without a name is an event of its own."""
    return {place: example.identities.get(event.id, place) for place, event, example in _scored(record)}


def groups_by_words(record: Sequence[Example]) -> dict[Place, Hashable]:
    """The baseline: the same words are the same event."""
    return {place: normalise(event.text) for place, event, _ in _scored(record)}


def merged_groups(
    record: Sequence[Example], documents: Sequence[Document], matcher: ConceptMatcher
) -> dict[Place, Hashable]:
    """Each labelled mention's entry: that of the mention in `documents` which covers its head, if there is one."""
    cited = defaultdict(list)
    for entry in build_entries([under_vocabulary(document, matcher.vocabulary) for document in documents], matcher):
        for mention in entry.mentions:
            cited[mention.note_id].append((mention.begin, mention.end, entry.id))
    return {
        place: next((name for begin, end, name in cited[place[0]] if begin <= event.head.begin < end), place)
        for place, event, _ in _scored(record)
    }


def _scored(record: Sequence[Example]) -> Iterator[tuple[Place, Event, Example]]:
    """The guidelines give names to problems, tests, treatments and admissions. Those that the patient has count."""
    for example in record:
        for event in example.document.events:
            named = event.category != "occurrence" or event.id in example.identities
            real = event.polarity == "pos" and event.modality in ("actual", "hedged") and event.experiencer == "patient"
            if named and real:
                yield (example.document.note.note_id, event.id), event, example
