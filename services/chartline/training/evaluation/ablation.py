"""What each rule is worth: the same notes, annotated and scored without it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from chartline.records.document import Document
from chartline.records.note import Note
from chartline.stages.pipeline import ANNOTATION_STAGES, run_stage
from chartline.stages.resources import Resources
from chartline.stages.rules.catalog import RULE_NAMES, without_rules
from chartline.stages.timeline import ConceptMatcher, build_entries
from chartline.training.corpora.charts import Chart
from chartline.training.corpora.example import Example
from chartline.training.evaluation.charts import language_of
from chartline.training.evaluation.matching import Comparison
from chartline.training.evaluation.rows import review
from chartline.training.evaluation.sets import EvaluationSet
from chartline.training.evaluation.systems import encoding_once
from chartline.training.evaluation.tally import Tally, pooled

# A set, a language and a measure.
Key = tuple[str, str, str]


def annotate_without_each(note: Note, resources: Resources) -> tuple[Document, dict[str, Document]]:
    """The note with every rule and its votes, and by rule the note as it is without that one.

    A rule is left out if the note is the same without it. The encoder runs once, and the other stages run again only
    for a rule that spoke, from the stage in which it did. Blocks while the model runs.
    """
    resources = encoding_once(replace(resources, explain=False))
    before = [Document(note)]
    first_stage: dict[str, int] = {}
    for position, stage in enumerate(ANNOTATION_STAGES):
        before += run_stage(stage.name, before[-1:], replace(resources, explain=True))
        for vote in before[-1].votes:
            first_stage.setdefault(vote.rule, position)
    whole, changed = before[-1], {}
    for rule, position in first_stage.items():
        document = replace(before[position], votes=())
        for stage in ANNOTATION_STAGES[position:]:
            (document,) = run_stage(stage.name, [document], without_rules(resources, rule))
        if document != replace(whole, votes=()):
            changed[rule] = document
    return whole, changed


@dataclass
class Ablation:
    """Scores from raw text, with every rule and without each."""

    # Each note's or chart's tallies, under None with every rule and else under the name of the one that is off.
    _tallies: dict[str | None, dict[Key, list[Tally]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )
    _events: Counter[str] = field(default_factory=Counter)

    def add(self, labelled: EvaluationSet, resources: Resources, advance: Callable[[], None] = lambda: None) -> None:
        """Blocks while the model runs, calling `advance` after each note."""
        for example in labelled.examples:
            whole, changed = self._annotate(example.document.note, resources)
            unchanged = _tallies(example, whole, labelled)
            for rule in (None, *RULE_NAMES):
                for tally in _tallies(example, changed[rule], labelled) if rule in changed else unchanged:
                    self._tallies[rule][labelled.name, example.document.language or "", tally.measure].append(tally)
            advance()

    def add_chart(self, chart: Chart, resources: Resources, matcher: ConceptMatcher) -> None:
        """Blocks while the model runs."""
        annotated = [self._annotate(note, resources) for note in chart.notes]
        wholes = [whole for whole, _ in annotated]
        language, unchanged = language_of(wholes), review(chart, build_entries(wholes, matcher)).tallies()
        for rule in (None, *RULE_NAMES):
            tallies = unchanged
            if rule and any(rule in changed for _, changed in annotated):
                documents = [changed.get(rule, whole) for whole, changed in annotated]
                tallies = review(chart, build_entries(documents, matcher)).tallies()
            for tally in tallies:
                self._tallies[rule]["charts", language, tally.measure].append(tally)

    def rows(self) -> list[dict[str, Any]]:
        """For each rule: on how many events it spoke, and each score that is different without it."""
        scores = self._scores(None)
        rows = []
        for rule in RULE_NAMES:
            changes = [
                {"set": key[0], "language": key[1], "measure": key[2], "with": scores[key], "without": score}
                for key, score in self._scores(rule).items()
                if scores.get(key, score) != score
            ]
            rows.append({"rule": rule, "events": self._events[rule], "changes": changes})
        return rows

    def _annotate(self, note: Note, resources: Resources) -> tuple[Document, dict[str, Document]]:
        whole, changed = annotate_without_each(note, resources)
        self._events.update(rule for rule, _ in {(vote.rule, vote.event) for vote in whole.votes})
        return whole, changed

    def _scores(self, rule: str | None) -> dict[Key, float]:
        scored = self._tallies[rule].items()
        return {key: round(pooled(tallies), 4) for key, tallies in scored if any(tally.support for tally in tallies)}


def _tallies(example: Example, found: Document, labelled: EvaluationSet) -> list[Tally]:
    comparison = Comparison(example, found)
    findings = (
        finding for task in labelled.tasks if task.needs <= example.layers for finding in task.scorer(comparison)
    )
    return [finding for finding in findings if isinstance(finding, Tally)]


def ablation_table(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """A line for each rule, and under it one for each score that it changes."""
    for row in rows:
        yield f"{row['rule']}: spoke on {row['events']} events" + ("" if row["changes"] else ", and changes no score")
        for change in row["changes"]:
            name = "{set}, {language}: {measure}".format(**change)
            gain = change["with"] - change["without"]
            yield f"    {name:48} {change['with']:.4f} with, {change['without']:.4f} without ({gain:+.4f})"
    yield "\nScores are from raw text. A higher one is better, except for a calibration error and harmful rows."
