"""A segmented note as the encoder sees it: words, in sentences and sections. Training and inference share it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chartline.inference.backend import Ints
from chartline.inference.windows import Outline, Window, cut_windows
from chartline.inference.words import Words, WordSplitter
from chartline.records.document import Document
from chartline.records.mentions import Detail, Mention
from chartline.stages.ner.outline import outline_of
from chartline.stages.ner.running_text import running_words
from chartline.stages.segmentation.lines import with_plain_spaces
from chartline.stages.segmentation.sections import SECTION_NAMES
from chartline.stages.segmentation.structure import structure_of


@dataclass(frozen=True, slots=True)
class Layout:
    words: Words
    sentence_starts: Ints
    # Each word's kind of section, as an index of SECTION_NAMES.
    sections: Ints
    outline: Outline

    @property
    def sentence_lengths(self) -> Ints:
        return np.diff(self.sentence_starts, append=len(self.words))

    def windows(self, longest: int, special_ids: tuple[int, int]) -> list[Window]:
        return cut_windows(self.words, self.sentence_starts, self.sections, longest, special_ids, self.outline)

    def ranges(self, mentions: Sequence[Mention | Detail]) -> Ints:
        """Each mention's first word, and the word after its last."""
        return self.words.ranges([m.begin for m in mentions], [m.end for m in mentions])


def lay_out(document: Document, splitter: WordSplitter) -> Layout:
    text, structure = with_plain_spaces(document.note.text), structure_of(document)
    words = running_words(text, structure, splitter)
    sections = np.zeros(len(words), dtype=np.int64)
    for section in document.sections:
        sections[slice(*words.covering(section.begin, section.end))] = SECTION_NAMES.index(section.name)
    starts = np.unique(words.begins.searchsorted([sentence.begin for sentence in document.sentences]))
    return Layout(words, starts[starts < len(words)], sections, outline_of(text, structure, words, splitter))


def gap_ranges(ranges: Ints) -> Ints:
    """For mentions in reading order, the words between each one and all those before it. A range may be empty."""
    reached = np.maximum.accumulate(np.concatenate([[0], ranges[:, 1]]))[:-1]
    return np.stack([np.minimum(reached, ranges[:, 0]), ranges[:, 0]], axis=1)
