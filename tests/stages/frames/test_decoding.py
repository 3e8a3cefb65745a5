from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartline.records.errors import InputError
from chartline.stages.frames.cliques import TooIntricateError, all_cliques
from chartline.stages.frames.decoding import agreeing_classes
from chartline.stages.frames.domains.breast import BREAST_SCHEMA
from chartline.stages.frames.measures import read_measure
from chartline.stages.frames.routing import is_report
from chartline.stages.frames.schema import read_schema
from tests.stages.frames.support import breast, fields_of, framed
from tests.support import note


@given(st.sets(st.sampled_from(list(combinations(range(7), 2)))))
def test_cliques_equal_enumeration(edges):
    neighbours = [{other for edge in edges if own in edge for other in edge} - {own} for own in range(7)]
    groups = [(0, *others) for size in range(7) for others in combinations(range(1, 7), size)]
    cliques = [group for group in groups if edges.issuperset(combinations(group, 2))]
    assert all_cliques([0], neighbours) == sorted(c for c in cliques if not any(set(c) < set(d) for d in cliques))


def test_a_graph_with_exponentially_many_cliques_is_refused():
    triple = [-1, *(index // 3 for index in range(60))]
    with pytest.raises(TooIntricateError, match="too many ways"):
        all_cliques([0], [{other for other in range(61) if triple[other] != triple[own]} for own in range(61)])


def test_a_frame_is_classified_only_as_its_mentions_allow():
    legal = agreeing_classes(["node", "both"], breast())
    classes = [combination for combination, allowed in zip(breast().combinations, legal, strict=True) if allowed]
    assert classes == [
        ("lesion", {"organ": ("other",), "laterality": ("left", "right"), "temporality": (moment,)})
        for moment in ("before", "overlap", "after")
    ]


@pytest.mark.parametrize(
    ("reader", "words", "value"),
    [
        ("length", "14 x 9 mm", 14),
        ("length", "1.1 x 2.3 cm", 23),
        ("length", "1,2 cm", 12),
        ("length", "8 mm x 1.5 cm", 15),
        ("length", "12x31x9MM", 31),
        ("length", ".8 cm", 8),
        ("length", "4.5 millimètres", 4.5),
        ("length", "12", None),
        ("clock", "9 o'clock", 9),
        ("clock", "10:30", 10.5),
        ("clock", "10h30", 10.5),
        ("clock", "2 heures et demie", 2.5),
        ("clock", "10-11 o'clock", 10.5),
        ("clock", "midi", 12),
        ("clock", "seven o'clock", 7),
        ("clock", "14h20", None),
        ("number", "2,5 ml", 2.5),
    ],
)
def test_measures(reader, words, value):
    assert read_measure(reader, words, 0, len(words)) == value


def test_a_bare_number_takes_the_unit_that_follows():
    assert read_measure("length", "2 and 3 cm", 0, 1) == 20


def test_a_score_takes_the_sides_examined_today_but_a_lesion_only_a_single_side():
    rest = "{MRI|mri p+right} of {2019|before p}. {Cyst|lesion}. {BI-RADS 2|score2}"
    one, both = (framed(f"{{Ultrasound|us +{side}}}. {rest}").frames for side in ("left", "both"))
    assert fields_of(one, "risk_score", "laterality") == fields_of(one, "lesion", "laterality") == [("left",)]
    assert fields_of(both, "risk_score", "laterality") == [("left",), ("right",)]
    assert fields_of(both, "lesion", "laterality") == [(None,)]


@pytest.mark.parametrize(
    ("text", "note_type", "routed"),
    [
        ("Normal study.", "Mammography", True),
        ("Sans anomalie.", "IRM des seins", True),
        ("BILATERAL MAMMOGRAM\nNo mass.", None, True),
        ("Échographie mammaire\nRAS.", "radiology", True),
        ("BREAST MRI\nMedications: tamoxifen.\nNo mass.", None, True),
        ("Sein droit : masse du QSE, à 3 cm du mamelon. ACR 4.", None, True),
        ("Mammogram in May: BI-RADS 2.", "Discharge summary", False),
        ("Seen for a wound check.", "Breast surgery clinic", False),
        ("HPI: Her mammogram showed a left breast mass at 2 o'clock.\nMedications: none.", None, False),
        ("RCP SEIN\nMammographie : masse du QSE droit, ACR 5.", None, False),
        ("CHEST CT\nA spiculated nodule with calcification in the left upper lobe.", "radiology", False),
        ("Urine ACR 2.5 mg/mmol. Pain in the right upper quadrant.", None, False),
    ],
)
def test_routing(text, note_type, routed):
    assert is_report(note(text, note_type=note_type), breast().routing) is routed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('trigger = "lesion"', 'trigger = "lump"', "mentions.lesion names 'lump'"),
        ("{ score = 6 }", "{ score = 7 }", "the label score6 names 7"),
        ('reader = "clock"', 'reader = "dial"', "fields.clock.reader"),
        ("labels.size =", "labels.dist =", "a label of the same name"),
        ("note_types = 'mamm", "note_types = '(mamm", "routing.note_types"),
        ('name = "breast"', "name =", "cannot be read"),
    ],
)
def test_a_faulty_schema_is_refused_with_its_cause(tmp_path, old, new, message):
    path = tmp_path / "schema.toml"
    path.write_text(BREAST_SCHEMA.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_schema(path)
