import re

from chartline.records.decision import Decision
from tests.stages.timeline.support import detailed
from tests.store.support import rows
from tests.support import REPOSITORY

PAGE = (REPOSITORY / "docs" / "tumours.md").read_text(encoding="utf-8")
RECORD = [
    detailed(
        "2021-06-22",
        "{Lung cancer|P bo in:a} was diagnosed on {04/13/2021|date 2021-04-13 #a}, {pT2a pN1|tnm}. "
        "{Cisplatin|R o start} and {pemetrexed|R o start} begin.",
    ),
    detailed("2022-08-23", "{Recurrence of the lung cancer|P bo in:a} on {08/15/2022|date 2022-08-15 #a}."),
    detailed(
        "2023-03-31",
        "{Colon cancer|P bo in:a} since {January 2023|date 2023-01 #a}. "
        "On {CAPOX|R bo from:b} since {03/01/2023|date 2023-03-01 #b}.",
        patient_id="q",
    ),
]
ANSWERS = {
    "Time to treatment": [
        ("p", "lung-cancer", "cisplatin+pemetrexed", 70, 70),
        ("q", "colon-cancer", "capecitabine+oxaliplatin", 29, 59),
    ],
    "Time to progression": [("p", "lung-cancer", 1, 419), ("q", "colon-cancer", 0, 30)],
}


def test_every_documented_query_gives_its_answer(store):
    store.save(RECORD)
    queries = dict(re.findall(r"^### (.*)\n(?s:.*?)```sql\n((?s:.*?))```", PAGE, re.MULTILINE))
    with store.database.reading() as connection:
        if connection.dialect.name == "sqlite":
            difference = re.compile(r"([\w.]+) - ([\w.]+)")
            queries = {title: difference.sub(r"julianday(\1) - julianday(\2)", sql) for title, sql in queries.items()}
    assert {title: rows(store, query) for title, query in queries.items()} == ANSWERS


def test_a_tumour_and_its_lines_follow_decisions(store):
    def on_cancer_of(document, **decision):
        note, event = document.note, document.events[0]
        place = {"patient_id": note.patient_id, "note_id": note.note_id, "begin": event.begin, "end": event.end}
        return Decision(author="ana", **place, **decision)

    store.save(RECORD)
    changes = {"laterality": "left", "date": "2021-03", "value": "IIB"}
    store.decide([on_cancer_of(RECORD[0], kind="correct", changes=changes), on_cancer_of(RECORD[2], kind="reject")])
    assert rows(store, "SELECT patient_id, laterality, diagnosed, t, stage FROM tumours") == [
        ("p", "left", "2021-03", "T2a", "IIB")
    ]
    assert rows(store, "SELECT patient_id FROM therapy_lines") == [("p",)]
