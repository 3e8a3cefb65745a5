import json

import pytest
from anafora.evaluate import TemporalClosureScores
from hypothesis import given
from hypothesis import strategies as st

from chartline.records.errors import InputError
from chartline.training.evaluation.closure import unsupported
from chartline.training.evaluation.conll_scoring import score_files
from chartline.training.evaluation.coreference import coreference_tallies
from chartline.training.evaluation.tally import calibration_tally, f1_tally, pooled, share_tally, summary
from tests.support import SHARED, needs_shared


def test_the_worked_example_of_pradhan_2014():
    tallies = coreference_tallies(["abc", "defg"], ["ab", "cd", "fghi"])
    scores = {name: round(pooled([tally]), 2) for name, tally in tallies.items()}
    assert scores == {"muc": 0.40, "bcub": 0.45, "ceafe": 0.52, "ceafm": 0.53, "blanc": 0.37, "conll": 0.46}


@needs_shared
def test_every_case_of_the_reference_scorer():
    folder = SHARED / "corpora" / "conll-scorer-tests"
    cases = json.loads((folder / "expected.json").read_text())
    assert len(cases) > 30
    # The scorer's suite has these two commented out, as placeholders of 1. The key's links are ab, cd, de (and fg).
    muc_by_hand = {"B1": 1 / 3, "C1": 2 / 4}
    for case in cases:
        if case["id"] in muc_by_hand:
            case["recall_precision_f1"]["muc"] = [muc_by_hand[case["id"]]] * 3
        scores = score_files(folder / case["key"], folder / case["response"], print)
        for metric, expected in case["recall_precision_f1"].items():
            assert list(scores[metric].values()) == pytest.approx(expected, abs=1e-4), (case["id"], metric)


def conll_file(path, **documents):
    blocks = (
        f"#begin document ({name}); part 000\n" + "".join(f"w {c}\n" for c in cells.split()) + "#end document\n"
        for name, cells in documents.items()
    )
    path.write_text("".join(blocks))
    return path


def test_a_document_that_the_response_lacks_counts_as_missed(tmp_path):
    key, warnings = conll_file(tmp_path / "key", a="(1) (1)", b="(1) (1)"), []
    scores = score_files(key, conll_file(tmp_path / "response", a="(7) (7)"), warnings.append)
    assert (scores["muc"]["recall"], scores["muc"]["precision"]) == (0.5, 1)
    assert "lacks the document (b)" in warnings[0]


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        ({"a": "(1 -"}, "line 2: a mention of chain 1 is never closed"),
        ({"a": "- 1)"}, "line 3: chain 1 closes"),
        ({"a": "B-PER O"}, "not coreference"),
        ({"other": "- -"}, "has the document"),
    ],
)
def test_a_bad_response_is_refused(tmp_path, documents, cause):
    with pytest.raises(InputError, match=cause):
        score_files(conll_file(tmp_path / "key", a="(1) (1)"), conll_file(tmp_path / "response", **documents), print)


graphs = st.sets(st.tuples(*[st.sampled_from("abcdefgh")] * 2).filter(lambda pair: pair[0] != pair[1]), max_size=14)


@given(graphs, graphs)
def test_closure_agrees_with_clinical_tempeval_s_scorer(gold, predicted):
    theirs = TemporalClosureScores()
    theirs.add(*({(pair, "TLINK", ("Type", "CONTAINS")) for pair in links} for links in (gold, predicted)))
    missed, spurious = unsupported(gold, predicted)
    assert (len(predicted) - len(spurious), len(gold) - len(missed)) == theirs.correct


def test_intervals_are_repeatable_and_narrow_with_more_notes():
    notes = [f1_tally("events", right, 10, 10) for right in (5, 7, 9, 10)]
    few, many = summary(notes), summary(notes * 25)
    assert few == summary(notes)
    assert few["low"] < many["low"] < few["value"] == many["value"] == 0.775 < many["high"] < few["high"]


def test_a_resample_with_nothing_to_score_does_not_widen_the_interval():
    assert summary([share_tally("dates", [True]), share_tally("dates", [])])["low"] == 1


def test_errors_of_calibration_cancel_within_a_bin_but_not_across_bins():
    assert pooled([calibration_tally("", [(0.75, True)] * 3), calibration_tally("", [(0.75, False)])]) == 0
    assert pooled([calibration_tally("", [(1.0, False), (0.0, True)])]) == 1
