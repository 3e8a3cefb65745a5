"""Scores a bundle and the baselines on a set of labelled notes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from chartline.records.document import Document
from chartline.stages.pipeline import annotate_notes
from chartline.stages.resources import Resources
from chartline.training.corpora.example import Example
from chartline.training.evaluation import baselines
from chartline.training.evaluation.baselines import Baseline
from chartline.training.evaluation.matching import Comparison, Miss
from chartline.training.evaluation.sets import EvaluationSet
from chartline.training.evaluation.systems import encoding_once, on_gold_mentions
from chartline.training.evaluation.tally import Tally, summary

FROM_TEXT, ON_GOLD = "text", "gold"
_KEY_FIELDS = ("set", "language", "mentions", "measure", "system")


@dataclass
class Evaluation:
    # Whether to train the SVM baselines too, which takes longer than all the rest.
    svm: bool = False
    tallies: dict[tuple[str, ...], list[Tally]] = field(default_factory=lambda: defaultdict(list))
    # The bundle's errors from raw text, each with its set and note.
    misses: list[tuple[str, Document, Miss]] = field(default_factory=list)

    def rows(self) -> list[dict[str, Any]]:
        """One row for each score. A measure of something that the gold lacks has none."""
        return [
            dict(zip(_KEY_FIELDS, key, strict=True)) | summary(tallies) | {"notes": len(tallies)}
            for key, tallies in sorted(self.tallies.items(), key=self._order())
            if any(tally.support for tally in tallies)
        ]

    def add(self, labelled: EvaluationSet, resources: Resources, advance: Callable[[], None] = lambda: None) -> None:
        """Blocks while the model runs, calling `advance` after each note."""
        resources = encoding_once(resources)
        rivals = _baselines(labelled, resources, self.svm)
        system = "model" if resources.rules else "network"
        for example in labelled.examples:
            names = [labelled.name, *([example.corpus] if example.corpus in labelled.apart else [])]
            for mentions, name, finding in _findings(example, labelled, system, resources, rivals):
                if isinstance(finding, Tally):
                    for own in names:
                        key = (own, example.document.language or "", mentions, finding.measure, name)
                        self.tallies[key].append(finding)
                elif (mentions, name) == (FROM_TEXT, system):
                    self.misses.append((labelled.name, example.document, finding))
            advance()

    def _order(self) -> Callable[[tuple[tuple[str, ...], object]], tuple[int, str]]:
        sets = list(dict.fromkeys(key[0] for key in self.tallies))
        return lambda item: (sets.index(item[0][0]), item[0][1])


def _baselines(labelled: EvaluationSet, resources: Resources, svm: bool) -> dict[str, Baseline]:
    found = {
        "vocabulary": baselines.vocabulary_lookup(resources.vocabulary),
        "cues": baselines.cue_rules,
        "closest-time": baselines.closest_time,
        "same-head": baselines.same_head,
    }
    if labelled.training:
        found["majority"] = baselines.majority_class(labelled.training)
    if labelled.training and svm:
        from chartline.training.evaluation.svm import trained_svms

        found["svm"] = trained_svms(labelled.training)
    return found


def _findings(
    example: Example, labelled: EvaluationSet, system: str, resources: Resources, rivals: Mapping[str, Baseline]
) -> Iterator[tuple[str, str, Tally | Miss]]:
    for mentions in (FROM_TEXT, ON_GOLD):
        tasks = [task for task in labelled.tasks if mentions == FROM_TEXT or task.on_gold_mentions]
        tasks = [task for task in tasks if task.needs <= example.layers]
        if not tasks:
            continue
        gold = example.document
        found = (
            annotate_notes([gold.note], resources)[0] if mentions == FROM_TEXT else on_gold_mentions(gold, resources)
        )
        compared = {system: Comparison(example, found)}
        for task in tasks:
            for name in (system, *(name for name in task.baselines if name in rivals)):
                if name not in compared:
                    compared[name] = Comparison(example, found if found.skipped else rivals[name](found))
                yield from ((mentions, name, finding) for finding in task.scorer(compared[name]))
