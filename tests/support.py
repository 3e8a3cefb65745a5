"""What tests of several packages share."""

from pathlib import Path

import pytest

from chartline.records.note import note_from_mapping
from chartline.training.corpora.labels import to_example
from chartline.training.corpora.markup import parse_inline

REPOSITORY = Path(__file__).resolve().parents[1]
SHARED = REPOSITORY.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public corpora are not beside the repository")


def note(text, **fields):
    return note_from_mapping({"patient_id": "p", "note_id": "n", "created_at": "2024-06-15", "text": text} | fields)


def labelled(markup, language="en", day="2024-06-15", **header):
    """The example that a string in the corpus's mark-up stands for."""
    header |= {"patient": "p", "note": "n", "date": day, "lang": language}
    return to_example(parse_inline(header, markup), "notes")
