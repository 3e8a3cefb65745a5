"""Objects within a report, and lesions across reports."""

import pytest

from chartline.store.frames import follow_up_of
from tests.stages.frames.support import framed

LABELS = {
    "2 o'clock": "clock",
    "8 o'clock": "clock",
    "3 o'clock": "clock",
    "UOQ": "uoq",
    "LIQ": "liq",
    "2019": "before",
}


def lesions(*findings):
    """Each finding is a noun and its attributes, such as `mass, left, 8 mm`."""
    sentences = []
    for index, finding in enumerate(findings):
        noun, *attributes = finding.split(", ")
        labels = [LABELS.get(words, "size" if words.endswith("mm") else words) for words in attributes]
        marks = zip([noun, *attributes], ["lesion", *labels], strict=True)
        sentences.append(" ".join(f"{{{words}|{label} a{index}}}" for words, label in marks) + ".")
    return " ".join(sentences)


@pytest.mark.parametrize(
    ("findings", "objects"),
    [
        (["lump, left", "mass, left, 2 o'clock, 9 mm", "carcinoma, left"], "111"),
        (["opacity, left, UOQ, 12 mm", "mass, left, 2 o'clock, 11 mm"], "11"),
        (["opacity, right, UOQ, 12 mm", "mass, right, 2 o'clock, 12 mm"], "12"),
        (["mass, left, 8 mm", "mass, right, 8 mm"], "12"),
        (["mass, left, UOQ", "calcifications, left, UOQ"], "12"),
        (["mass, left, 2 o'clock", "cyst, left, 8 mm"], "12"),
        (["cancer, left, 2019", "mass, left, 8 mm"], "12"),
        (["cyst, left, 2 o'clock", "cyst, left, 8 o'clock", "cysts, left"], "123"),
        (["cyst, left, 2 o'clock", "mass, left, 8 o'clock", "mass, left"], "122"),
    ],
)
def test_objects(findings, objects):
    assert "".join(frame.object[1:] for frame in framed(lesions(*findings)).frames) == objects


def test_one_trigger_joins_an_earlier_size_and_parts_two_places():
    frames = framed(
        "{Cysts|lesion a a2 b} at {2:00|clock a a2} ({9 mm|size a}, {previously|before a2} {4 mm|size a2})"
        " and {2:30|clock b} ({9 mm|size b})."
    ).frames
    assert [frame.object for frame in frames] == ["o1", "o1", "o2"]


def sizes(*reports):
    documents = [framed(markup, f"{2020 + year}-01-01") for year, markup in enumerate(reports)]
    return [[seen.size_mm for seen in lesion.observations] for lesion in follow_up_of(documents[::-1]).lesions]


@pytest.mark.parametrize(
    ("first", "second", "followed"),
    [
        ("mass, left, 2 o'clock", "nodule, left, 3 o'clock", True),
        ("masse, left, UOQ", "carcinoma, left, 2 o'clock", True),
        ("masse, left, 2 o'clock", "mass, left", True),
        ("mass, left, 2 o'clock", "mass, right, 2 o'clock", False),
        ("mass, left, 2 o'clock", "mass, left, 8 o'clock", False),
        ("mass, left, UOQ", "mass, left, LIQ", False),
        ("mass, left, UOQ", "seroma, left, UOQ", False),
        ("cyst, left, UOQ", "mass, left", False),
    ],
)
def test_a_lesion_is_followed_only_on_evidence(first, second, followed):
    assert sizes(lesions(f"{first}, 8 mm"), lesions(f"{second}, 12 mm")) == ([[8, 12]] if followed else [[8], [12]])


def test_two_lesions_keep_their_own_sizes_and_a_doubtful_one_starts_anew():
    first = lesions("mass, left, 2 o'clock, 8 mm", "mass, left, 8 o'clock, 20 mm")
    second = lesions("mass, left, LIQ, 10 mm", "mass, left, UOQ, 19 mm", "masses, left")
    assert sizes(first, second, lesions("mass, left")) == [[8, 19], [20, 10], [None]]


def test_a_recalled_size_picks_the_lesion_and_is_no_observation():
    first = lesions("mass, left, 2 o'clock, 8 mm", "mass, left, 8 o'clock, 20 mm")
    second = "The {left|left a b} {mass|lesion a b+before} is {18 mm|size a}, up from {8 mm|size b}."
    assert sizes(first, second.replace(" b", " a2")) == [[8, 18], [20]]


def test_each_side_has_its_highest_score_of_the_day():
    scores = "{ACR 3|score3 +left}, {ACR 4|score4 +left}, {ACR 5|score5 +left+before}, {ACR 1|score1 +right}."
    followed = follow_up_of([framed(f"{lesions('mass, left, 8 mm')} {scores}")])
    assert [(score.laterality, score.score) for score in followed.risk_scores] == [("left", 4), ("right", 1)]
    assert followed.lesions[0].observations[0].score == 4
