from itertools import permutations

import pytest

from chartline.formats.reading import Fault, PassedOver
from tests.formats.samples import (
    FIELDS,
    SCAN,
    TEXT,
    b64,
    cause,
    core,
    mdm,
    message,
    obx,
    only,
    page,
    pdf,
    read,
    rtf,
    segment,
)


def oru(*segments, **request):
    return message("ORU^R01", segment("OBR", **{"f3": "n1", "f7": "20240615"} | request), *segments)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a~b~~c", "a\nb\n\nc"),
        (r"a\F\b\S\c\T\d\R\e\E\f", "a|b^c&d~e\\f"),
        (r"\H\Plan\N\\.br\\.in+4\a\.sp2\b\.sk3\c", "Plan\na\n\nb   c"),
        (r"\XE9\ \XC3A9\ \XC3\\XA9\\X0D0A\x", "é é é\r\nx"),
        ("H&P: 4 x 10^9/L", "H&P: 4 x 10^9/L"),
        (r"left\right and up\down", r"left\right and up\down"),
        (r"\E\.br\E\ x", r"\.br\ x"),
        ("a\n\nb", "a\n\nb"),
        ("fe\rADD|ver", "fever"),
        (rtf("Fièvre\nToux").replace("\\", "\\E\\"), "Fièvre\nToux"),
        (rtf("Fièvre\nToux"), "Fièvre\nToux"),
        ("<html><p>a</p><p>b</p></html>", "a\nb"),
    ],
)
def test_text(written, meant):
    assert only(mdm("T02", "", obx(written, "FT"))).text == meant


def test_other_separators():
    assert core(only(mdm().translate(str.maketrans("|^~", "!$*")))) == FIELDS
    assert core(only(mdm().replace("^~\\&", "^~\\&#"))) == FIELDS


@pytest.mark.parametrize(
    ("declared", "actual", "text"),
    [
        ("8859/15", "iso8859-15", "5 € é"),
        ("8859/2", "iso8859-2", "Dr Dvořák"),
        ("8859/1", "cp1252", "l’œil"),
        ("8859/1", "utf-8", "fièvre"),
        ("UNICODE UTF-8", "latin-1", "fièvre"),
        ("ASCII", "latin-1", "fièvre"),
    ],
)
def test_each_message_has_its_own_character_set(declared, actual, text):
    content = mdm("T02", text, charset=declared).encode(actual) + mdm().encode()
    assert [note.text for note in read(content)] == [text, TEXT]


def test_a_batch_with_one_control_id_and_a_bad_message():
    messages = [mdm(txa={"f12": "a"}), mdm(txa={"f4": ""}), message("ADT^A01"), mdm(txa={"f12": "b"})]
    first, fault, passed, last = read("FHS|^~\\&|EHR\rBHS|^~\\&|EHR\r" + "".join(messages) + "BTS|4\rFTS|1\r")
    assert (first.note_id, last.note_id, last.text, type(passed)) == ("a", "b", TEXT, PassedOver)
    assert fault.place == "input, message 2 at line 8"
    assert "none of TXA-4" in fault.cause


def test_frames_in_a_file():
    first, second, fault = read(f"\x0b{mdm()[:-1]}\x1c\r\x0b{mdm()}\x1c\x0b{mdm()[:-9]}")
    assert core(first) == core(second) == FIELDS
    assert "cut short" in fault.cause


def test_the_date_is_the_clinical_one():
    assert (
        only(mdm(txa={"f4": "202406160230+0000"}, sent="202406160900-0500")).created_at == "2024-06-15T21:30:00-05:00"
    )
    assert only(mdm(txa={"f4": "202406152330-0500", "f6": "20240616"})).created_at == "2024-06-15T23:30:00-05:00"
    assert only(mdm(txa={"f4": "", "f6": "20240616"})).created_at == "2024-06-16"
    assert only(oru(obx("x"), f22="20240618")).created_at == "2024-06-15"


@pytest.mark.parametrize(
    "content",
    [
        mdm("T11", "", txa={"f4": ""}),
        mdm("T11"),
        mdm("T03", "", txa={"f19": "CA"}),
        mdm("T09", "", txa={"f12": "n2", "f13": "n1"}),
        oru(f25="X"),
    ],
)
def test_retractions(content):
    note = only(content)
    assert (note.note_id, note.status, note.source) == ("n1", "retracted", "EHR")


def test_a_replacement_hides_its_parent_for_good():
    new, old = read(mdm("T10", txa={"f12": "n2", "f13": "n1"}))
    assert (new.note_id, new.replaces, old.note_id, old.status) == ("n2", "n1", "n1", "retracted")


@pytest.mark.parametrize("event", ["T01", "T03", "T05", "T07"])
def test_a_notice_without_text_leaves_the_note_alone(event):
    only(mdm(event, ""), PassedOver)


def test_an_addendum_never_overwrites_its_parent():
    assert only(mdm("T06", txa={"f12": "n2", "f13": "n1"})).replaces is None
    addenda = [mdm("T06", "a"), mdm("T06", "b", txa={"f13": "n1"}), oru(obx("c", f3="CT&ADT"))]
    assert len({"n1", *(only(addendum).note_id for addendum in addenda)}) == 4
    assert only(mdm("T06", "a", sent="20240701")).note_id == only(addenda[0]).note_id


def test_confidentiality():
    assert [only(mdm(txa={"f18": code})).confidentiality == "restricted" for code in "VRU"] == [True, True, False]
    assert (
        only(message("ORU^R01", segment("ORC", f28="V"), segment("OBR", f7="20240615"), obx("x"))).confidentiality
        == "restricted"
    )


def test_the_patient_identifier_among_several():
    content = mdm(patient="111^^^SSA^SS~222^^^WEST^MR~333^^^&1.2.250&ISO^INS")
    chosen = [only(content, patient_id_type=kind).patient_id for kind in (None, "ssa", "INS", "1.2.250")]
    assert chosen == ["222", "111", "333", "333"]
    assert "no identifier of the authority or type EAST" in cause(content, patient_id_type="EAST")


def test_each_group_of_a_merge_is_a_change():
    merge = message(
        "ADT^A40", segment("MRG", f1="9^^^SSA^SS~old^^^H^MR"), segment("PID", f3="b"), segment("MRG", f1="a")
    )
    assert [(each.former.value, each.patient.value) for each in read(merge)] == [("old", "007"), ("a", "b")]
    assert "no MRG" in cause(message("ADT^A40"))
    assert "two PID" in cause(message("ADT^A37"))
    assert "no account" in cause(message("ADT^A44", segment("MRG", f1="a")))


def test_labels_that_differ_head_their_lines():
    history = [obx(text, f3="FH^Family history") for text in ("Colon cancer", "Gout")]
    assert only(oru(*history)).text == "Colon cancer\nGout"
    assert only(oru(obx("No", "ST", f3="S^Smoking"))).text == "Smoking: No"
    assert only(oru(obx("Gout", f3="FH^Family history", f11="C"))).text == "Family history: Gout"
    others = [obx("Impression: clear", f3="I^Impression"), obx("", f3="A^Allergies"), obx("Signed", f3="R^Chest CT")]
    note = only(oru(*history, *others, f4="CT^Chest CT"))
    assert note.text == "Family history:\nColon cancer\nGout\n\nImpression: clear\n\n\nSigned"
    assert [note.text[part.begin : part.end] for part in note.feed.parts][1:] == ["Impression: clear", "", "Signed"]


def fragment(pointer, *segments):
    return "\r".join([segment("MSH", f2="^~\\&", f3="EHR", f9="ORU^R01", f14=pointer), *segments, ""])


def test_fragments_are_joined_in_any_order_and_none_passes_for_the_whole():
    pieces = [oru("OBX|1|TX|||No fe", "ADD", "DSC|a"), fragment("a", "ADD|ver.", "DSC|b"), fragment("b", obx("Gout."))]
    assert {only("".join(order)).text for order in permutations(pieces)} == {"No fever.\nGout."}
    assert "next fragment has not come" in cause("".join(pieces[:2]))
    assert "continues another" in cause(pieces[2])
    again = [oru(obx("Acne."), "DSC|b", f3="n2"), fragment("b", obx("Asthma."))]
    assert [note.text for note in read("".join(pieces + again))] == ["No fever.\nGout.", "Acne.\nAsthma."]


def test_each_order_of_each_patient_is_a_note():
    later = [
        segment("OBR", f3="n2", f7="20240616"),
        obx("b"),
        segment("PID", f3="008"),
        segment("OBR", f3="n2", f7="20240617"),
    ]
    notes = read(oru(obx("a"), segment("NTE", f3="comment"), obx("gone", f11="D"), *later, obx("c")))
    assert [(n.patient_id, n.note_id, n.text) for n in notes] == [
        ("007", "n1", "a\ncomment"),
        ("007", "n2", "b"),
        ("008", "n2", "c"),
    ]


def test_laboratory_results_are_passed_over():
    only(oru(obx("4.1", "NM"), obx("yellow", "ST")), PassedOver)


def test_encapsulated_documents():
    data = b64(pdf(page(TEXT)))
    pieces = [obx(f"^AP^PDF^Base64^{data[start : start + 99]}", "ED") for start in range(0, len(data), 99)]
    assert only(mdm("T02", "", *pieces)).text == TEXT
    assert only(mdm("T02", TEXT, *pieces)).text == TEXT
    assert only(mdm("T02", "See attached.", *pieces)).text == f"See attached.\n\n{TEXT}"
    assert only(mdm("T02", "", obx(f"^TEXT^^Hex^{TEXT.encode().hex()}", "ED"))).text == TEXT
    assert only(mdm("T02", "", obx("^TEXT^^A^Fièvre", "ED"))).text == "Fièvre"


def test_documents_that_cannot_be_read_are_reported():
    scan = obx(f"^AP^PDF^Base64^{b64(pdf(SCAN))}", "ED")
    assert "scanned" in cause(mdm("T02", "", scan))
    note, remark = read(mdm("T02", TEXT, scan))
    assert (note.text, "scanned" in remark.reason) == (TEXT, True)
    assert "never fetched" in only(mdm("T02", "", obx("file.pdf", "RP")), Fault).cause


def test_a_notice_that_restricts_a_note_needs_neither_text_nor_date():
    notice = only(mdm("T03", "", txa={"f4": "", "f18": "R"}))
    assert notice.confidentiality == "restricted"
    assert notice.feed.effect == "notice"


def test_a_separator_left_unescaped_does_not_cut_the_text_short():
    assert only(mdm("T02", "", obx("Na 140 | K 4.0 | no fever", f11="F"))).text == "Na 140 | K 4.0 | no fever"
    assert only(mdm("T02", "", obx("140", f6="mmol/L", f11="F", f14="20240615"))).text == "140"


def test_too_many_segments_are_refused(monkeypatch):
    monkeypatch.setattr("chartline.files.limits.HL7_SEGMENTS", 10)
    assert "limit of 10 segments" in cause(mdm("T02", "line\n" * 10))
