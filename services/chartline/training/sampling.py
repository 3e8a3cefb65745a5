"""An endless, seeded stream of training steps: the corpora mixed and varied as a phase of the recipe says."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from chartline.records.errors import InputError
from chartline.training.augment import Augmenter
from chartline.training.corpora.example import Example
from chartline.training.losses import Sample
from chartline.training.pretrained import Trainable
from chartline.training.recipe import Phase
from chartline.training.targets import IGNORED, targets_of
from chartline.vocabulary import Vocabulary


class Sampler:
    def __init__(self, model: Trainable, phase: Phase, vocabulary: Vocabulary, seed: int) -> None:
        self._model, self._phase, self._vocabulary = model, phase, vocabulary
        self._splitter = model.splitter
        self._chance = random.Random(seed)
        self._augmenter = Augmenter(vocabulary, phase.augmentation, self._chance)

    def steps(self, examples: Sequence[Example], pieces_per_step: int) -> Iterator[list[Sample]]:
        usable = [e for e in examples if self._phase.mix.get(e.corpus) and e.document.note.text.strip()]
        if not usable:
            raise InputError(f"there is no training note in the corpora {', '.join(self._phase.mix)}")
        step: list[Sample] = []
        while True:
            drawn = [e for e in usable for _ in range(int(self._phase.mix[e.corpus] + self._chance.random()))]
            self._chance.shuffle(drawn)
            for example in drawn:
                step.append(self._sample(example))
                if pieces_in(step) >= pieces_per_step:
                    yield step
                    step = []

    def _sample(self, example: Example) -> Sample:
        encoder, rates, chance = self._model.encoder, self._phase.augmentation, self._chance
        targets = targets_of(
            self._augmenter.vary(example), self._splitter, self._model.network.outputs, self._vocabulary
        )
        layout = targets.layout
        if chance.random() < rates.no_sections:
            layout = replace(layout, sections=layout.sections * 0)
            targets.table.features[:, 1] = 0
        for head in targets.heads.tolist():
            if head != IGNORED and chance.random() < rates.unknown_event_words:
                layout.words.pieces[head] = (encoder["unknown_id"],)
        # Cutting at other places each time keeps the model from leaning on where a window ends.
        longest = chance.randint(encoder["window"] // 2 + 16, encoder["window"])
        return targets, layout.windows(longest, (encoder["start_id"], encoder["end_id"]))


def pieces_in(step: Sequence[Sample]) -> int:
    return sum(len(window.rows) for _, windows in step for window in windows)
