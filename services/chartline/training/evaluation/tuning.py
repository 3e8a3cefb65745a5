"""Fits a bundle's `decoding` settings on development notes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from chartline.records.document import Document
from chartline.stages.containment.stage import link_times
from chartline.stages.coreference.stage import chain_mentions
from chartline.stages.ner.attributes import ASSERTION_ATTRIBUTES, log_odds
from chartline.stages.pipeline import ANNOTATION_STAGES, STAGE_NAMES, run_stage
from chartline.stages.resources import Resources
from chartline.training.corpora.example import Example
from chartline.training.evaluation import measures
from chartline.training.evaluation.matching import Comparison
from chartline.training.evaluation.systems import encoding_once
from chartline.training.evaluation.tally import Tally, pooled

# Ties go to the first, so each begins with the untuned value.
LINK_THRESHOLDS = (0.5, 0.55, 0.45, 0.6, 0.4, 0.65, 0.35, 0.7, 0.3, 0.8, 0.2)
ANTECEDENT_THRESHOLDS = (0.0, 0.5, -0.5, 1.0, -1.0, 1.5, -1.5, -2.0)
# A missed event costs more than a spurious one, so the largest bias that loses at most this much F1 is taken.
EVENT_BIASES, _AFFORDABLE_LOSS = (-3.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0), 0.003
# The grammar finds dates that the tagger misses, so the tagger's spans must be clearly better to replace its own.
_CLEAR_GAIN = 0.02
# A wrong date costs more than a missing one: each point of right dates below this share costs two of containment.
RIGHT_DATES_WANTED, _WRONG_DATE_COST = 0.9, 2.0
# And each point of dates given below this share costs one.
GIVEN_DATES_WANTED = 0.7
_UNCALIBRATED = [1.0, 0.0]

Found = Sequence[tuple[Example, Document]]


def tuned_decoding(dev_examples: Sequence[Example], resources: Resources) -> dict[str, Any]:
    """The manifest's `decoding` entry. A setting that these notes have no labels for is kept. Blocks.

    The encoder runs twice over each note; only the small heads run again for each threshold.
    """
    decoding = dict(resources.model.decoding)
    resources = encoding_once(resources)
    decoding |= _span_settings(dev_examples, resources)
    resources = _with_decoding(resources, **decoding | {"confidence": _UNCALIBRATED})
    useful = [example for example in dev_examples if example.layers & {"polarity", "containment", "coreference"}]
    documents = [Document(example.document.note) for example in useful]
    for stage in ANNOTATION_STAGES[: STAGE_NAMES.index("containment")]:
        documents = [run_stage(stage.name, [document], resources)[0] for document in documents]
    found = [pair for pair in zip(useful, documents, strict=True) if pair[1].skipped is None]
    if line := _platt_line([pair for pair in found if pair[0].layers.issuperset(ASSERTION_ATTRIBUTES[:2])]):
        decoding["confidence"] = line
    if linked := [pair for pair in found if "containment" in pair[0].layers]:
        decoding["link_threshold"] = max(
            LINK_THRESHOLDS, key=lambda value: _link_merit(linked, _with_decoding(resources, link_threshold=value))
        )
    resources = _with_decoding(resources, link_threshold=decoding["link_threshold"])
    if chained := [(e, link_times([d], resources)[0]) for e, d in found if "coreference" in e.layers]:
        decoding["antecedent_threshold"] = max(
            ANTECEDENT_THRESHOLDS,
            key=lambda value: _chain_merit(chained, _with_decoding(resources, antecedent_threshold=value)),
        )
    return decoding


def _with_decoding(resources: Resources, **settings: object) -> Resources:
    model = copy(resources.model)
    model.decoding = {**model.decoding, **settings}
    return replace(resources, model=model)


def _tallies(notes: Sequence[Comparison], scorer: measures.Scorer, measure: str) -> list[Tally]:
    return [item for note in notes for item in scorer(note) if isinstance(item, Tally) and item.measure == measure]


def _span_settings(examples: Sequence[Example], resources: Resources) -> dict[str, Any]:
    trials = [*(("event_bias", bias) for bias in EVENT_BIASES), ("time_spans", "grammar"), ("time_spans", "tagger")]
    notes: dict[tuple[str, object], list[Comparison]] = {trial: [] for trial in trials}
    for example in examples:
        segmented = run_stage("segmentation", [Document(example.document.note)], resources)
        for (setting, value), compared in notes.items():
            if ("events" if setting == "event_bias" else "times") in example.layers:
                (found,) = run_stage("ner", segmented, _with_decoding(resources, **{setting: value}))
                compared.append(Comparison(example, found))
    chosen: dict[str, Any] = {}
    if notes[trials[0]]:
        scores = {b: pooled(_tallies(notes["event_bias", b], measures.events, "events")) for b in EVENT_BIASES}
        chosen["event_bias"] = max(b for b, score in scores.items() if score >= max(scores.values()) - _AFFORDABLE_LOSS)
    if notes[trials[-1]]:
        grammar, tagger = (pooled(_tallies(notes[trial], measures.times, "times.exact")) for trial in trials[-2:])
        chosen["time_spans"] = "tagger" if tagger > grammar + _CLEAR_GAIN else "grammar"
    return chosen


def _link_merit(found: Found, resources: Resources) -> float:
    notes = [Comparison(example, link_times([document], resources)[0]) for example, document in found]
    merit = pooled(_tallies(notes, measures.containment, "containment"))
    dated = [note for note in notes if any(event.date for event in note.gold.events)]
    if dated:
        right = pooled(_tallies(dated, measures.dates, "dates.right"))
        merit -= _WRONG_DATE_COST * max(0.0, RIGHT_DATES_WANTED - right)
        merit -= max(0.0, GIVEN_DATES_WANTED - pooled(_tallies(dated, measures.dates, "dates.given")))
    return merit


def _chain_merit(found: Found, resources: Resources) -> float:
    notes = [Comparison(example, chain_mentions([document], resources)[0]) for example, document in found]
    of_events = any(event.id in chain for n in notes for chain in n.gold.chains for event in n.gold.events)
    if of_events:
        return pooled(_tallies(notes, measures.event_coreference, "event-coreference"))
    return pooled(_tallies(notes, measures.person_coreference, "person-coreference"))


def _platt_line(found: Found) -> list[float] | None:
    from sklearn.linear_model import LogisticRegression

    outcomes = [pair for e, d in found for pair in measures.event_outcomes(e.document.events, d.events)]
    if len({right for _, right in outcomes}) < 2:
        return None
    odds = np.array([[log_odds(confidence)] for confidence, _ in outcomes])
    fitted = LogisticRegression(C=100).fit(odds, [right for _, right in outcomes])
    return [round(float(fitted.coef_[0, 0]), 4), round(float(fitted.intercept_[0]), 4)]
