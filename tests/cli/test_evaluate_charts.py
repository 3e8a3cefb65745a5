import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from chartline.cli.main import app
from chartline.records.errors import InputError
from chartline.training.evaluation import ablation

SURGERY = {"status": "happened", "major": True, "when": "2024-03-12", "stated": True}
CHARTS = {
    "en": (
        "She had an appendectomy on 12 March 2024. She has asthma.",
        [
            SURGERY | {"words": "appendectomy"},
            {"words": "asthma", "status": "denied"},
            {"words": "She", "status": "happened", "major": True},
        ],
    ),
    "fr": ("Elle a eu une appendicectomie le 12 mars 2024.", [SURGERY | {"words": "appendicectomie"}]),
}


@pytest.fixture
def run(tmp_path):
    files = []
    for name, (text, facts) in CHARTS.items():
        notes = [{"note_id": "1", "created_at": "2024-06-15", "text": text}]
        (tmp_path / name).write_text(json.dumps({"patient_id": f"p-{name}", "notes": notes, "facts": facts}))
        files += ["--charts", tmp_path / name]
    return lambda *more: CliRunner().invoke(app, list(map(str, ["evaluate", *files, *more])), catch_exceptions=False)


def test_each_language_has_its_four_figures(run):
    result = json.loads(run("--format", "json").stdout)
    assert [(row["language"], row["count"], row["support"]) for row in result["scores"]] == [
        *(("en", 1, 2), ("en", 1, 2), ("en", 1, 2), ("en", 1, 1)),
        *(("fr", 1, 1), ("fr", 0, 1), ("fr", 1, 1), ("fr", 1, 1)),
    ]
    assert result["faults"]["en"]["status"] == 1


def test_the_errors_are_quoted_in_their_report_alone(run, tmp_path):
    result = run("--errors", tmp_path / "errors.txt")
    assert result.stdout.startswith("en: 1 patient\nrows right          0.500 (0.50-0.50)  1 of 2\n")
    assert "asthma" not in result.output.lower()
    report = (tmp_path / "errors.txt").read_text()
    assert "## en, missed (1)\n\np-en | fact: She, happened, no date | " in report
    (wrong,) = (line for line in report.splitlines() if "| row: " in line)
    assert "fact: asthma, denied" in wrong
    assert "She has [[asthma]]." in wrong


def test_an_ablation_shows_the_rule_that_the_rows_need(run, monkeypatch):
    real, rule = ablation.annotate_without_each, ablation.RULE_NAMES[0]

    def needing_one_rule(note, resources):
        """Which rules matter depends on the weights, so one is made to."""
        whole, _ = real(note, resources)
        denied = tuple(replace(event, polarity="neg") for event in whole.events)
        return whole, {rule: replace(whole, events=denied)} if whole.language == "fr" else {}

    monkeypatch.setattr(ablation, "annotate_without_each", needing_one_rule)
    rows = json.loads(run("--ablate", "--format", "json").stdout)["rules"]
    changes = {row["rule"]: row["changes"] for row in rows if row["changes"]}
    lost = {"set": "charts", "language": "fr", "with": 1, "without": 0}
    assert changes == {rule: [lost | {"measure": "facts.found"}, lost | {"measure": "facts.dated"}]}


def test_options_for_labelled_notes_are_refused(run):
    with pytest.raises(InputError, match="--charts does not go with"):
        run("--svm")
