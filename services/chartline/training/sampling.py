"""An endless, seeded stream of training steps: the corpora mixed and varied as a phase of the recipe says."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from chartline.inference.windows import pieces_of
from chartline.records.errors import InputError
from chartline.training.augment import Augmenter
from chartline.training.corpora.example import Example
from chartline.training.losses import Sample
from chartline.training.pretrained import Trainable
from chartline.training.recipe import Phase
from chartline.training.targets import IGNORED, targets_of
from chartline.vocabulary import Vocabulary


class Sampler:
    def __init__(self, model: Trainable, phase: Phase, examples: Sequence[Example], vocabulary: Vocabulary) -> None:
        self._model, self._phase, self._vocabulary = model, phase, vocabulary
        self._splitter = model.splitter
        self._chance = random.Random()
        self._augmenter = Augmenter(vocabulary, phase.augmentation, self._chance)
        mix = {str(name): weight for name, weight in phase.mix.items()}
        self._weighted = [
            (example, mix[example.corpus] * (phase.all_layers if "worth" in example.layers else 1))
            for example in examples
            if mix.get(example.corpus) and example.document.note.text.strip()
        ]
        if not self._weighted:
            raise InputError(f"no training note of {', '.join(mix)} has labels for the recipe's tasks")

    @property
    def length(self) -> int:
        """The phase's length in word pieces."""
        if self._phase.pieces:
            return self._phase.pieces
        split = ((self._splitter.split(e.document.note.text), weight) for e, weight in self._weighted)
        one_pass = sum(weight * sum(map(len, words.pieces)) for words, weight in split)
        return max(1, round(one_pass * (self._phase.passes or 0)))

    def steps(self, pieces_per_step: int, seed: int) -> Iterator[list[Sample]]:
        self._chance.seed(seed)
        step: list[Sample] = []
        while True:
            drawn = [e for e, weight in self._weighted for _ in range(int(weight + self._chance.random()))]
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
        layout, longest = targets.layout, encoder["window"]
        if chance.random() < rates.no_sections:
            layout = replace(layout, sections=layout.sections * 0)
            targets.table.features[:, 1] = 0
        for head in targets.heads.tolist():
            if head != IGNORED and chance.random() < rates.unknown_event_words:
                layout.words.pieces[head] = (encoder["unknown_id"],)
        if self._phase.freeze != "encoder":
            # Cutting at other places each time keeps the encoder from leaning on where a window ends.
            longest = chance.randint(longest // 2 + 16, longest)
        return targets, layout.windows(longest, (encoder["start_id"], encoder["end_id"]))


def pieces_in(step: Sequence[Sample]) -> int:
    return sum(pieces_of(windows) for _, windows in step)
