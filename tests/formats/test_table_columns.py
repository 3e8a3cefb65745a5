"""Columns whose meaning decides which notes there are: counters, line numbers, deletions and restrictions."""

import json

import pytest

from chartline.records.document import Document
from chartline.records.note import Note
from chartline.stages.note_context import note_time_context
from chartline.stages.resources import DateOrders
from tests.formats.samples import FIELDS, cause, only, read, table, workbook

HEADER, ROW = list(FIELDS), list(FIELDS.values())


def with_columns(save, **cells):
    if save is json.dumps:
        return json.dumps(FIELDS | cells)
    return save([[*HEADER, *cells], [*ROW, *cells.values()]])


def numbered(column, *ids, day="2024-01-10", extra=()):
    rows = ([number, "p1", day, f"note {number}", *(1 for _ in extra)] for number in ids)
    return table([[column, "MRN", "date", "text", *extra], *rows])


def note_ids(content, **options):
    return [item.note_id for item in read(content, **options) if isinstance(item, Note)]


@pytest.mark.parametrize(("column", "ids"), [("id", [1]), ("ID", [0, 1, 2]), ("row_id", [3, 1, 7]), ("Id", ["1.0"])])
def test_a_row_counter_does_not_make_one_export_replace_another(column, ids):
    january, february = numbered(column, *ids), numbered(column, *ids, day="2024-02-20")
    assert len({*note_ids(january), *note_ids(february)}) == 2 * len(ids)
    assert f"--columns note_id={column}" in read(january)[0].reason


def test_true_ids_are_kept():
    assert note_ids(numbered("id", 5531, 5532)) == ["5531", "5532"]
    assert note_ids(numbered("id", 1, "A2")) == ["1", "A2"]
    assert note_ids(numbered("note_id", 1, 2)) == ["1", "2"]
    assert note_ids(numbered("id", 1, 2, extra=["version"])) == ["1", "2"]
    assert note_ids(numbered("id", 1, 2), columns={"note_id": "id"}) == ["1", "2"]


def lines(column, *rows):
    return table([[*HEADER, column], *(["p", note, "2024-01-02", text, line] for note, text, line in rows)])


@pytest.mark.parametrize(
    "column", ["LINE", "LINE_NUM", "LineNo", "note_line_nbr", "N° ligne", "SEQ_NUM", "chunk_index"]
)
def test_numbered_lines_make_one_note_wherever_they_stand(column):
    single, joined = read(lines(column, "nb2", "na1", "mc1", "nd3", "nd3"))
    assert (joined.text, single.text) == ("a\nb\nd", "c")


def test_a_note_with_lines_missing_or_numbered_twice_is_refused():
    assert "missing" in cause(lines("LINE", "na1", "nc3"))
    assert "missing" in cause(lines("LINE", "nb2"))
    assert "same number" in cause(lines("LINE", "na1", "nb1"))


def test_a_column_that_may_number_lines_is_ignored_if_no_note_has_two():
    assert [note.text for note in read(lines("part", "naA", "mb7"))] == ["a", "b"]


def test_one_confidential_line_restricts_its_note():
    rows = [[*HEADER, "line", "sensitive"], [*ROW, 1, "N"], [*ROW, 2, "Y"]]
    assert only(table(rows)).confidentiality == "restricted"


@pytest.mark.parametrize("save", [table, workbook, json.dumps])
@pytest.mark.parametrize(
    ("column", "deleted", "kept"),
    [
        ("NOTE_STATUS", "Deleted", "Signed"),
        ("docStatus", "entered-in-error", "final"),
        ("État du document", "Annulé", "Validé"),
        ("RESULT_STATUS_CD", "In Error", "Auth (Verified)"),
        ("Deleted", "Y", "N"),
        ("is_deleted", True, False),
        ("DELETE_FLAG", 1, 0),
        ("VOIDED_YN", "yes", ""),
        ("Supprimé", "Oui", "Non"),
        ("deleted_at", "2024-06-16 10:00", "NULL"),
        ("date_suppression", "16/06/2024", "0000-00-00"),
        ("deleted_by", "jdoe", None),
    ],
)
def test_a_column_that_says_deleted_is_obeyed(save, column, deleted, kept):
    assert only(with_columns(save, **{column: deleted})).status == "retracted"
    assert only(with_columns(save, **{column: kept})).status == "current"


@pytest.mark.parametrize("save", [table, workbook, json.dumps])
@pytest.mark.parametrize(
    ("column", "restricted", "normal"),
    [
        ("Confidential", "Y", "N"),
        ("SENSITIVE_YN", "Y", ""),
        ("isRestricted", True, False),
        ("confidentiality_code", "V", "N"),
        ("Confidentiel", "oui", "non"),
        ("security_label", "PSY", "normal"),
    ],
)
def test_a_column_that_says_confidential_is_obeyed(save, column, restricted, normal):
    assert only(with_columns(save, **{column: restricted})).confidentiality == "restricted"
    # An empty cell says nothing, and so keeps an earlier revision's restriction.
    assert only(with_columns(save, **{column: normal})).confidentiality == ("" if normal == "" else "normal")


def test_of_several_columns_the_one_that_hides_wins():
    note = only(with_columns(table, status="final", deleted="Y", confidentiality="normal", sensitive="Y"))
    assert (note.status, note.confidentiality) == ("retracted", "restricted")


@pytest.mark.parametrize(
    ("column", "cell", "field"),
    [
        ("NOTE_STATUS_C", "4", "status"),
        ("Deleted", "maybe", "deleted"),
        ("HNO_STATUS", "Deleted", "deleted"),
        ("is_active", "0", "deleted"),
        ("patient_confidential", "Y", "confidentiality"),
    ],
)
def test_a_column_in_doubt_is_refused_by_name_with_the_way_out(column, cell, field):
    content = with_columns(table, **{column: cell})
    assert f"'{column}'" in cause(content) and f"--columns {field}=" in cause(content)
    assert only(content, columns={field: ""}).status == "current"


def test_a_column_in_doubt_can_be_named():
    for column, cell in (("HNO_STATUS", "Deleted"), ("is_active", "0")):
        assert only(with_columns(table, **{column: cell}), columns={"deleted": column}).status == "retracted"


def test_columns_about_other_things_change_nothing():
    note = only(with_columns(table, marital_status="Single", state="OH", is_active="1", smoking_status="1"))
    assert (note.status, note.confidentiality) == ("current", "")


@pytest.mark.parametrize(
    ("dates", "text", "setting", "day_first"),
    [
        (["03/05/2024", "15/06/2024"], "Biopsy on 03/04/2024.", None, True),
        (["2024-06-15"], "Biopsy on 03/04/2024.", None, False),
        (["15/06/2024"], "Biopsy on 03/04/2024, seen on 03/25/2024.", None, False),
        (["15/06/2024"], "Biopsy on 03/04/2024.", False, False),
    ],
)
def test_a_day_first_table_settles_the_dates_in_its_text(dates, text, setting, day_first):
    note = read(table([HEADER, *(["p", f"n{n}", day, text] for n, day in enumerate(dates))]))[0]
    assert note_time_context(Document(note, "en"), DateOrders(setting)).day_first is day_first
