"""HL7 histories whose own stamps settle them, each with the texts that its people are left with."""

from tests.feeds.support import doc, hl7, line, link, merge, move, pid, report

FINDINGS, IMPRESSION, ADVICE = line("Gout."), line("Melanoma.", "IMP"), line("Refer.", "REC")
FINAL = report("F", 1, FINDINGS, IMPRESSION)
DRAFT = {"f17": "IN", "f19": "UN"}

IDENTITY = {
    "an authority in three forms, or left out": (
        [
            doc("T02", 1, text, patient, text)
            for text, patient in (
                ("Acne.", "p^^^H^MR"),
                ("Gout.", "p^^^h&1.2&ISO^PI"),
                ("Asthma.", "p^^^&1.2&ISO"),
                ("Anemia.", "p^"),
            )
        ],
        {"p": "Acne. | Anemia. | Asthma. | Gout."},
    ),
    "a merge of another type of id": (
        [
            doc("T02", 1, "Acne.", "a"),
            doc("T02", 1, "Gout.", "b", "E"),
            merge(2, "b^^^H^PE", "a^^^H^MR~c^^^H^PE", "A47"),
        ],
        {"a": "Acne.", "b": "Gout."},
    ),
    "a merge pairs its repeats by authority": (
        [
            doc("T02", 1, "Acne.", "a^^^X^MR"),
            doc("T02", 1, "Gout.", "b^^^Y^MR", "E"),
            merge(2, "a^^^X^MR~b^^^Y^MR", "d^^^Y^MR~c^^^X^MR"),
        ],
        {"c": "Acne.", "d": "Gout."},
    ),
    "revisions under either id": (
        [
            doc("T02", 1, "Acne.", "old"),
            doc("T02", 1, "Gout.", "old", "E"),
            doc("T02", 1, "Anemia.", "new", "F"),
            merge(2, "old", "new"),
            doc("T11", 3, "", "new"),
            doc("T03", 3, "", "new", "E", f18="R"),
            doc("T08", 3, "Asthma.", "old", "F"),
        ],
        {"new": "Asthma."},
    ),
    "a final report under the new id": (
        [report("P", 1, "Acne.", patient="old"), merge(2, "old", "new"), report("F", 3, "Gout.", patient="new")],
        {"new": "Gout."},
    ),
    "a link": ([doc("T02", 1, "Acne.", "b"), link(2, "a", "b")], {"a": "Acne."}),
    "an unlink": ([doc("T02", 1, "Acne.", "b"), merge(2, "b", "a"), link(3, "b", "a", "A37")], {"b": "Acne."}),
    "a merge after an unlink": (
        [doc("T02", 1, "Acne.", "b"), link(2, "a", "b"), link(3, "a", "b", "A37"), merge(4, "b", "a")],
        {"a": "Acne."},
    ),
    "a merge the other way": ([doc("T02", 1, "Acne.", "a"), merge(2, "b", "a"), merge(3, "a", "b")], {"b": "Acne."}),
    "an account moves, with an addendum, and is revised": (
        [
            doc("T02", 1, "Acne.", "a", account="1"),
            doc("T06", 2, "Anemia.", "a"),
            doc("T02", 1, "Gout.", "a", "E", account="2"),
            doc("T02", 1, "Asthma.", "a", "F", account="1"),
            move(3, "a", "b", account="1"),
            doc("T11", 4, "", "b", "F"),
        ],
        {"a": "Gout.", "b": "Acne. | Anemia."},
    ),
    "a visit moves on under a new number": (
        [
            doc("T02", 1, "Acne.", "a", visit="1"),
            doc("T02", 1, "Gout.", "a", "E", visit="2"),
            move(2, "a", "b", visit="1", new="9"),
            move(3, "b", "c", visit="9"),
        ],
        {"a": "Gout.", "c": "Acne."},
    ),
    "a visit moves back": (
        [doc("T02", 1, "Acne.", "a", visit="1"), move(2, "a", "b", visit="1"), move(3, "b", "a", visit="1")],
        {"a": "Acne."},
    ),
    "a note moves to a patient who has another of its id": (
        [
            doc("T02", 1, "Acne.", "a", visit="1"),
            doc("T02", 1, "Gout.", "b", f4="20240101"),
            move(2, "a", "b", visit="1"),
        ],
        {"b": "Acne. | Gout."},
    ),
    "a correction names another patient": (
        [
            report("F", 1, "Acne.", patient="a"),
            report("C", 2, line("Acne.", status="W"), patient="a"),
            report("C", 3, "Acne.", patient="b"),
            report("X", 4, patient="a"),
        ],
        {"b": "Acne."},
    ),
    "a correction in part names another patient": (
        [FINAL, report("C", 2, line("Acne.", "IMP", "C"), patient="b")],
        {"b": "Gout. Acne."},
    ),
    "a replacement names another patient": (
        [doc("T02", 1, "Acne.", "a"), doc("T10", 2, "Gout.", "b", "E", f13="D")],
        {"b": "Gout."},
    ),
    "a note is moved back": (
        [doc("T02", 1, "Acne.", "a"), doc("T08", 2, "Gout.", "b"), doc("T08", 3, "Asthma.", "a")],
        {"a": "Asthma."},
    ),
    "a moved note stays restricted": ([doc("T02", 1, "Acne.", "a", f18="R"), doc("T08", 2, "Acne.", "b")], {}),
    "a correction of a patient's own original moves nothing": (
        [
            report("F", 1, "Acne.", patient="a"),
            report("F", 2, "Gout.", patient="b"),
            report("C", 3, "Asthma.", patient="b"),
        ],
        {"a": "Acne.", "b": "Asthma."},
    ),
    "a correction of another study moves nothing": (
        [
            report("F", 1, "Acne.", patient="a"),
            report("C", 2, "Gout.", patient="b", f4="MRI"),
            report("C", 2, "Asthma.", patient="c", f7="20240201"),
            report("X", 3, patient="d"),
        ],
        {"a": "Acne.", "b": "Gout.", "c": "Asthma."},
    ),
}

VERSIONS = {
    "corrected, final, pending": (
        [report("C", 1, "Acne."), report("F", 2, "Gout."), report("N", 3, line("Anemia.", status="I"))],
        {"p": "Acne."},
    ),
    "only OBX-11 gives the stage": (
        [report("", 1, line("Acne.", status="C")), report("", 2, "Gout."), report("A", 3, line("Anemia.", status="P"))],
        {"p": "Acne."},
    ),
    "two corrections with one report time": (
        [report("C", day, text, f22="20240301") for day, text in ((1, "Acne."), (2, "Gout."), (3, "Acne."))],
        {"p": "Gout."},
    ),
    "an unsigned copy after the signed one": (
        [doc("T02", 1, "Acne.", f17="AU"), doc("T04", 2, "Gout.", f17="PA")],
        {"p": "Acne."},
    ),
    "edits, and a late resend": (
        [doc("T08", 2, "Acne."), doc("T08", 3, "Gout."), doc("T02", 4, "Anemia.")],
        {"p": "Gout."},
    ),
    "parts are corrected, deleted and appended, and sent again": (
        [
            report("F", 1, FINDINGS, IMPRESSION, ADVICE),
            report("C", 2, line("Acne.", "IMP", "C")),
            *(report("C", day, line("", "REC", "D")) for day in (3, 5)),
            *(report("C", day, line("Asthma.", "GDT", "B")) for day in (4, 6)),
        ],
        {"p": "Gout. Asthma. Acne."},
    ),
    "a part is keyed by OBX-4 too": (
        [
            report("F", 1, line("Gout.", sub_id="1"), line("Acne.", sub_id="2")),
            report("C", 2, line("Asthma.", status="C", sub_id="1")),
        ],
        {"p": "Asthma. Acne."},
    ),
    "a part of a document": (
        [doc("T02", 1, [FINDINGS, IMPRESSION]), doc("T08", 2, [line("Melanoma.", "IMP", "W")])],
        {"p": "Gout."},
    ),
    "a snapshot that marks every line as corrected": (
        [
            report("F", 1, FINDINGS, IMPRESSION, ADVICE),
            report("C", 2, line("Gout.", status="C"), line("Acne.", "IMP", "C")),
        ],
        {"p": "Gout. Acne."},
    ),
    "a correction under other keys": ([FINAL, report("C", 2, line("Acne.", "REPORT", "C"))], {"p": "Acne."}),
    "a withdrawn report is resent": (
        [FINAL, report("C", 2, line("", status="W"), line("", "IMP", "W")), report("F", 3, FINDINGS, IMPRESSION)],
        {},
    ),
    "a withdrawn report is followed by a new one": (
        [report("F", 1, "Gout."), report("C", 2, line("", status="W")), report("F", 3, "Acne.")],
        {"p": "Acne."},
    ),
    "addenda are cancelled with their parent": (
        [
            doc("T02", 1, "Acne."),
            doc("T06", 2, "Gout.", number="E", f13="D"),
            doc("T06", 3, "Anemia.", number="F", f13="E"),
            doc("T11", 4),
        ],
        {},
    ),
    "an addendum outlives a replacement": (
        [doc("T02", 1, "Acne."), doc("T06", 2, "Gout."), doc("T10", 3, "Asthma.", number="E", f13="D")],
        {"p": "Asthma. | Gout."},
    ),
    "an addendum is withdrawn alone": (
        [
            report("F", 1, "Acne."),
            report("C", 2, line("Gout.", "CT&ADT")),
            report("C", 3, line("Gout.", "CT&ADT", "W")),
        ],
        {"p": "Acne."},
    ),
    "a restriction reaches edits, addenda and replacements": (
        [
            doc("T02", 1, "Acne."),
            doc("T03", 2, f18="V"),
            doc("T08", 3, "Gout."),
            doc("T06", 4, "Anemia.", f18="U"),
            doc("T10", 5, "Asthma.", number="E", f13="D"),
        ],
        {},
    ),
    "a restriction is lifted with no text": (
        [doc("T02", 1, "Acne."), doc("T03", 2, f18="R"), doc("T06", 3, "Gout."), doc("T03", 4, f18='""')],
        {"p": "Acne. | Gout."},
    ),
    "an unavailable draft": ([doc("T02", 1, "Acne.", **DRAFT), doc("T08", 2, "Gout.", f17="IN")], {}),
    "a draft is signed": ([doc("T02", 1, "Acne.", **DRAFT), doc("T03", 2, f17="LA")], {"p": "Acne."}),
    "an unavailable edit waits": ([doc("T02", 1, "Acne.", f17="AU"), doc("T08", 2, "Gout.", **DRAFT)], {"p": "Acne."}),
    "training and debugging": (
        [doc("T02", 1, "Acne."), doc("T11", 2).replace("|P|", "|T|"), merge(3, "p", "q").replace("|P|", "|D|")],
        {"p": "Acne."},
    ),
    "testing and validation": (
        [doc("T02", 1, "Acne."), doc("T08", 2, "Gout.").replace("|P|", "|N|"), doc("T11", 3).replace("|P|", "|V|")],
        {"p": "Acne."},
    ),
}

CASES = IDENTITY | VERSIONS

# These need their order.
CONTINUED = [report("F", 1, FINDINGS) + "DSC|1\r", hl7("ORU^R01", 1, IMPRESSION, f14="1")]
TWO_AUTHORITIES = [doc("T02", 1, "Acne."), doc("T02", 1, "Gout.", "p^^^X^MR"), hl7("ADT^A01", 1, pid("p"))]
