"""Rules on which mentions stand for one event."""

import numpy as np
from numpy.typing import NDArray

from chartline.records.document import Document
from chartline.stages.coreference.candidates import SAME_CONCEPT, SAME_WORDS, concept_feature, word_feature
from chartline.stages.head_inputs import KINDS, MentionTable, Pairs
from chartline.stages.rules.links import PairTest
from chartline.stages.rules.rule import Rule


def _have_one_name(_: Document, table: MentionTable, pairs: Pairs) -> NDArray[np.bool_]:
    """Two problems or treatments with the same words or concept. A test is often done again."""
    lasting = np.isin(table.kinds[pairs.rows[:, :2]], [KINDS.index("problem"), KINDS.index("treatment")]).all(axis=1)
    alike = (word_feature(pairs) == SAME_WORDS) | (concept_feature(pairs) == SAME_CONCEPT)
    return np.asarray(lasting & alike)


SAME_NAME: Rule[PairTest] = Rule("chains.same-name", "chain", "same", 3.0, _have_one_name)
