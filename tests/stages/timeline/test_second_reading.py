import pytest

from tests.stages.timeline.support import entries, written

REPORT = """CLINICAL HISTORY: {Lymphoma|P b}.
FINAL DIAGNOSIS:
PART 1: BREAST, RIGHT, {CORE BIOPSY|T b}
A. {INVASIVE DUCTAL CARCINOMA|P bo left}, NUCLEAR GRADE 2.
PART 2: LYMPH NODES, LEFT AXILLA, {DISSECTION|R o}
A. {METASTATIC CARCINOMA|P bo}.
B. CHANGES OF A PREVIOUS {SKIN BIOPSY|T b}.
"""


def test_a_pathology_reports_diagnoses_have_its_day_and_their_specimens_side():
    assert [(e.concept, e.laterality, e.date) for e in entries(written("2024-01-01", REPORT))] == [
        ("core-biopsy", "right", "2024-01-01"),
        ("invasive-ductal-carcinoma", "right", "2024-01-01"),
        ("axillary-dissection", "left", "2024-01-01"),
        ("metastasis", "left", "2024-01-01"),
        ("lymphoma", None, None),
        ("skin-biopsy", "left", None),
    ]


def test_a_visit_that_quotes_pathology_is_no_report():
    visit = "HPI: The specimen had clear margins.\nASSESSMENT: Right knee is fine.\n{Colon cancer|P bo}."
    assert [(entry.laterality, entry.date) for entry in entries(written("2024-01-01", visit))] == [(None, None)]


@pytest.mark.parametrize(
    ("markup", "language", "recalled"),
    [
        ("She is s/p {right mastectomy|R o right}.", "en", True),
        ("Status post lumpectomy followed by {axillary dissection|R a}.", "en", True),
        ("Antécédent de {colectomie|R o}.", "fr", True),
        ("She is s/p {appendectomy|R o} today.", "en", False),
        ("History of gallstones, here for {cholecystectomy|R o}.", "en", False),
        ("History of gallstones who will have a {cholecystectomy|R a}.", "en", False),
    ],
)
def test_a_recalled_operation_is_neither_todays_nor_planned(markup, language, recalled):
    (entry,) = entries(written("2024-01-01", markup, language))
    assert (entry.date is None and not entry.planned) == recalled


def test_a_side_that_the_sentence_contradicts_is_dropped():
    note = "A {mass|P o right} in the left breast. {R knee pain|P o right}, worse than left. {Appendectomy|R b right}."
    assert [entry.laterality for entry in entries(written("2024-01-01", note))] == [None, "right", None]
