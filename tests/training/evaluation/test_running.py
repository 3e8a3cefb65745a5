from dataclasses import replace

from chartline.inference.bundle import ENCODER
from chartline.inference.model import Model
from chartline.training.evaluation.scoring import Evaluation
from chartline.training.evaluation.sets import EvaluationSet, tasks_for
from chartline.training.evaluation.systems import on_gold_mentions
from chartline.training.evaluation.tuning import ANTECEDENT_THRESHOLDS, LINK_THRESHOLDS, tuned_decoding
from tests.support import labelled

NOTES = (
    "{She} had a {CT|T b in:t} on {3/12/2024|date 2024-03-12 #t}. {Her} {mass|P o =m} is stable. The {mass|P o =m}.",
    # The labels leave out most of what is here, so that any model makes errors to calibrate on.
    "No {fever|P o neg}. She has pneumonia, diabetes and hypertension, and takes aspirin.",
)


class CountingBackend:
    def __init__(self, backend):
        self.backend, self.encodings = backend, 0

    def run(self, graph, requests):
        self.encodings += graph == ENCODER
        return self.backend.run(graph, requests)


def counting(resources):
    return replace(resources, model=Model(resources.model.bundle, CountingBackend(resources.model.backend)))


def test_no_gold_answer_reaches_the_stages(resources):
    other = (
        "{She|H} had a {CT|T a neg =m} on {3/12/2024|date 1999}. {Her|H} {mass|P b @2001 =m} is stable. The {mass|P a}."
    )
    first, second = (on_gold_mentions(labelled(markup).document, resources) for markup in (NOTES[0], other))
    assert first == second
    assert [event.text for event in first.events] == ["CT", "mass", "mass"]
    assert all(event.doc_time_rel for event in first.events)


def test_each_note_is_encoded_once_and_scored_on_its_own_layers(resources):
    examples = [labelled(NOTES[0]), replace(labelled(NOTES[1]), layers=frozenset({"events"}))]
    resources, evaluation = counting(resources), Evaluation()
    evaluation.add(EvaluationSet("ours", examples, tasks_for(examples), examples), resources)
    rows = {(row["mentions"], row["measure"], row["system"]): row for row in evaluation.rows()}
    assert resources.model.backend.encodings == 2
    assert (rows["text", "events", "model"]["notes"], rows["text", "containment", "model"]["notes"]) == (2, 1)
    assert rows["gold", "containment", "closest-time"]["value"] == 1
    assert rows["gold", "doc-time-rel", "majority"]["value"] == 0.6667
    assert ("gold", "events", "model") not in rows


def test_tuning_encodes_twice_and_does_not_depend_on_the_settings_before(resources):
    examples, resources = [labelled(markup) for markup in NOTES], counting(resources)
    tuned = tuned_decoding(examples, resources)
    assert resources.model.backend.encodings == 2 * len(examples)
    assert tuned["link_threshold"] in LINK_THRESHOLDS
    assert tuned["antecedent_threshold"] in ANTECEDENT_THRESHOLDS
    resources.model.decoding = before = {"confidence": [9.0, 9.0], "link_threshold": 2, "antecedent_threshold": 99}
    assert tuned_decoding(examples, resources) == tuned
    assert tuned_decoding([], resources) == before
