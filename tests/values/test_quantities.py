"""The grammars of results, doses and dosing instructions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartline.values.doses import read_amount, read_doses
from chartline.values.results import read_result
from chartline.values.sigs import read_days, read_frequency, read_route


def said(record):
    return tuple(value for value in record if value is not None)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("7.2 g/dL", "en", (7.2, "g/dL")),
        ("1,4", "fr", (1.4,)),
        ("1,4", "en", (1.4,)),
        ("12,400", "en", (12400,)),
        ("3,250 kg", "fr", (3.25, "kg")),
        ("1.025", "fr", (1.025,)),
        ("214 000/mm³", "fr", (214000, "/mm3")),
        ("4200/ mm 3", "fr", (4200, "/mm3")),
        ("13. 1 g / dl", "en", (13.1, "g/dL")),
        (".9", "en", (0.9,)),
        ("-2.6", "en", (-2.6,)),
        ("35-40%", "en", (35, 40, "%")),
        ("45% to 50%", "en", (45, 50, "%")),
        ("entre 2 et 3", "fr", (2, 3)),
        ("greater than 50", "en", (50, ">")),
        ("higher than 9", "en", (9, ">")),
        ("inférieure à 0,01 ng/ml", "fr", (0.01, "<", "ng/mL")),
        ("≥60 mL/min/1.73m2", "en", (60, ">=", "mL/min/{1.73_m2}")),
        ("160 G/L", "fr", (160, "10*9/L")),
        ("1,1 g/l", "fr", (1.1, "g/L")),
        ("6.1 x10^9/L", "en", (6.1, "10*9/L")),
        ("6.1 × 10⁹/L", "en", (6.1, "10*9/L")),
        ("6.1 K/uL", "en", (6.1, "10*3/uL")),
        ("88 µmol/L", "fr", (88, "umol/L")),
        ("3,2 mUI/L", "fr", (3.2, "m[iU]/L")),
        ("0,4 g/24h", "fr", (0.4, "g/(24.h)")),
        ("350 cells/mm3", "en", (350, "/mm3")),
        ("101.2 degrees F", "en", (101.2, "[degF]")),
        ("38°4C", "fr", (38.4, "Cel")),
        ("1m72", "fr", (1.72, "m")),
        ("5'10\"", "en", (70, "[in_i]")),
        ("7 lb 4 oz", "en", (7.25, "[lb_av]")),
        ("66 beats per minute", "en", (66, "/min")),
        ("142/ 88 mm Hg", "en", (142, "mm[Hg]", 88)),
        ("110s", "en", (110,)),
        ("31 s", "fr", (31, "s")),
        ("5.9 (H)", "en", (5.9, "high")),
        ("12 mg/widget", "en", (12,)),
        ("1:160", "en", ()),
        ("2+", "en", ()),
        ("3 x 2 cm", "en", ()),
        ("40th percentile", "en", ()),
        ("2 fois la normale", "fr", ("high",)),
        ("not detected", "en", ("negative",)),
        ("non perturbé", "fr", ("normal",)),
        ("low normal", "en", ("normal",)),
        ("perte d'expression", "fr", ("negative",)),
        ("stable", "en", ()),
    ],
)
def test_results(text, language, expected):
    assert said(read_result(text, language)) == expected


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("2 x 500 mg", "en", [(1000, "mg")]),
        ("0,25mg", "fr", [(0.25, "mg")]),
        ("50,000 units", "en", [(50000, "[iU]")]),
        ("80.000 UI", "fr", [(80000, "[iU]")]),
        ("3 MUI", "fr", [(3000000, "[iU]")]),
        ("112 mcg", "en", [(112, "ug")]),
        ("20 mEq", "en", [(20, "meq")]),
        ("75 mg/m²", "fr", [(75, "mg/m2")]),
        ("1 mg/kg/j", "fr", [(1, "mg/kg", 24)]),
        ("6 g/24h", "fr", [(6, "g", 24)]),
        ("5-10 mg", "en", [(5, 10, "mg")]),
        ("10/12.5 mg", "en", [(10, "mg"), (12.5, "mg")]),
        ("100 unit/mL", "en", [(100, "[iU]", 1)]),
        ("250 mg/5 mL", "en", [(250, "mg", 5)]),
        ("90 mcg/actuation", "en", [(90, "ug")]),
        ("0.5%", "en", []),
        ("50 Gy", "en", []),
        ("AUC 5", "en", []),
    ],
)
def test_doses(text, language, expected):
    assert [said(dose) for dose in read_doses(text, language)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("two tablets", (2,)),
        ("1 à 2 cp", (1, 2)),
        ("one to two puffs", (1, 2)),
        ("half a tablet", (0.5,)),
        ("1½ tabs", (1.5,)),
        ("un demi comprimé", (0.5,)),
        ("7.5 mL", (7.5, "mL")),
    ],
)
def test_amounts(text, expected):
    assert said(read_amount(text, "en")) == expected


FREQUENCIES = {
    24: "daily|q.d.|QHS|at bedtime|every morning|le matin|1/j|/24h|1-0-0|0-0-1|une fois par jour|od|nocte|1 x/j",
    12: "b.i.d.|BD|twice a day|q12h|1-0-1|1.0.1|matin et soir|x2/j|2x/day|2/j|matin+soir|daily+morning and evening",
    8: "t.i.d.|TDS|three times daily|every 8 hours|toutes les 8 heures|x 3|matin, midi et soir|1-1-1|/8h",
    4: "q.4 hours|every 4-6 hours|q 4h+p.r.n.",
    48: "every other day|un jour sur deux|tous les 2 jours",
    56: "three times a week|Mon/Wed/Fri|lundi, mercredi, vendredi|3x/sem",
    168: "weekly|once a week|every Sunday|hebdomadaire|une fois par semaine",
    504: "every 3 weeks|q3w|q21d|toutes les trois semaines",
    2160: "/ 3 mois|every three months",
    None: "as needed|si douleur|once|x 1|max 4 a day|J1, J8|on the other days|en continu",
}


@pytest.mark.parametrize(("hours", "texts"), FREQUENCIES.items())
def test_frequencies(hours, texts):
    assert [text for text in texts.split("|") if read_frequency(text.split("+")).every_hours != hours] == []


def test_as_needed_and_the_amounts_of_a_schedule():
    assert read_frequency(["q6h", "PRN"]) == (6, True, ())
    assert read_frequency(["en cas de nausées"]) == (None, True, ())
    assert read_frequency(["1/2-0-1"]) == (12, False, (0.5, 1))


ROUTES = {
    "oral": "PO|p.o.|by mouth|per os|par voie orale",
    "intravenous": "IV|i.v.|IVSE|intraveineuse",
    "subcutaneous": "SC|s/c|subq|under the skin|en sous-cutané",
    "inhaled": "oral inhalation|nebulized|en aérosol",
    "ophthalmic": "both eyes|dans l'œil droit",
    "other": "intrathecal|via PEG",
    None: "injection",
}


@pytest.mark.parametrize(("route", "texts"), ROUTES.items())
def test_routes(route, texts):
    assert [text for text in texts.split("|") if read_route(text) != route] == []


def test_lengths_of_courses():
    lengths = {"10 days": 10, "a week": 7, "2/52": 14, "5j": 5, "un mois": 30, "6 to 8 weeks": None, "2 hours": None}
    assert {text: read_days(text) for text in lengths} == lengths


@given(st.lists(st.sampled_from([*"0 00 1 2 12 500 . , / - x + ^ ' ° % < mg ml h j day ½ to 10^ ft".split(), " "])))
def test_no_text_makes_a_grammar_fail(pieces):
    text = "".join(pieces)
    for language in ("en", "fr"):
        numbers = [read_result(text, language).number, *(dose.number for dose in read_doses(text, language))]
        assert all(abs(number) < float("inf") for number in numbers if number is not None)
        read_amount(text, language)
    assert read_frequency([text]).every_hours != 0
    assert read_days(text) != 0
