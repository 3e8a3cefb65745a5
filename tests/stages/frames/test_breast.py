"""The breast domain's own steps, on frames that are marked up as the network misreads them."""

import pytest

from chartline.store.frames import follow_up_of
from tests.stages.frames.support import fields_of, framed


def sizes(markup, language):
    """Each lesion's sizes, with a minus before one that is earlier and 0 for none."""
    objects = {}
    for frame in framed(markup, language=language).frames:
        if frame.type == "lesion":
            size = frame.fields.get("size_mm", 0)
            objects.setdefault(frame.object, []).append(-size if frame.fields["temporality"] == "before" else size)
    return [sorted(own) for own in objects.values()]


MASSE, MASS = "La {masse|lesion a b} du {QSE|uoq a b}", "The {mass|lesion a b} at {2:00|clock a b}"


@pytest.mark.parametrize(
    ("language", "markup"),
    [
        ("fr", MASSE + ", qui mesurait {14 mm|size a}, mesure {8 mm|size b}."),
        ("fr", MASSE + " mesure {8 mm|size a} (elle faisait environ {14 mm|size b})."),
        ("fr", MASSE + " mesurait {14 mm|size a}. Elle mesure aujourd'hui {8 mm|size b}."),
        ("fr", MASSE + ", {initialement|before a b} mesurée à {14 mm|size a}, est mesurée à {8 mm|size b}."),
        ("fr", MASSE + ", mesurée à {14 mm|size a} en mars, ne mesure plus que {8 mm|size b}."),
        ("fr", MASSE + " a diminué de {14 mm|size a} à {8 mm|size b}."),
        ("fr", MASSE + " a régressé, passant\nde {14|size a} à {8 mm|size b}."),
        ("en", MASS + ", which measured {14 mm|size a}, now measures {8 mm|size b}."),
        ("en", MASS + " was {14 mm|size a} and is now {8 mm|size b}."),
        ("en", MASS + " has decreased in size from {14 mm|size a} in March to {8 mm|size b}."),
        ("en", MASS + " is {8 mm|size a}, and was {14 mm|size b} on the prior study."),
    ],
)
def test_a_lesion_that_has_changed_has_an_earlier_size_and_todays(language, markup):
    assert sizes(markup, language) == [[-14, 8]]


@pytest.mark.parametrize(
    ("language", "markup", "expected"),
    [
        ("fr", "La {masse|lesion a}, qui mesurait {14 mm|size a}, a diminué.", [[-14, 0]]),
        ("fr", "La {masse|lesion a}, qui mesurait {14 mm|size a}, est stable.", [[14]]),
        ("fr", "Des {kystes|lesion a b} de {4|size a} à {18 mm|size b}.", [[4], [18]]),
        ("fr", "Une {masse|lesion a} de {12 mm|size a} de plus grand axe.", [[12]]),
        ("fr", "Un {ganglion|node a} augmenté de volume de {15 mm|size a}.", [[15]]),
        ("en", "A {mass|lesion a} was seen and measured {14 mm|size a}.", [[14]]),
        ("en", "Of two {cysts|lesion a b}, one measured {5 mm|size a} and one {17 mm|size b}.", [[5], [17]]),
        ("en", "The {mass|lesion a}, which measured {14 mm|size a}, has since shrunk.", [[-14, 0]]),
        ("en", "A {mass|lesion a} - {9 mm|size a}.", [[9]]),
        ("en", "In {2019|before a b} the {mass|lesion a b} grew from {5|size a} to {8 mm|size b}.", [[-8, -5]]),
    ],
)
def test_a_size_is_earlier_only_if_its_words_say_so(language, markup, expected):
    assert sizes(markup, language) == expected


@pytest.mark.parametrize(
    ("language", "markup", "left"),
    [
        ("fr", MASSE + " a augmenté de {4 mm|size a} et mesure {19 mm|size b}.", 19),
        ("fr", MASSE + " mesure {19 mm|size a} ({+4 mm|size b}).", 19),
        ("fr", MASSE + " mesure {19 mm|size a}, soit {4 mm|size b} de plus qu'en mars.", 19),
        ("fr", "La {masse|lesion a} a perdu {4 mm|size a}.", 0),
        ("en", MASS + " has grown by {4 mm|size a} and measures {19 mm|size b}.", 19),
        ("en", MASS + " measures {19 mm|size a} (-{4 mm|size b}).", 19),
        ("en", MASS + " is {19 mm|size a}, {4 mm|size b} larger than {before|before b}.", 19),
        ("en", "The {mass|lesion a} shows an increase in size of {4 mm|size a}.", 0),
    ],
)
def test_a_change_in_size_is_no_size(language, markup, left):
    assert sizes(markup, language) == [[left]]


def test_a_growth_is_no_operation():
    frames = framed("{Augmentation|surgery} de 4 mm. {Augmentation|surgery} mammaire.", language="fr").frames
    assert [frame.trigger.begin for frame in frames] == [22]


@pytest.mark.parametrize(
    ("language", "markup"),
    [
        ("fr", "Le {kyste|lesion a} de {12 mm|size a} du {QSE|uoq a} n'est plus visible."),
        ("fr", "Le kyste de 1,2 cm du QSE n'est\nplus retrouvé."),
        ("fr", "Disparition du kyste de 12 mm du QSE."),
        ("fr", "Régression complète du foyer de microcalcifications de 12 mm du QSE."),
        ("fr", "On ne retrouve plus la {masse|lesion a} du QSE de {12 x 8 mm|size a}, ni de signe associé."),
        ("fr", "En dehors, le {kyste|lesion a} du QSE, qui mesurait {12 mm|size a}, a complètement disparu."),
        ("fr", "Le kyste du QSE, à 3 cm du mamelon, de 12 mm, a été ponctionné et a disparu."),
        ("en", "The {12 mm|size a} {cyst|lesion a} in the {UOQ|uoq a} is no longer seen."),
        ("en", "The previously described 12 mm upper outer cyst has resolved."),
        ("en", "Interval resolution of the {12 mm|size a} {cyst|lesion a} in the UOQ."),
    ],
)
def test_a_lesion_that_has_gone_is_no_lesion(language, markup):
    frames = framed("{Mammo|mammo +left}.\n" + markup, language=language).frames
    assert fields_of(frames, "lesion") == []
    assert fields_of(frames, "resolved_lesion", "laterality", "quadrant", "size_mm") == [("left", "upper-outer", 12)]


@pytest.mark.parametrize(
    ("language", "markup"),
    [
        ("fr", "Le {kyste|lesion} n'a pas disparu."),
        ("fr", "Le {kyste|lesion} a presque disparu."),
        ("fr", "Le {kyste|lesion} a disparu en grande partie."),
        ("fr", "Quasi-disparition de la {masse|lesion}."),
        ("fr", "Contrôle pour vérifier la disparition du {kyste|lesion}."),
        ("fr", "Disparition de la composante kystique de la {masse|lesion}."),
        ("fr", "L'œdème autour de la {masse|lesion} a disparu."),
        ("fr", "La {masse|lesion} est stable et l'œdème a disparu."),
        ("fr", "La {masse|lesion} n'est plus palpable."),
        ("fr", "La {masse|lesion} n'est plus visible en échographie mais reste visible en IRM."),
        ("en", "The {cyst|lesion} has not resolved."),
        ("en", "The {cyst|lesion} has nearly resolved."),
        ("en", "Near-complete resolution of the {mass|lesion}."),
        ("en", "Follow-up to ensure resolution of the {hematoma|lesion}."),
        ("en", "Return if the {cyst|lesion} has resolved."),
        ("en", "The pain near the {mass|lesion} has resolved."),
        ("en", "Stable {mass|lesion}, redness has resolved."),
        ("en", "A {mass|lesion} with edema that has resolved."),
    ],
)
def test_a_lesion_stays_unless_it_has_surely_gone(language, markup):
    assert [frame.type for frame in framed(markup, language=language).frames] == ["lesion"]


@pytest.mark.parametrize(
    ("language", "markup", "gone", "there"),
    [
        ("en", "The cyst and the {nodule|lesion} have resolved.", "cyst nodule", ""),
        ("en", "The {mass|lesion} is stable and the cyst has resolved.", "cyst", "mass"),
        ("en", "Resolution of the cyst and the {mass|lesion} is stable.", "cyst", "mass"),
        ("fr", "Disparition du kyste et du {nodule|lesion}.", "kyste nodule", ""),
        ("fr", "Disparition du kyste et apparition d'une {masse|lesion}.", "kyste", "masse"),
        (
            "en",
            "The cyst at {2:00|clock a} has resolved, but a {mass|lesion a b} at {5:00|clock b} has not.",
            "cyst",
            "mass",
        ),
    ],
)
def test_a_cue_reaches_only_its_own_lesions(language, markup, gone, there):
    frames = framed(markup, language=language).frames
    found = [sorted(f.trigger.text for f in frames if f.type == kind) for kind in ("resolved_lesion", "lesion")]
    assert found == [gone.split(), there.split()]


def states(*reports):
    documents = [framed(markup, f"{2020 + year}-01-01") for year, markup in enumerate(reports)]
    lesions = follow_up_of(documents).lesions
    return [["gone" if seen.resolved else seen.size_mm for seen in lesion.observations] for lesion in lesions]


CYST = "A {left|left a} {cyst|lesion a} at {2:00|clock a}, {12 mm|size a}."


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (["The left cyst has resolved."], [[12, "gone"]]),
        (["{Left|left}:\nThe cyst has resolved."], [[12, "gone"]]),
        (["The 12 mm cyst is no longer seen. Resolution of the 12 mm cyst."], [[12, "gone"]]),
        (["The right cyst has resolved."], [[12]]),
        (["The left cyst at {8:00|clock} has resolved."], [[12]]),
        (["The left 30 mm cyst has resolved."], [[12]]),
        (["The left mass at {2:00|clock} has resolved."], [[12]]),
        (["The left cyst at {2:00|clock} is no longer seen on the mammogram. " + CYST], [[12, 12]]),
        (["The left cyst has resolved.", "A {left|left a} {cyst|lesion a}, {5 mm|size a}."], [[12, "gone"], [5]]),
        (["The left cyst has resolved.", CYST], [[12, "gone", 12]]),
    ],
)
def test_only_the_lesion_that_fits_is_followed_to_its_end(later, expected):
    assert states(CYST, *later) == expected


RIGHT_MASS, LEFT_MASS = "{Right|right m} {mass|lesion m}.", "{Left|left n} {mass|lesion n}."


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (RIGHT_MASS + " {Left|left} breast normal. Conclusion: {ACR 5|score5}", [("right", 5)]),
        (RIGHT_MASS + " {Left|left c} {cyst|lesion c}. {BI-RADS 3|score3}", [("right", 3)]),
        (RIGHT_MASS + " {BI-RADS 0|score0}", [("right", 0)]),
        ("Dense tissue. {BI-RADS 0|score0}", [("left", 0), ("right", 0)]),
        (RIGHT_MASS + " {BI-RADS 2|score2}", [("left", 2), ("right", 2)]),
        (RIGHT_MASS + LEFT_MASS + " Overall {BI-RADS 4|score4}", [(None, 4)]),
        (RIGHT_MASS + " {Left|left n} {mass|lesion n}, {BI-RADS 4|score4}", [("left", 4)]),
        ("{Bilateral|both m} {masses|lesion m}, {BI-RADS 3|score3}", [("left", 3), ("right", 3)]),
        ("{ACR 5|score5}. {Left|left s}: {ACR 2|score2 s}.", [("right", 5), ("left", 2)]),
        (RIGHT_MASS + " {ACR 3|score3 s} on {both|both s} sides.", [("left", 3), ("right", 3)]),
    ],
)
def test_an_overall_score_is_about_the_side_with_the_finding(markup, expected):
    frames = framed("{Mammogram|mammo +both}.\n" + markup).frames
    assert fields_of(frames, "risk_score", "laterality", "score") == expected


@pytest.mark.parametrize(
    ("biopsy", "side"),
    [
        ("{Microbiopsie|biopsy b+left+after} à prévoir.", None),
        ("{Microbiopsie|biopsy b+right+after} à prévoir.", "right"),
        ("{Microbiopsie|biopsy b+after} {gauche|left b} à prévoir.", "left"),
    ],
)
def test_a_biopsy_is_not_put_on_the_reassuring_side(biopsy, side):
    scores = "{ACR 4A|score4 r} à {droite|right r}, {ACR 2|score2 l} à {gauche|left l}. "
    assert fields_of(framed(scores + biopsy, language="fr").frames, "diagnostic_procedure", "laterality") == [(side,)]


@pytest.mark.parametrize(
    ("markup", "letter"),
    [
        ("{ACR 4A|score4} à droite", "A"),
        ("{ACR4c|score4}.", "C"),
        ("{BI-RADS 4|score4} b.", "B"),
        ("{ACR 4 A|score4} à droite", "A"),
        ("{BI-RADS category 4|score4} (4B)", "B"),
        ("{ACR IVb|score4}", "B"),
        ("{ACR 4|score4} a gauche", None),
        ("{ACR 4|score4} à\ngauche", None),
        ("{ACR 4|score4} c'est-à-dire", None),
        ("{BI-RADS 4|score4} A biopsy is advised", None),
        ("{BI-RADS 4|score4} biopsy", None),
    ],
)
def test_a_score_of_4_keeps_its_letter(markup, letter):
    assert fields_of(framed(markup).frames, "risk_score", "score", "subcategory") == [(4, letter)]
