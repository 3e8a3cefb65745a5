import pytest

from chartline.records.entry import Citation, Entry
from chartline.training.corpora.charts import Chart, Fact
from chartline.training.evaluation.rows import review
from tests.support import note

TEXT = "Left knee\npain since March. CRP 45. No fever. Knee pain persists."
MARCH = {"date": "2024-03", "earliest": "2024-03-01", "latest": "2024-03-31"}
DAY = {"date": "2024-03-12", "earliest": "2024-03-12", "latest": "2024-03-12"}


def row(words, **fields):
    begin = TEXT.index(words)
    mentions = (Citation("p", "", "n", begin, begin + len(words), words),)
    fixed = {"id": words, "label": words, "category": "problem", "first_noted": "", "last_noted": ""}
    return Entry(**fixed | {"mentions": mentions} | fields)


def reviewed(facts, *rows):
    plain = {"words": "knee pain", "status": "happened"}
    return review(Chart([note(TEXT)], [Fact(**plain | fact) for fact in facts]), rows)


def faults(facts, *rows):
    return [verdict.fault for verdict in reviewed(facts, *rows).verdicts]


@pytest.mark.parametrize(
    ("fact", "fields", "fault"),
    [
        ({"when": "2024-03", "side": "left", "value": "8"}, {}, None),
        ({"status": "denied"}, {}, "status"),
        ({}, {"modality": "hedged"}, "status"),
        ({"status": ["happened", "planned"]}, {"planned": True, "modality": "hedged"}, None),
        ({}, MARCH, "date"),
        ({"when": "2024-04-01"}, MARCH, "date"),
        ({"when": ["2024-02-29", "2024-03-31"]}, MARCH, None),
        ({"when": "2024"}, DAY, None),
        ({"when": "2024-05"}, MARCH | {"latest": None}, None),
        ({}, MARCH | {"earliest": None}, None),
        ({}, {"laterality": "left"}, "side"),
        ({"side": "left"}, {"laterality": "left"}, None),
        ({}, {"value": "8"}, None),
        ({"value": []}, {"value": "8"}, "value"),
        ({"value": ["9", "8 MG"]}, {"value": "8", "unit": "mg"}, None),
        ({"never": "ANGINA"}, {"label": "Stable angina"}, "name"),
        ({"category": "test"}, {}, "name"),
        ({"status": "denied"}, MARCH, "status"),
        ({"words": "CRP"}, {}, "noise"),
    ],
)
def test_a_row_is_judged_by_the_fact_that_it_cites(fact, fields, fault):
    assert faults([fact], row("pain", **fields)) == [fault]


def test_minor_and_denied_entries_are_no_rows():
    assert faults([], row("CRP", salience=0.29), row("fever", polarity="neg"), row("pain", salience=0.3)) == ["noise"]


def test_the_dated_row_tells_the_fact_and_the_other_repeats_it():
    done = reviewed([{"when": "2024-03"}], row("Knee pain"), row("pain", **MARCH))
    assert [(verdict.row.id, verdict.fault) for verdict in done.verdicts] == [("pain", None), ("Knee pain", "repeat")]


def test_a_row_takes_the_fact_that_it_agrees_with_and_that_is_still_untold():
    assert faults([{"status": "denied"}, {}, {}], row("pain"), row("Knee"), row("knee")) == [None, None, "repeat"]


def test_the_four_figures():
    stated = {"major": True, "stated": True, "when": "2024-03-12"}
    facts = [
        stated,
        stated | {"words": "CRP"},
        stated | {"words": "persists"},
        {"words": "fever", "status": ["denied", "planned"], "major": True},
    ]
    done = reviewed(facts, row("pain", **MARCH), row("CRP", **DAY), row("fever"), row("since"))
    assert {tally.measure: tally.counts for tally in done.tallies()} == {
        "rows.right": (2, 4),
        "rows.harmful": (1, 4),
        "facts.found": (2, 3),
        "facts.dated": (1, 3),
    }
