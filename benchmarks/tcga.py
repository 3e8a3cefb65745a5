"""T and N of pathology reports against TCGA's own: python -m benchmarks.tcga FOLDER --part test

FOLDER holds `reports.jsonl`, whose lines have `note_id`, `text`, and TCGA's `t` and `n`. Its first half is `dev`, and
its second is `test`. Each report is a patient of its own.
"""

import argparse
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from chartline import Chartline

# The reports' dates are blanked out.
_ANY_DAY = "2013-01-01"


def reports_of(folder: Path, part: str) -> list[dict[str, Any]]:
    lines = (folder / "reports.jsonl").read_text(encoding="utf-8").splitlines()
    half = len(lines) // 2
    return [json.loads(line) for line in (lines[:half] if part == "dev" else lines[half:])]


def category(value: str | None) -> str | None:
    """Without its subdivision: T1b is T1. An X says that there is none."""
    match = re.match(r"[TN](?:[0-4+a]|is)", value or "")
    return match[0] if match else None


def score(name: str, reports: Sequence[Mapping[str, Any]], tumours: Sequence[Mapping[str, Any]]) -> str:
    """A report with several tumours agrees only if the first that has the category does."""
    found: dict[str, str] = {}
    for tumour in tumours:
        if value := category(tumour[name]):
            found.setdefault(tumour["patient_id"], value)
    pairs = [
        (found[r["note_id"]], category(r.get(name))) for r in reports if r["note_id"] in found and category(r.get(name))
    ]
    agreeing = sum(ours == theirs for ours, theirs in pairs)
    return (
        f"{name.upper()}: found in {len(found)} of {len(reports)} reports ({len(found) / len(reports):.1%}); "
        f"{agreeing} of the {len(pairs)} that TCGA also has agree ({agreeing / max(1, len(pairs)):.1%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=("dev", "test"), default="dev")
    parser.add_argument("--model", type=Path, help="a bundle to use in place of the shipped one")
    parser.add_argument("--limit", type=int, help="read only this many of the part's reports")
    arguments = parser.parse_args()
    reports = reports_of(arguments.folder, arguments.part)[: arguments.limit]
    texts = {report["note_id"]: report["text"] for report in reports}
    notes = [{"patient_id": key, "note_id": key, "created_at": _ANY_DAY, "text": text} for key, text in texts.items()]
    with Chartline("sqlite://", model=arguments.model) as chartline:
        chartline.ingest(notes)
        tumours = chartline.table("tumours")
    patients = [tumour["patient_id"] for tumour in tumours]
    several = {patient for patient in patients if patients.count(patient) > 1}
    print(f"{len(set(patients))} of {len(reports)} reports have a tumour, and {len(several)} have more than one")
    for name in ("t", "n"):
        print(score(name, reports, tumours))


if __name__ == "__main__":
    main()
