"""The sets of labelled notes that `evaluate` knows, and what each is scored on."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chartline.records.errors import InputError
from chartline.records.mentions import EVENT_ATTRIBUTES, Span
from chartline.training.corpora.e3c import read_e3c
from chartline.training.corpora.example import Example
from chartline.training.corpora.negex import read_negex
from chartline.training.corpora.splits import Corpora, Part
from chartline.training.evaluation import measures
from chartline.training.evaluation.measures import Scorer

SET_NAMES = ("ours", "mtsamples", "maccrobat", "negex", "e3c")
E3C_DEVELOPMENT_DOCUMENTS = 12

_HISTORY = re.compile(r"^T[0-9]+\t(?:Family_h|H)istory ([0-9]+)(?: [0-9 ;]+)? ([0-9]+)\t", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Task:
    """`baselines` names those that answer it. Finding a mention is no task once the gold mentions are given."""

    scorer: Scorer
    baselines: tuple[str, ...] = ()
    on_gold_mentions: bool = True
    # A note without these layers is passed over.
    needs: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class EvaluationSet:
    name: str
    examples: Sequence[Example]
    tasks: Sequence[Task]
    # What the baselines that learn may learn from.
    training: Sequence[Example] = ()
    # The values of `Example.corpus` that are also reported apart.
    apart: tuple[str, ...] = ()

    def limited(self, most: int | None) -> "EvaluationSet":
        """With at most so many notes of each source and language."""
        if most is None:
            return self
        return replace(self, examples=sample(self.examples, most, lambda e: (e.corpus, e.document.language)))


def tasks_for(examples: Sequence[Example], with_dates: bool = False) -> list[Task]:
    """The tasks that any of these notes has labels for."""
    categorised = len({event.category for example in examples for event in example.document.events}) > 1
    # The cue rules go by category, so they cannot be judged on events that have none.
    cued = ("polarity", "modality", "experiencer", "laterality") if categorised else ()
    needs = [
        ({"events"}, Task(measures.events, ("vocabulary",), False)),
        ({"events"}, Task(measures.categories, ("vocabulary",), False) if categorised else None),
        ({"events", "heads"}, Task(measures.heads, ("vocabulary",), False)),
        ({"times"}, Task(measures.times, (), False)),
        ({"times"}, Task(measures.time_values)),
        ({"people"}, Task(measures.people, (), False)),
        *(({name}, Task(measures.attribute(name), ("cues",) if name in cued else ())) for name in EVENT_ATTRIBUTES),
        ({"results"}, Task(measures.results)),
        ({"details"}, Task(measures.details)),
        ({"dct"}, Task(measures.doc_time_rel, ("majority", "svm"))),
        ({"containment"}, Task(measures.containment, ("closest-time", "svm"))),
        ({"containment"}, Task(measures.other_links)),
        ({"coreference", "events"}, Task(measures.event_coreference, ("same-head",))),
        ({"coreference", "people"}, Task(measures.person_coreference, ("same-head",))),
        ({"containment", "dct"}, Task(measures.dates) if with_dates else None),
        ({"polarity", "modality"}, Task(measures.calibration, (), False) if categorised else None),
    ]
    tasks = (replace(task, needs=frozenset(needed)) for needed, task in needs if task)
    return [task for task in tasks if any(task.needs <= example.layers for example in examples)]


def project_sets(corpora: Corpora, part: Part, names: Sequence[str]) -> Iterator[EvaluationSet]:
    """The named sets; with no names, all that are at hand. Raises InputError."""
    if unknown := sorted(set(names) - set(SET_NAMES)):
        raise InputError(f"no set is named {unknown[0]}: choose among {', '.join(SET_NAMES)}")
    if corpora.public is None and set(names) - {"ours"}:
        raise InputError("only the set 'ours' can be scored without --public")
    wanted = names or (SET_NAMES if corpora.public else ("ours",))
    if "ours" in wanted or "mtsamples" in wanted:
        kinds = ("notes", "mtsamples") if "ours" in wanted else ("mtsamples",)
        examples = [example for example in corpora.examples(part) if example.corpus in kinds]
        training = [example for example in corpora.examples("train") if "dct" in example.layers]
        name, apart = ("ours", ("mtsamples",)) if "ours" in wanted else ("mtsamples", ())
        yield EvaluationSet(name, examples, tasks_for(examples, with_dates=True), training, apart)
    if corpora.public is None:
        return
    if "maccrobat" in wanted:
        reports = (example for example in corpora.examples(part) if example.corpus == "maccrobat")
        examples = [_with_history(report, corpora.public / "maccrobat") for report in reports]
        yield EvaluationSet("maccrobat", examples, [Task(measures.clinical_events, ("vocabulary",), False)])
    if "negex" in wanted:
        sentences = list(read_negex(corpora.public / "negex" / "annotations.tsv"))
        yield EvaluationSet("negex", sentences, [Task(measures.marked_negation, ("cues",))])
    if "e3c" in wanted:
        yield _e3c(corpora.public / "e3c", part)


def sample(examples: Sequence[Example], most: int, group: Callable[[Example], object]) -> list[Example]:
    """At most so many of each group: always the same ones, in their own order."""
    chosen: list[int] = []
    for key in dict.fromkeys(map(group, examples)):
        members = [index for index, example in enumerate(examples) if group(example) == key]
        chosen += random.Random(0).sample(members, min(most, len(members)))
    return [examples[index] for index in sorted(chosen)]


def _with_history(report: Example, folder: Path) -> Example:
    """History spans hide the disorders inside them, so they alone are kept as unsure."""
    labels = (folder / f"{report.document.note.note_id}.ann").read_text(encoding="utf-8")
    return replace(report, unsure=tuple(Span(int(begin), int(end)) for begin, end in _HISTORY.findall(labels)))


def _e3c(folder: Path, part: Part) -> EvaluationSet:
    training, examples = read_e3c(folder)
    if part != "test":
        examples = sample(training, E3C_DEVELOPMENT_DOCUMENTS, lambda example: example.document.language)
    scored = {example.document.note.note_id for example in examples}
    training = [example for example in training if example.document.note.note_id not in scored]
    return EvaluationSet("e3c", examples, tasks_for(examples), training)
