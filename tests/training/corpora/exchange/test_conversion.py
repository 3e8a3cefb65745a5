import re

import pytest
from anafora import AnaforaData

from chartline.records.errors import InputError
from chartline.training.corpora.exchange.conversion import convert_corpus
from chartline.training.corpora.exchange.formats import FORMATS, read_documents
from chartline.training.corpora.exchange.label_map import read_label_map
from tests.support import SHARED, needs_shared

I2B2 = {
    "docs/n.txt": 'She had  back surgery , "open" .\n\n  Her left knee\npain is worse ; it hurts . \n'
    "The surgery helped her\n",
    "concepts/n.txt.con": (
        'c="she" 1:0 1:0||t="person"\n'
        'c="back surgery" 1:2 1:3||t="treatment"\n'
        'c=""open"" 1:5 1:5||t="test"\n'
        'c="her" 3:0 3:0||t="person"\n'
        'c="her left knee pain" 3:0 4:0||t="problem"\n'
        'c="pain is worse" 4:0 4:2||t="problem"\n'
        'c="it" 4:4 4:4||t="pronoun"\n'
        'c="the surgery" 5:0 5:1||t="treatment"\n'
    ),
    "chains/n.txt.chains": (
        'c="she" 1:0 1:0||c="her" 3:0 3:0||t="coref person"\n'
        'c="back surgery" 1:2 1:3||c="the surgery" 5:0 5:1||t="coref procedure"\n'
        'c="her left knee pain" 3:0 4:0||c="it" 4:4 4:4||t="coref problem"\n'
    ),
}
BRAT = {
    "n.txt": "😀 No chest\r\npain, left or right rash & <b> ]]> on 3/12.",
    "n.ann": (
        "R1\tCONTAINS Arg1:T3 Arg2:E1\n"
        "T1\tproblem 5 10;12 16\tchest pain\nT2\tproblem 18 22;32 36\tleft rash\nT3\tdate 50 54\t3/12\n"
        "E1\tproblem:T1\nA1\tNegated E1\n#1\tAnnotatorNotes T2\tnot sure, 50% | ask\n"
        "*\tOVERLAP T1 T2\nR2\tIdentical Arg1:T1 Arg2:T2\n"
    ),
}


def folder_of(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode())
    return path


def through(source, tmp_path, *names):
    """Converts from each format to the next. Gives the last folder, and all that was lost on the way."""
    lost = {}
    for step in range(1, len(names)):
        destination = tmp_path / f"step{step}"
        done = convert_corpus(source, destination, FORMATS[names[step - 1]], FORMATS[names[step]], read_label_map())
        assert done.written
        assert done.faults == []
        source, lost = destination, lost | done.lost
    return source, lost


def read(path, name):
    return list(read_documents(path, FORMATS[name]))


def test_i2b2_to_brat_to_conll_and_back_loses_nothing(tmp_path):
    source = folder_of(tmp_path / "source", I2B2)
    back, lost = through(source, tmp_path, "i2b2-2011", "brat", "conll-2012", "brat", "i2b2-2011")
    assert lost == {}
    assert {name: (back / name).read_bytes().decode() for name in I2B2} == I2B2


GAPS = {"gaps inside discontinuous entities": 1}
FLAT = {**GAPS, "attributes named Negated": 1, "attributes named note": 1, "links labelled CONTAINS": 1}
GROUP = {"groups labelled OVERLAP": 1}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("brat", {}),
        ("anafora", {}),
        ("i2b2-2012", GAPS | GROUP),
        ("i2b2-2011", FLAT | GROUP | {"texts whose white space changed": 1}),
        ("conll-2012", FLAT | GROUP),
        ("conll-2003", FLAT | GROUP | {"links labelled Identical": 1}),
    ],
)
def test_what_a_format_cannot_hold_is_reported(tmp_path, name, expected):
    assert through(folder_of(tmp_path / "source", BRAT), tmp_path, "brat", name)[1] == expected


def test_anafora_s_own_library_reads_what_is_written(tmp_path):
    written, _ = through(folder_of(tmp_path / "source", BRAT), tmp_path, "brat", "anafora")
    annotations = AnaforaData.from_file(str(next(written.rglob("*.xml")))).annotations
    (link,) = annotations.select_type("TLINK")
    assert (link.properties["Source"].spans, link.properties["Type"]) == (((50, 54),), "CONTAINS")
    assert link.properties["Target"].spans == ((5, 10), (12, 16))


def test_a_bad_document_does_not_stop_the_others_and_nothing_is_overwritten(tmp_path):
    source = folder_of(tmp_path / "source", BRAT | {"bad.txt": "secret words", "bad.ann": "T1\tproblem 0 6\twords\n"})
    arguments = (source, tmp_path / "out", FORMATS["brat"], FORMATS["brat"], read_label_map())
    done = convert_corpus(*arguments)
    assert done.written == 1
    assert str(done.faults[0]).endswith("bad.ann: line 1 quotes other words than the text has at its offsets")
    (tmp_path / "out" / "n.ann").write_text("corrected")
    assert "exists already" in str(convert_corpus(*arguments).faults[1])
    assert (tmp_path / "out" / "n.ann").read_text() == "corrected"


@pytest.mark.parametrize(
    ("name", "files", "cause"),
    [
        ("brat", {"n.ann": ""}, "n.txt cannot be read"),
        ("brat", {"n.ann": "T1\tproblem x\n", "n.txt": ""}, "line 1 is not a brat annotation"),
        ("anafora", {"n/n.a.b.xml": "<data>", "n/n": ""}, "not well-formed"),
        ("anafora", {"n/n.a.b.xml": '<!DOCTYPE d [<!ENTITY a "b">]><d/>', "n/n": ""}, "declares XML entities"),
        ("i2b2-2011", {"n.con": 'c="a" 1:0 1:4||t="test"', "n.txt": "a"}, "no such line and token"),
        ("i2b2-2012", {"n.xml": "<data/>"}, "no <TEXT>"),
        ("conll-2003", {"n.conll": "some words"}, "line 1 is not a word"),
        ("conll-2012", {"n.conll": "a O"}, "line 1 is not between"),
        ("e3c", {"n.xml": "<data/>"}, "no Sofa"),
    ],
)
def test_a_damaged_file_is_named_with_its_cause(tmp_path, name, files, cause):
    (fault,) = read(folder_of(tmp_path, files), name)
    assert isinstance(fault, InputError)
    assert cause in str(fault)


def test_brat_offsets_that_count_a_windows_line_end_once(tmp_path):
    (document,) = read(folder_of(tmp_path, {"n.txt": "a\r\nfever", "n.ann": "T1\tproblem 2 7\tfever\r\n"}), "brat")
    assert document.text[2:7] == "fever"


def test_iob1_iob2_and_bioes_tags(tmp_path):
    content = "-DOCSTART- O\n\na I-X\nb I-X\nc B-X\nd I-Y\n\ne I-Y\n-DOCSTART- O\nf S-X\ng B-X\nh E-X\n"
    documents = read(folder_of(tmp_path, {"n.conll": content}), "conll-2003")
    words = [[d.text[e.extent.begin : e.extent.end] for e in d.entities] for d in documents]
    assert words == [["a b", "c", "d", "e"], ["f", "g h"]]


@needs_shared
@pytest.mark.parametrize(
    ("corpus", "names"),
    [
        ("anafora-samples", ("anafora", "brat", "anafora")),
        ("maccrobat", ("brat", "anafora", "brat")),
        ("e3c/French", ("e3c", "brat", "anafora")),
    ],
)
def test_public_corpora_go_round_with_every_label(tmp_path, corpus, names):
    source = SHARED / "corpora" / corpus
    back, lost = through(source, tmp_path, *names)
    assert all("not an entity" in kind or "second values" in kind for kind in lost)
    for before, after in zip(read(source, names[0]), read(back, names[-1]), strict=True):
        assert before.text == after.text
        assert [(e.label, e.extent, e.attributes) for e in before.entities] == [
            (e.label, e.extent, e.attributes) for e in after.entities
        ]


@needs_shared
@pytest.mark.parametrize(("corpus", "name"), [("anafora-samples", "anafora"), ("e3c", "e3c")])
def test_offsets_of_public_corpora_fall_on_words(corpus, name):
    edges = [
        document.text[max(0, edge - 1) : edge + 1]
        for document in read(SHARED / "corpora" / corpus, name)
        for entity in document.entities
        for edge in (entity.extent.begin, entity.extent.end)
    ]
    assert sum(bool(re.fullmatch(r"[^\W\d]{2}", edge)) for edge in edges) < len(edges) / 200
