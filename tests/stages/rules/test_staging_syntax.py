import pytest

from chartline.stages.rules.staging import STAGINGS
from chartline.vocabulary import load_vocabulary
from tests.stages.timeline.support import detailed


def found(markup, **tagged):
    """`tagged` gives the words that the tagger took for each kind of detail."""
    document = detailed("2024-06-15", markup)
    text = document.note.text
    spans = [(text.index(words), text.index(words) + len(words), kind) for kind, words in tagged.items()]
    return [(text[begin:end], kind) for begin, end, kind in STAGINGS.condition(document, spans, load_vocabulary())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Classement : ypT3 ypN1 R0.", ["ypT3 ypN1"]),
        ("It is pT2 pN0(sn) M0, we think.", ["pT2 pN0(sn) M0"]),
        ("Stage: pT3NO. Comments.", ["pT3NO"]),
        ("Pathological T. T2. Nodes follow.", ["T2"]),
        ("Clinically cT2, and then pT3.", ["cT2", "pT3"]),
        ("A fracture of T2 and T3, bright on T1. Blocks T1-6. PT 12 s. Stage: NO change.", []),
        ("pT1: 2 cm or less. pT2: over 2 cm. pT3: over 5 cm.", []),
        ("☐ pT2 N0\n☒ pT3 N1", ["pT3 N1"]),
    ],
)
def test_tnm_that_the_tagger_missed(text, expected):
    assert found(text) == [(words, "tnm") for words in expected]


def test_what_the_tagger_chose_in_a_legend_stays():
    assert found("pT1: small. pT2: larger, as here. pT3: large.", tnm="pT2") == [("pT2", "tnm")]


def test_a_staging_that_was_cut_short_or_given_another_kind_is_mended():
    markup = "Stage 2A (T1,N2,M0) {breast cancer|P bo}, of {2 cm|size}."
    assert found(markup, grade="2A", result="N2", size="2 cm") == [
        ("2A", "stage"),
        ("T1,N2,M0", "tnm"),
        ("2 cm", "size"),
    ]


def test_another_diseases_stage_is_left_to_the_tagger():
    assert found("{Prostate cancer|P bo}, {CKD|P bo} stage 3. Stage II {heart failure|P bo}.") == []


def test_what_follows_the_word_grade_is_no_stage():
    assert found("A grade III {endometrial cancer|P bo}.", stage="III") == [("III", "grade")]
