"""Applies users' decisions to the claims of one note."""

from collections.abc import Mapping, Sequence
from typing import Any

from chartline.languages import REFERENCE_LANGUAGE, language_of
from chartline.records.decision import REVIEWS, Decision
from chartline.records.document import Document
from chartline.stages.timeline.claim import ONSET, OTHER_ATTRIBUTES, SESSION, Claim, NoteRef, Signature, days
from chartline.stages.timeline.concept_matching import ConceptMatcher


def with_reviews(
    claims: list[Claim], document: Document, decisions: Sequence[Decision], matcher: ConceptMatcher
) -> list[Claim]:
    """`decisions` are in force, oldest first. Of two on one mention, the later has the last word."""
    note = document.note
    for decision in decisions:
        about = (decision.patient_id, decision.source, decision.note_id)
        span = decision.place_in(note.text) if about == (note.patient_id, note.source, note.note_id) else None
        if span is None:
            continue
        # A new model may draw the span a little differently.
        touched = [index for index, claim in enumerate(claims) if claim.begin < span[1] and span[0] < claim.end]
        if not touched and decision.changes.get("category"):
            touched = [len(claims)]
            claims.append(_missed(document, *span))
        for index in touched:
            claim = _corrected(claims[index], decision.changes, matcher)
            kept = decision.kind == "confirm" and claim.corrected
            claims[index] = claim._replace(review="corrected" if kept else REVIEWS[decision.kind])
    return sorted(claims)


def _corrected(claim: Claim, changes: Mapping[str, str | None], matcher: ConceptMatcher) -> Claim:
    if not changes:
        return claim
    plain: dict[str, Any] = {name: value for name, value in changes.items() if name in Claim._fields}
    plain["attributes"] = {**claim.attributes, **{name: changes[name] for name in OTHER_ATTRIBUTES if name in changes}}
    claim = claim._replace(**plain, corrected=tuple(sorted({*claim.corrected, *changes})))
    concept, side = changes.get("concept", claim.signature.concept), changes.get("laterality", claim.signature.side)
    signature = matcher.signature(concept, claim.text, claim.category, side, claim.value)
    if "concept" in changes or "category" in changes:
        claim = claim._replace(key=matcher.key(concept, claim.text, claim.category))
    else:
        signature = signature._replace(sites=claim.signature.sites)
    if "date" in changes:
        if claim.date is None:
            role = None
        elif claim.role == SESSION:
            role = SESSION
        else:
            role = ONSET
        claim = claim._replace(basis="stated" if claim.date else None, role=role, relative=False, slack=0)
        if claim.tense == "overlap" and (claim.date is None or days(claim.date)[1] < claim.day):
            claim = claim._replace(tense="before")
    if "end_date" in changes:
        claim = claim._replace(stopped=claim.end_date is not None)
    if "planned" in changes and claim.planned != (changes["planned"] == "true"):
        claim = claim._replace(tense="before" if claim.planned else "after")
    return claim._replace(signature=signature)


def _missed(document: Document, begin: int, end: int) -> Claim:
    """A claim for an event that the model did not find. The correction then gives it its category and key."""
    note = NoteRef.of(document.note)
    # A user may also add an event to a note in a language that Chartline does not read.
    language = REFERENCE_LANGUAGE if document.skipped else language_of(document).code
    return Claim(
        note=note,
        begin=begin,
        end=end,
        text=document.note.text[begin:end],
        key="",
        signature=Signature(None, None, "", None),
        day=note.day,
        category="",
        language=language,
    )
