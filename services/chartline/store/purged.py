"""What is kept of a note whose text is purged: its events and frames, and the claims that its text gave.

They are in its annotations' body under `purged`. Only the words of its mentions remain, at their offsets.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from hashlib import blake2b
from typing import Any

from chartline.records.annotated import annotations_to_json
from chartline.records.decision import Decision
from chartline.records.document import Document
from chartline.stages.rules.final import under_vocabulary
from chartline.stages.timeline import Claim, ConceptMatcher, NoteRef, claims_of
from chartline.stages.timeline.reviews import with_reviews
from chartline.store.rows import claim_to_row, claims_from_rows, document_from_row

# The pipeline of a purged note. None outranks it, since there is no text to annotate.
PURGED = "purged"
_CLAIM_COLUMNS = ("begin", "end", "text", "merge_key", "claim")


@dataclass(frozen=True, slots=True, repr=False)
class PurgedDocument(Document):
    """Its note's text is spaces, but for the words of its mentions."""

    claims: tuple[Claim, ...] = ()


def stored_document(row: Mapping[Any, Any]) -> Document:
    """The row has the columns of `notes` and the `body` of `annotations`."""
    document = document_from_row(row)
    kept = None if row["text"] else json.loads(row["body"]).get(PURGED)
    if kept is None:
        return document
    text = [" "] * kept["length"]
    for begin, words in kept["words"]:
        text[begin : begin + len(words)] = words
    claims = claims_from_rows([(0, *each) for each in kept["claims"]], {0: NoteRef.of(document.note)})
    given = {field.name: getattr(document, field.name) for field in fields(Document)}
    given["note"] = replace(document.note, text="".join(text))
    return PurgedDocument(**given, claims=tuple(claims))


def claims_in(document: Document, matcher: ConceptMatcher, decisions: Sequence[Decision] = ()) -> list[Claim]:
    """Of a stored note, with the decisions applied."""
    if isinstance(document, PurgedDocument):
        return with_reviews(list(document.claims), document, decisions, matcher)
    return claims_of(under_vocabulary(document, matcher.vocabulary), matcher, decisions)


def purged_annotation(
    document: Document, matcher: ConceptMatcher, decided: Iterable[tuple[int, int]]
) -> dict[str, Any]:
    """A row for `annotations`. `decided` are the spans that decisions name, whose words are kept too."""
    text, claims = document.note.text, claims_in(document, matcher)
    in_frames = ((mention.begin, mention.end) for frame in document.frames for mention in frame.mentions)
    spans = sorted({*decided, *((event.begin, event.end) for event in document.events), *in_frames})
    kept = {
        "length": len(text),
        "hash": blake2b(text.encode(), digest_size=16).hexdigest(),
        "words": [(begin, text[begin:end]) for begin, end in spans],
        "claims": [[row[name] for name in _CLAIM_COLUMNS] for row in map(claim_to_row, claims)],
    }
    bare = replace(document, times=(), people=(), details=(), relations=(), chains=())
    body = json.dumps(annotations_to_json(bare) | {PURGED: kept}, ensure_ascii=False, separators=(",", ":"))
    return {"pipeline": PURGED, "body": body, "language": document.language, "skipped": document.skipped}


def stand_in(body: str) -> str:
    """A text as long as the one that was purged, and equal to that of another revision only if the two were equal."""
    kept = json.loads(body).get(PURGED)
    return str((kept["hash"] * (kept["length"] // 32 + 1))[: kept["length"]]) if kept else ""
