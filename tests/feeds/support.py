"""HL7 messages in few words, and a way to store them with labelled sentences in place of the model."""

import json
import re
from dataclasses import replace
from functools import cache

from chartline.formats.items import Fault
from chartline.records.document import Document
from chartline.records.note import Note
from chartline.records.patient_change import PatientChange
from chartline.store import tables
from tests.formats.samples import read, segment
from tests.stages.timeline.support import written
from tests.store.support import rows

PROBLEMS = ("Acne", "Anemia", "Asthma", "Epilepsy", "Gout", "Leukemia", "Melanoma", "Pneumonia")
VIEWS = ("patient_notes", "timeline_entries", "entry_mentions")


def hl7(kind, day, *segments, facility="H", **header):
    """A message that was sent on this day of March."""
    fields = {"f2": "^~\\&", "f3": "EHR", "f4": facility, "f7": f"202403{day:02}1200", "f9": kind, "f10": "1"}
    return "\r".join([segment("MSH", **fields | {"f11": "P", "f12": "2.5"} | header), *segments]) + "\r"


def cx(patient):
    return patient if "^" in patient else f"{patient}^^^H^MR"


def pid(patient, account="", born=""):
    return segment("PID", f3=cx(patient), f7=born, f18=account)


def line(text, code="GDT", status="F", sub_id=""):
    return segment("OBX", f2="TX", f3=code, f4=sub_id, f5=text, f11=status)


def doc(event, day, text="", patient="p", number="D", account="", visit="", born="", facility="H", **txa):
    document = segment("TXA", **{"f4": "20240301", "f12": number} | txa)
    lines = [line(text)] if isinstance(text, str) and text else text
    about = (pid(patient, account, born), segment("PV1", f19=visit))
    return hl7(f"MDM^{event}", day, *about, document, *lines, facility=facility)


def report(status, day, *lines, patient="p", number="R", **request):
    order = segment("OBR", **{"f3": number, "f4": "CT", "f7": "20240301", "f25": status} | request)
    return hl7("ORU^R01", day, pid(patient), order, *(each if "|" in each else line(each) for each in lines))


def merge(day, former, kept, event="A40"):
    return hl7(f"ADT^{event}", day, pid(kept), segment("MRG", f1=cx(former)))


def link(day, kept, other, event="A24"):
    return hl7(f"ADT^{event}", day, pid(kept), pid(other))


def move(day, former, patient, account="", visit="", new=""):
    if visit:
        moved = segment("MRG", f1=cx(former), f5=visit)
        return hl7("ADT^A45", day, pid(patient), moved, segment("PV1", f19=new or visit))
    return hl7("ADT^A44", day, pid(patient, new or account), segment("MRG", f1=cx(former), f3=account))


@cache
def _labelled(day, text):
    return written(day, re.sub("|".join(PROBLEMS), r"{\g<0>|P o}", text))


def annotated(note):
    if note.status == "retracted" or not note.text.strip():
        return Document(note, skipped="retracted" if note.status == "retracted" else None)
    return replace(_labelled(note.day.isoformat(), note.text), note=note)


def deliver(store, *messages):
    """Takes each message, or JSON object, as `listen` would."""
    for message in messages:
        items = read(message if isinstance(message, str) else json.dumps(message))
        assert not [item for item in items if isinstance(item, Fault)]
        store.save([annotated(note) for note in store.unseen([i for i in items if isinstance(i, Note)], "first")])
        store.change_patients([item for item in items if isinstance(item, PatientChange)])
        store.save([annotated(note) for note in store.unannotated()])


def shown(store):
    """Each person's texts, sorted and joined by bars, once their facts are seen to be those of the texts."""
    texts = {}
    for person, text in sorted(rows(store, "SELECT person_id, text FROM patient_notes")):
        texts.setdefault(person, []).append(" ".join(text.split()))
    facts = {(person, word.lower()) for person, own in texts.items() for word in PROBLEMS if word in " ".join(own)}
    assert set(rows(store, "SELECT patient_id, lower(label) FROM patient_facts")) == facts
    return {person: " | ".join(own) for person, own in texts.items()}


def views(store):
    return {view: sorted(map(repr, rows(store, f"SELECT * FROM {view}"))) for view in VIEWS}


def emptied(store):
    with store.database.writing() as connection:
        for table in (tables.entries, tables.notes, tables.decisions, tables.patients, tables.patient_changes):
            connection.execute(table.delete())
    return store
