from dataclasses import replace

import pytest

from chartline.records.errors import InputError
from chartline.records.mentions import Relation
from chartline.stages.segmentation.stage import segment
from chartline.training.corpora.e3c import read_e3c
from chartline.training.corpora.exchange.examples import read_corpus
from chartline.training.corpora.exchange.preannotation import write_for_brat
from tests.support import SHARED, labelled, needs_shared
from tests.training.corpora.exchange.test_conversion import I2B2, folder_of

THYME_TEXT = '[meta rev_date="03/14/2010"]\nNo polyps on colonoscopy yesterday. No polyps.'


def entity(number, words, kind, after=0, **properties):
    begin = THYME_TEXT.index(words, after)
    inside = "".join(f"<{name}>{value}</{name}>" for name, value in properties.items())
    head = f"<id>{number}@e@n@gold</id><span>{begin},{begin + len(words)}</span><type>{kind}</type>"
    return f"<entity>{head}<properties>{inside}</properties></entity>"


def relation(kind, **roles):
    inside = "".join(f"<{r}>{v}{'@e@n@gold' if isinstance(v, int) else ''}</{r}>" for r, v in roles.items())
    return f"<relation><id>1@r@n@gold</id><type>{kind}</type><properties>{inside}</properties></relation>"


def anafora(*annotations):
    return f"<data><annotations>{''.join(annotations)}</annotations></data>"


def test_thyme(tmp_path):
    files = {
        "n/n": THYME_TEXT,
        "n/n.Temporal-Relation.gold.completed.xml": anafora(
            entity(1, "polyps", "EVENT", Polarity="NEG", DocTimeRel="BEFORE/OVERLAP", ContextualModality="HEDGED"),
            entity(2, "colonoscopy", "EVENT", DocTimeRel="BEFORE"),
            entity(3, "yesterday", "TIMEX3", Class="DATE"),
            relation("TLINK", Target=2, Type="CONTAINS", Source=3),
        ),
        "n/n.Temporal-Relation.first.inprogress.xml": anafora(entity(1, "No", "EVENT")),
        "n/n.Coreference.gold.completed.xml": anafora(
            entity(2, "polyps", "EVENT"),
            entity(1, "polyps", "EVENT", after=50),
            relation("Identical", FirstInstance=2, Coreferring_String=1),
        ),
        "m/m": THYME_TEXT,
        "m/m.Temporal-Entity.gold.completed.xml": anafora(entity(1, "polyps", "EVENT")),
    }
    unlinked, example = read_corpus(folder_of(tmp_path, files), "thyme")
    polyps, *others = example.document.events
    assert (polyps.polarity, polyps.modality, polyps.doc_time_rel) == ("neg", "hedged", "before-overlap")
    assert [event.text for event in others] == ["colonoscopy", "polyps"]
    assert example.document.relations == (Relation("contains", "t1", "e2"),)
    assert example.document.chains == (("e1", "e3"),)
    assert example.document.note.created_at == "2010-03-14"
    assert example.layers == {"events", "heads", "times", "polarity", "modality", "dct", "containment", "coreference"}
    assert example.layers - unlinked.layers == {"containment"}
    assert example.unmarked == set()


def test_i2b2_2012_with_a_bare_ampersand(tmp_path):
    content = """<?xml version="1.0" encoding="UTF-8" ?>
<ClinicalNarrativeTemporalAnnotation>
<TEXT><![CDATA[
07/03/1999 D&C for possible bleeding
]]></TEXT>
<TAGS>
<EVENT id="E0" start="12" end="15" text="D&C" modality="FACTUAL" polarity="POS" type="TREATMENT" />
<EVENT id="E1" start="29" end="37" text="bleeding" modality="POSSIBLE" polarity="POS" type="PROBLEM" />
<TIMEX3 id="T0" start="1" end="11" text="07/03/1999" type="DATE" val="1999-07-03" mod="NA" />
<TLINK id="TL0" fromID="E0" fromText="D&C" toID="T0" toText="07/03/1999" type="DURING" />
<TLINK id="TL1" fromID="E0" fromText="D&C" toID="E1" toText="bleeding" type="AFTER" />
<TLINK id="SECTIME0" fromID="E1" fromText="bleeding" toID="Discharge" toText="Discharge" type="BEFORE" />
<SECTIME id="S0" start="1" end="11" text="07/03/1999" type="DISCHARGE" dvalue="1999-07-03" />
</TAGS>
</ClinicalNarrativeTemporalAnnotation>"""
    warnings = []
    (example,) = read_corpus(folder_of(tmp_path, {"n.xml": content}), "i2b2-2012", warn=warnings.append)
    gold = example.document
    assert [(e.text, e.category, e.modality) for e in gold.events] == [
        ("D&C", "treatment", "actual"),
        ("bleeding", "problem", "hedged"),
    ]
    assert gold.relations == (Relation("contains", "t1", "e1"), Relation("before", "e2", "e1"))
    assert gold.note.created_at == gold.times[0].value == "1999-07-03"
    assert warnings == [f"{tmp_path}: left out: 1 references to something that is not an entity"]


def test_i2b2_2011_has_chains_and_leaves_occurrences_unmarked(tmp_path):
    (example,) = read_corpus(folder_of(tmp_path, I2B2), "i2b2-2011")
    words = {mention.id: mention.text for mention in example.document.mentions}
    assert [words[member] for member in example.document.chains[2]] == ["Her left knee\npain", "it"]
    assert (example.layers, example.unmarked) == ({"events", "heads", "people", "coreference"}, {"occurrence"})


FRENCH = {"n.txt": "Pas de toux ni de TDM.", "n.ann": "T1\tSigne 7 11\ttoux\nT2\tExamen 18 21\tTDM\nA1\tAbsent T1\n"}


def test_a_label_map_names_the_user_s_labels(tmp_path):
    folder = folder_of(tmp_path, FRENCH | {"map": '[entities]\nproblem = ["signe"]\n[polarity]\nneg = ["Absent"]'})
    with pytest.raises(InputError, match=r"no label that the label map knows: map Signe \(1\), Examen \(1\)"):
        read_corpus(folder, "brat")
    warnings = []
    (example,) = read_corpus(folder, "brat", folder / "map", warnings.append)
    assert [(e.text, e.category, e.polarity) for e in example.document.events] == [("toux", "problem", "neg")]
    assert example.document.language == "fr"
    assert warnings[0].endswith("does not name them: Examen (1)")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[entities]\nSigne = "problem"', "has 'Signe', which is not one of problem"),
        ('[entities]\nproblem = "Signe"', "entities.problem must be a list"),
        ('layers = ["event"]', "layers has 'event'"),
        ("[entities", "Expected"),
    ],
)
def test_a_bad_label_map_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_corpus(folder_of(tmp_path, FRENCH | {"map": content}), "brat", tmp_path / "map")


def test_pre_annotations_read_back_as_they_were_written(tmp_path):
    original = labelled(
        "{Mrs. Roe} had a {core\nbiopsy|T b left in:t} on {3/12/2024|date 2024-03-12 #t}. {Her} {Hb|T o} is "
        "{7.2 g/dL|V}. No {mass|P o neg =m}; {it|H =m} is gone. {Letrozole|R bo from:t hedged}."
    )
    write_for_brat(segment([original.document])[0], tmp_path)
    (back,) = read_corpus(tmp_path, "brat")
    undated = tuple(replace(event, date=None, date_basis=None) for event in original.document.events)
    people = back.document.people
    assert back.document == replace(original.document, events=undated, people=people)
    assert [(p.text, p.pronoun) for p in people] == [("Mrs. Roe", False), ("Her", True), ("it", True)]
    assert back.document.details == original.document.details
    assert "prepostexp\n" in (tmp_path / "annotation.conf").read_text()


@needs_shared
def test_e3c():
    training, test = read_e3c(SHARED / "corpora" / "e3c")
    assert len(training) + len(test) == 165
    assert min(len(training), len(test)) > 60
    (example,) = (e for e in training if e.document.note.note_id == "EN100427")
    assert example.layers == {"events", "heads", "times", "polarity", "modality", "type", "degree", "containment"}
    words = {mention.id: mention.text for mention in example.document.mentions}
    links = {(words[r.source], r.type, words[r.target]) for r in example.document.relations}
    assert {("history", "contains", "revealed"), ("diagnosis", "begins-on", "3 years")} <= links
