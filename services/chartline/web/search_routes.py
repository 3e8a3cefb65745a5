"""The routes that look across patients."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from chartline.languages import LANGUAGES
from chartline.records.errors import InputError
from chartline.records.folding import fold
from chartline.store import PatientRow
from chartline.vocabulary import Concept, Vocabulary
from chartline.web.context import AfterCount, AfterId, Caller, Filtering, Limit, Page, page_of
from chartline.web.overview import Outline, outline_of
from chartline.web.roles import READING, allow

router = APIRouter(tags=["search"])

SearchText = Annotated[str, Query(max_length=200)]


@dataclass(frozen=True, slots=True)
class Found:
    patient_id: str
    entries: list[Outline]


@dataclass(frozen=True, slots=True)
class NamedConcept:
    key: str
    category: str
    names: dict[str, str]


@router.get("/patients")
@allow(*READING)
def patients(call: Caller, q: SearchText = "", after: AfterId = None, limit: Limit = 50) -> Page[PatientRow]:
    """Patients in the order of their ids. `q` is part of an id or an alias."""
    rows, total = call.browser.patients(q, after, limit + 1)
    call.record("list", [row.patient_id for row in rows[:limit]])
    return Page(rows[:limit], rows[limit - 1].patient_id if rows[limit:] else None, total)


@router.get("/search")
@allow(*READING)
def search(
    call: Caller,
    filters: Filtering,
    plans: bool = False,
    suspicions: bool = False,
    after: AfterId = None,
    limit: Limit = 50,
) -> Page[Found]:
    """The patients who have a fact of this `concept` or one of its kinds, with those entries. It gives no total."""
    vocabulary = call.store.vocabulary
    if not filters.concept:
        raise InputError("concept is missing: give a key or a name, such as chemotherapy")
    matches = call.browser.search(call.store.resolved(filters), after, limit + 1, plans=plans, suspicions=suspicions)
    found = [Found(m.patient_id, [outline_of(entry, vocabulary) for entry in m.entries]) for m in matches[:limit]]
    call.record("search", [item.patient_id for item in found])
    return Page(found, found[-1].patient_id if matches[limit:] else None)


@router.get("/concepts")
@allow(*READING)
def concepts(call: Caller, q: SearchText = "", after: AfterCount = 0, limit: Limit = 50) -> Page[NamedConcept]:
    """The concepts that have `q` at the start of a word of some name, in either language, the closest first."""
    vocabulary, wanted = call.store.vocabulary, fold(q.strip())
    ranked = ((_name_rank(concept, wanted, vocabulary), concept.key, concept) for concept in vocabulary.concepts)
    found = sorted(item for item in ranked if item[0])
    return page_of([NamedConcept(key, c.category, dict(c.labels)) for _, key, c in found], after, limit)


def _name_rank(concept: Concept, wanted: str, vocabulary: Vocabulary) -> tuple[int, ...]:
    """A sort key: an exact name first, then one that starts so, then the shortest. Empty if no name fits."""
    names = (concept.key, *(fold(name) for tag in LANGUAGES for name in vocabulary.names(concept.key, tag)))
    fitting = (name for name in names if f" {wanted}" in f" {name}")
    return min(((name != wanted, not name.startswith(wanted), len(name)) for name in fitting), default=())
