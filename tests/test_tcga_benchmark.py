import json

from benchmarks.tcga import reports_of, score


def test_the_parts_are_the_files_halves(tmp_path):
    (tmp_path / "reports.jsonl").write_text("".join(json.dumps({"note_id": name}) + "\n" for name in "abcde"))
    parts = [[report["note_id"] for report in reports_of(tmp_path, part)] for part in ("dev", "test")]
    assert parts == [["a", "b"], ["c", "d", "e"]]


def test_a_subdivision_does_not_count_and_an_x_is_not_found():
    reports = [{"note_id": name, "t": value} for name, value in zip("abcd", ("T1", "T2", "T3", "T4"), strict=True)]
    tumours = [{"patient_id": name, "t": value} for name, value in (("a", "T1b"), ("b", "T3"), ("c", "TX"))]
    assert score("t", reports, tumours) == (
        "T: found in 2 of 4 reports (50.0%); 1 of the 2 that TCGA also has agree (50.0%)"
    )
