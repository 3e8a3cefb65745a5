"""Scores a second labelling of some notes against the first, as if it were a model's."""

from collections.abc import Sequence
from typing import Any

from chartline.records.errors import InputError
from chartline.training.corpora.example import Example
from chartline.training.evaluation.matching import Comparison
from chartline.training.evaluation.scoring import FROM_TEXT, Evaluation
from chartline.training.evaluation.sets import tasks_for
from chartline.training.evaluation.tally import Tally


def agreement(first: Sequence[Example], second: Sequence[Example]) -> list[dict[str, Any]]:
    """Rows like those of `evaluate`. Raises InputError if a note's text is not in the first labelling."""
    originals, evaluation = {example.document.note.text: example for example in first}, Evaluation()
    for again in second:
        note = again.document.note
        if note.text not in originals:
            raise InputError(f"the text of note {note.note_id} of {note.patient_id} is not in the first labelling")
        compared = Comparison(originals[note.text], again.document)
        for task in tasks_for([again], with_dates=True):
            for finding in task.scorer(compared):
                if isinstance(finding, Tally) and finding.measure != "calibration":
                    key = ("agreement", again.document.language or "", FROM_TEXT, finding.measure, "model")
                    evaluation.tallies[key].append(finding)
    return evaluation.rows()
