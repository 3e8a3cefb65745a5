"""Scores one CoNLL-2012 file against another, as the reference coreference scorer does."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from chartline.records.errors import InputError
from chartline.training.corpora.exchange.conll2012 import blocks
from chartline.training.corpora.exchange.tokens import Range
from chartline.training.evaluation.coreference import METRICS, coreference_tallies


def score_files(key: Path, response: Path, warn: Callable[[str], None]) -> dict[str, dict[str, float]]:
    """Recall, precision and F1 by metric, pooled over the documents. Raises InputError."""
    keys, responses = _documents(key), _documents(response)
    if strangers := [title for title in responses if title not in keys]:
        raise InputError(f"{response} has the document {strangers[0]}, which {key} lacks")
    tallies = []
    for title, (length, chains) in keys.items():
        if title not in responses:
            warn(f"{response} lacks the document {title}, so all its mentions count as missed")
        other_length, others = responses.get(title, (length, []))
        if other_length != length:
            warn(f"the document {title} has {length} words in the key and {other_length} in the response")
        tallies.append(coreference_tallies(chains, others))
    scores = {}
    for name in METRICS:
        figures = tallies[0][name].formula(np.sum([own[name].counts for own in tallies], axis=0, dtype=np.float64))
        scores[name] = {part: float(figures[part]) for part in ("recall", "precision", "f1")}
    return scores


def _documents(path: Path) -> dict[str, tuple[int, list[list[Range]]]]:
    try:
        found = blocks(path)
        documents = {block.title: (len(block.rows), list(block.chains().values())) for block in found}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if len(documents) < len(found):
        raise InputError(f"{path}: two documents have the same name and part")
    return documents
