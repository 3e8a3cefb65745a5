"""Merging on the labelled mentions of the corpus's development patients."""

import pytest

from chartline.stages.ner.gold import as_if_found
from chartline.training.corpora.splits import Corpora
from chartline.training.evaluation import merging
from tests.stages.timeline.support import matcher
from tests.support import REPOSITORY


def test_only_pairs_across_notes_are_scored():
    labelled = {("a", "1"): "x", ("a", "2"): "x", ("b", "1"): "x", ("c", "1"): "y"}
    score = merging.PairScore()
    score.add(labelled, {("a", "1"): 1, ("a", "2"): 2, ("b", "1"): 1, ("c", "1"): 1})
    assert (score.precision, score.recall) == (pytest.approx(1 / 3), 0.5)


def test_merging_beats_grouping_by_words():
    ours, by_words = merging.PairScore(), merging.PairScore()
    for record in merging.records(Corpora(REPOSITORY / "corpus").examples("dev")):
        documents = [as_if_found(example.document, matcher().vocabulary) for example in record]
        ours.add(merging.labelled_groups(record), merging.merged_groups(record, documents, matcher()))
        by_words.add(merging.labelled_groups(record), merging.groups_by_words(record))
    assert ours.labelled > 200
    assert ours.precision > max(by_words.precision, 0.85)
    assert ours.recall > max(by_words.recall, 0.6)
