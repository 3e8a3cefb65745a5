import pytest

from chartline.records.document import Document
from chartline.stages.segmentation.stage import segment
from tests.support import note


def segmented(text, **fields):
    return segment([Document(note(text, **fields))])[0]


# A bar stands where a sentence begins.
@pytest.mark.parametrize(
    "marked",
    [
        "Meds\n|* aspirin\n|* metformin 500 mg b.i.d.\n|* insulin",
        "1. Hypertension. |Stable.\n|2. Gout",
        "PLAN:,|1.  Rest. ,|2.  Fluids.,|DIET: regular",
        "Seen by Dr. J. Roe at St. Mary's for S. aureus infection, e.g. cellulitis. |She is well.",
        "Vitamin D. |She takes 0.5 mg q.d. for it.",
        "The patient was moved to the intensive care unit on the night of\r\nMarch 3 and intubated.\r\n|She woke.",
        "He has had no recurrence of the abdominal pain since he last saw his\ngastroenterologist. |Weight is stable.",
        "Fever: no\n|Cough: yes\n|Smoker: never",
        "no wheeze\n|rash on both arms",
        "Lungs clear\n\n|Heart regular",
        "Was it broken? |No. |Sprained (left ankle). |Home.",
        "Pain has resolved.|She walks unaided.",
        "Vu par M. Dupont et le Pr. Roux le 04.03.2019, cf. courrier. |Il va bien.",
        "Elle ne présente ni fièvre, ni frissons, ni\nsueurs nocturnes. |RAS par ailleurs.",
        "Absence d'H. pylori. |Pas d’E. coli.",
        "Pas de sd. méningé ni d'insuff. rénale. |Toux.",
        "ECBU : E.coli sensible. |pas de fièvre.",
        "PT DENIES CHEST PAIN OR\nSHORTNESS OF BREATH. |NO EDEMA.",
    ],
)
def test_sentences(marked):
    text = marked.replace("|", "")
    found = [text[sentence.begin : sentence.end] for sentence in segmented(text).sentences]
    assert found == [sentence.strip() for sentence in marked.split("|")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "PMH: asthma\nFamily history: none\nEXAM\nHEENT: clear\nA/P: rest",
            "past-history family-history examination plan",
        ),
        ("ATCD : HTA\nAntécédents familiaux :\nRAS\nCAT : repos", "past-history family-history plan"),
        ("SUBJECTIVE:, Cough.,ALLERGIES: , None.,IMMUNIZATIONS: , Done.", "present-illness allergies other"),
        ("She has a plan to walk more.", ""),
    ],
)
def test_sections(text, expected):
    assert [section.name for section in segmented(text).sections] == expected.split()


def test_a_list_section_ends_at_a_blank_line():
    text = "Family history: mother, stroke\n\nShe has a cough."
    (section,) = segmented(text).sections
    assert text[section.begin : section.end] == "Family history: mother, stroke"


@pytest.mark.parametrize(
    ("text", "tag", "language", "read"),
    [
        ("No fever since Monday.", None, "en", True),
        ("Pas de fièvre.", None, "fr", True),
        ("Cholécystectomie", None, "fr", True),
        ("Hb 9.1", "fr-CA", "fr", True),
        ("", None, "en", True),
        ("El paciente presenta dolor de pecho desde hace tres días, sin fiebre y con tos.", None, "es", False),
        ("Die Patientin hat seit drei Tagen Schmerzen und kein Fieber.", None, "de", False),
        ("患者三天前开始发热，伴有咳嗽和胸痛。", None, "und", False),
        ("No fever.", "de", "de", False),
    ],
)
def test_language(text, tag, language, read):
    document = segmented(text, language=tag)
    assert (document.language, document.skipped is None) == (language, read)
