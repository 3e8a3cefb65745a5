"""Precision and recall of the five tables on the test charts: python -m benchmarks.tables PUBLIC

A row is right if every field that its label gives agrees. Medications and measurements are labelled in full only for
the concepts that their labels name, so rows of other concepts are not scored.
"""

import argparse
import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from chartline import Chartline
from chartline.training.corpora.charts import read_charts

_CHARTS = Path(__file__).parents[1] / "corpus" / "charts"
Row = Mapping[str, Any]


def _choices(label: object) -> list[Any]:
    return label if isinstance(label, list) else [label]


def _is_right(row: Row, labelled: Row) -> bool:
    def equal(found: Any, wanted: Any) -> bool:
        if {type(found), type(wanted)} <= {int, float}:
            return math.isclose(found, wanted, rel_tol=0.005)
        return bool(found == wanted)

    return all(any(equal(row[field], choice) for choice in _choices(label)) for field, label in labelled.items())


def count_right(rows: Sequence[Row], labelled: Sequence[Row]) -> int:
    """Each label makes at most one row right."""
    right = np.array([[_is_right(row, label) for label in labelled] for row in rows]).reshape(len(rows), len(labelled))
    return int(right[linear_sum_assignment(right, maximize=True)].sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("public", type=Path)
    parser.add_argument("--model", type=Path, help="a bundle to use in place of the shipped one")
    arguments = parser.parse_args()
    charts = read_charts(sorted(_CHARTS.glob("test-*.jsonl")), arguments.public)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with Chartline("sqlite://", model=arguments.model) as chartline:
        fields = ("patient_id", "note_id", "created_at", "text")
        chartline.ingest({name: getattr(note, name) for name in fields} for chart in charts for note in chart.notes)
        for tables in map(json.loads, (_CHARTS / "tables/test.jsonl").read_text(encoding="utf-8").splitlines()):
            patient = tables.pop("patient_id")
            for name, labelled in tables.items():
                rows = [row for row in chartline.table(name) if row["patient_id"] == patient]
                if name in ("medications", "measurements"):
                    concepts = {concept for label in labelled for concept in _choices(label["concept"])}
                    rows = [row for row in rows if row["concept"] in concepts]
                counts[name].update(right=count_right(rows, labelled), given=len(rows), labelled=len(labelled))
    for name, count in counts.items():
        right, given, labelled = count["right"], count["given"], count["labelled"]
        print(f"{name}: precision {right} of {given}, recall {right} of {labelled}")


if __name__ == "__main__":
    main()
