import pytest

from chartline.values.oncology.pathology import read_grade, read_nodes, read_size
from chartline.values.oncology.receptors import read_receptors, read_status
from chartline.values.oncology.staging import read_stage, read_tnm
from chartline.values.oncology.therapy import read_cycles, read_setting


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("T1,N2,M0", ["T1 N2 M0"]),
        ("cT1c cN0 cM0", ["c T1c N0 M0"]),
        ("pT2N0M0R0", ["p T2 N0 M0"]),
        ("YPT1A YPN0", ["yp T1a N0"]),
        ("ypT0 pN1mi", ["yp T0 N1mi"]),
        ("ycT2 N0", ["c T2 N0"]),
        ("rT2", ["r T2"]),
        ("usT3 N+", ["c T3 N+"]),
        ("mpT1b1", ["p T1b1"]),
        ("pTis (DCIS)", ["p Tis"]),
        ("pTa Nx", ["p Ta NX"]),
        ("pT2, cN0, M0", ["p T2", "c N0 M0"]),
        ("cT3 N1, ypT2 N0", ["c T3 N1", "yp T2 N0"]),
        ("pT4a N1a (1N+/20N) L1 V0 Pn0 R0", ["p T4a N1a"]),
        ("pT1b L0 V0 Pn0", ["p T1b"]),
        ("pN1(mi)", ["p N1mi"]),
        ("pTlc pNO", ["p T1c N0"]),
        ("pT3NO MX", ["p T3 N0 MX"]),
        ("p T 1 b N 0. M x", ["p T1b N0 MX"]),
        ("pT2 a tumour of 3 cm", ["p T2"]),
        ("pT3b, pMn/a", ["p T3b"]),
        ("tissue not identified", []),
        ("T12", []),
    ],
)
def test_tnm(written, expected):
    assert [" ".join(filter(None, staging)) for staging in read_tnm(written)] == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("IIA", "IIA"),
        ("3a", "IIIA"),
        ("stade IV", "IV"),
        ("III C1", "IIIC1"),
        ("lIB", "IIB"),
        ("1V", "IV"),
        ("IA3", "IA3"),
        ("0", "0"),
        ("B", "B"),
        ("II disease", "II"),
        ("limited", None),
        ("LS", None),
        ("12", None),
    ],
)
def test_stage(written, expected):
    read = read_stage(written)
    assert (read and read.stage) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("G2", 2),
        ("III", 3),
        ("Il", 2),
        ("2-3", 3),
        ("2/4", 2),
        ("SBR II (3+2+1)", 2),
        ("moyennement différencié", 2),
        ("moderately to poorly differentiated", 3),
        ("Gleason 4+5, ISUP 5", 5),
        ("Gleason's score 3 + 4 = 7/10", None),
        ("Gl 4+4", None),
        ("GG4", 4),
        ("high grade", None),
    ],
)
def test_grade(written, expected):
    assert read_grade(written) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [("2,3 cm", 23), ("1.2x3.4x5.6 cm", 56), ("18 × 22 mm", 22), ("9 mm x 1.1 cm", 11), ("3. 5 CM", 35), ("12", None)],
)
def test_size(written, expected):
    assert read_size(written) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2/14", (2, 14)),
        ("O/14", (0, 14)),
        ("3N+/12N", (3, 12)),
        ("12N-/12", (0, 12)),
        ("Four of 30", (4, 30)),
        ("two (2) out of twenty-three (23)", (2, 23)),
        ("un ganglion atteint sur vingt et un", (1, 21)),
        ("12 ganglions indemnes", (0, 12)),
        ("14 ganglions non métastatiques", (0, 14)),
        ("two nodes negative for metastasis", (0, 2)),
        ("14 ganglions dont 2 envahis", (2, 14)),
        ("3 positive nodes", (3, None)),
        ("Nodes examined: 12", (None, 12)),
        ("14/2", None),
        ("12", None),
    ],
)
def test_nodes(written, expected):
    assert read_nodes(written) == expected


@pytest.mark.parametrize(
    ("receptor", "written", "expected"),
    [
        ("er", "95 %", "positive"),
        ("er", "5%", None),
        ("er", "weakly positive, 5%", "positive"),
        ("pr", "< 1%", "negative"),
        ("pr", "négatifs", "negative"),
        ("pr", "2+", "positive"),
        ("er", "7/8", "positive"),
        ("er", "Allred 2/8", "negative"),
        ("her2", "score 0", "negative"),
        ("her2", "1+", "negative"),
        ("her2", "2+", "equivocal"),
        ("her2", "+++", "positive"),
        ("her2", "+", "positive"),
        ("her2", "not amplified", "negative"),
        ("her2", "pending", None),
    ],
)
def test_a_receptors_result(receptor, written, expected):
    assert read_status(receptor, written) == expected


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("ER/PR positive, HER2-", {"er": "positive", "pr": "positive", "her2": "negative"}),
        ("RE+ RP- HER2 2+", {"er": "positive", "pr": "negative", "her2": "equivocal"}),
        ("HER2-positive breast cancer", {"her2": "positive"}),
        ("HER2-low", {"her2": "negative"}),
        ("triple négatif", {"er": "negative", "pr": "negative", "her2": "negative"}),
        ("RH-", {"er": "negative", "pr": "negative"}),
        ("hormone receptor positive", {}),
        ("cancer of the liver", {}),
    ],
)
def test_receptors_in_a_phrase(phrase, expected):
    assert read_receptors(phrase) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("6 cures", (6, False)),
        ("x4", (4, False)),
        ("C3J8", (3, True)),
        ("Neuvième séance", (9, True)),
        ("3ᵉ cure", (3, True)),
        ("cycle 4", (4, True)),
        ("five of a planned six cycles", (5, True)),
        ("12 cures au total", None),
        ("several cycles", None),
    ],
)
def test_cycles(written, expected):
    assert read_cycles(written) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("néo-adjuvante", ("neoadjuvant", None, False)),
        ("Adjuvant", ("adjuvant", None, False)),
        ("1ère ligne métastatique", ("advanced", 1, False)),
        ("second-line", (None, 2, False)),
        ("L3", (None, 3, False)),
        ("entretien", (None, None, True)),
    ],
)
def test_setting(written, expected):
    assert read_setting(written) == expected
