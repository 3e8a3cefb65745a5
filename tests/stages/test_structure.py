import time

import pytest

from chartline.languages import get_language
from chartline.stages.segmentation.structure import find_structure


def found(text, language="en"):
    return find_structure(text, get_language(language))


def said(text, span):
    return text[span.begin : span.end] if span else None


def test_french_headings_need_no_colon_and_no_line_of_their_own():
    text = (
        "Motif d'hospitalisation Chute\n\nAntécédents médicaux, chirurgicaux, familiaux, allergies\n\n"
        "Goutte\n\nAsthme\n\n-   Familiaux : père diabétique\n\n-   Cataracte\n\nMode de vie Vit seul\n\n"
        "Conclusion de l'équipe attendue demain.\n\nSignataire : Dr Roux"
    )
    structure = found(text, "fr")
    assert [(section.name, said(text, section).split()[-1]) for section in structure.sections] == [
        ("reason", "Chute"),
        ("past-history", "Asthme"),
        ("family-history", "diabétique"),
        ("social-history", "seul"),
        ("other", "Roux"),
    ]
    assert said(text, structure.sentences[1]) == "Chute"


@pytest.mark.parametrize("text", ["Troponine 0,8. Patient stable.", "Potassium 3,9. Sodium normal."])
def test_a_decimal_comma_is_no_line_break(text):
    assert [said(text, sentence) for sentence in found(text, "fr").sentences] == text.replace(". ", ".|").split("|")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She is well. Denies:\n\n1) rash\n2) itch\nHome.", [("Denies:", ["1) rash", "2) itch"])]),
        ("Stop:\naspirin\nKeep:\nstatin\n\nBye", [("Stop:", ["aspirin"]), ("Keep:", ["statin"])]),
        (
            "Plan\n1. Gout\n  - rest\n  - ice\n2. Asthma",
            [("Plan", ["1. Gout\n  - rest\n  - ice", "2. Asthma"]), ("1. Gout", ["- rest", "- ice"])],
        ),
        ("She is well.\n\n- rest", [(None, ["- rest"])]),
    ],
)
def test_lists(text, expected):
    lists = found(text).lists
    assert [(said(text, own.lead_in), [said(text, item) for item in own.items]) for own in lists] == expected


@pytest.mark.parametrize(
    "text",
    [
        "| Test | May | June |\n|---|---|---|\n| Urea | 5 | 6 |\n| Sodium | | 140 |",
        "Test\tMay\tJune\r\nUrea\t5\t6\r\nSodium\t\t140",
        "Test\tMay\tJune\nUrea\t5\t6\nElectrolytes\nSodium\t\t140",
        "Test\t\t\tMay\t\t\tJune\nUrea\t\t5\t\t6\nSodium\t\t138\t\t140",
        "Test      May    June\n------    ---    ----\nUrea        5       6\nSodium            140",
        "          May    June\nUrea      5      6\nSodium           140",
        "Test      May    June\n\nUrea      5      6\n\nSodium           140",
    ],
)
def test_a_cell_knows_its_heads(text):
    heads = found(text).cell_heads(text.index("140") + 1)
    assert [said(text, span) for span in heads] == ["140", "June", "Sodium"]
    assert found(text).cell_heads(text.index("June")) is None


def test_a_row_of_values_is_no_head():
    (table,) = found("Urea\t5\nSodium\t140").tables
    assert (table.head, len(table.rows)) == (None, 2)


@pytest.mark.parametrize(
    "text", ["She is well.  No fever.\nShe eats well.  No pain.", "1.\tRest\n2.\tIce", "-   Gout\n-   Asthma"]
)
def test_prose_and_lists_are_no_tables(text):
    assert found(text).tables == ()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "Gout ☐ Yes ☒ No  Rash ☒ Yes ☐ No  Itch ☐ Yes ☐ No", {"Gout": False, "Rash": True, "Itch": None}),
        ("en", "Gout  No [x]  Yes [ ]", {"Gout": False}),
        ("en", "☐ Yes ☒ No  Gout", {"Gout": False}),
        ("en", "Do you snore?\n( ) Yes (x) No ( ) Unsure", {"Do you snore?": False}),
        ("en", "No Yes\n☐ ☒ Gout\n☒ ☐ Rash", {"Gout": True, "Rash": False}),
        ("en", "Has: [ ] gout [x] rash", {"gout": False, "rash": True}),
        ("en", "Has: gout ☐ rash ☒", {"gout": False, "rash": True}),
        ("en", "Item | No | Yes\nGout | x |\nRash | | x", {"Gout": False, "Rash": True}),
        ("en", "Gout\tNo\nRash\tYes", {"Gout": False, "Rash": True}),
        ("en", "Any gout? No, never.\nAny rash?\nYes", {"Any gout?": False, "Any rash?": True}),
        ("en", "Gout: no, rash: yes", {"Gout": False, "rash": True}),
        ("en", "Skin: -rash +itch", {"rash": False, "itch": True}),
        ("en", "T 38 °C, °rash", {"rash": False}),
        ("fr", "Goutte : ☒ non ☐ oui\nToux ? Oui", {"Goutte :": False, "Toux ?": True}),
        ("fr", "Tabac- alcool+", {"Tabac": False, "alcool": True}),
        ("en", "Problem\tResolved\nGout\tNo", {}),
        ("en", "Why? No one knows. Vagus nerve (X) intact. Gout: no change.", {}),
        ("en", "PMH: -gout -asthma\nAsthma- on inhalers", {}),
    ],
)
def test_answers(language, text, expected):
    assert {said(text, answer.subject): answer.yes for answer in found(text, language).answers} == expected


def test_paperwork():
    text = (
        "Department of Vascular Surgery\n12 Elm Road\nPatient: Jo Roe  MRN: 77\nDiagnosis: Gout\n"
        "Patient: Dizzy\nWent to hospital\n\nYours sincerely,\nA Poe\nConsultant Surgeon\nPS she has asthma"
    )
    assert [(part.kind, said(text, part)) for part in found(text).paperwork] == [
        ("header", "Department of Vascular Surgery"),
        ("address", "12 Elm Road"),
        ("header", "Patient: Jo Roe"),
        ("header", "MRN: 77"),
        ("signature", "Yours sincerely,"),
        ("signature", "A Poe"),
        ("signature", "Consultant Surgeon"),
    ]


def test_only_a_state_makes_five_digits_a_postal_code():
    text = "Lives in Salem, OR 97301. Has rhabdomyolysis, CK 15000."
    assert [said(text, part) for part in found(text).paperwork] == ["OR 97301"]


@pytest.mark.parametrize("text", ["Patient: complains of chest pain", "Admitted to Mercy Hospital", "Consent signed."])
def test_what_is_told_of_the_patient_is_no_paperwork(text):
    assert all(said(text, part) == "Patient" for part in found(text).paperwork)


def test_placeholders():
    text = "[**Name 12**] saw [PATIENT] on ___ and [**2151-7-17**] [sic]."
    assert [said(text, span) for span in found(text).placeholders] == ["[**Name 12**]", "[PATIENT]", "___"]


@pytest.mark.parametrize(
    "unit", ["a|b\n", "a  b\n", "- a\n", "a:\n", "a: no, ", "☐ a ", "a- ", "a? ", "[**", "a  ", " ", "1 A "]
)
def test_time_grows_with_the_length_alone(unit):
    started = time.process_time()
    found(unit * (60_000 // len(unit)))
    assert time.process_time() - started < 5
