import csv
import io
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartline.files import limits
from chartline.formats.columns import parse_columns
from chartline.formats.reading import PassedOver
from chartline.formats.spelled_dates import iso_moment
from chartline.records.errors import InputError
from tests.formats.samples import FIELDS, TEXT, cause, core, only, read, rtf, table, workbook

HEADER, ROW = list(FIELDS), list(FIELDS.values())


def dated(*dates):
    return table([HEADER, *(["p", f"n{n}", value, "x"] for n, value in enumerate(dates))])


def days(content, **options):
    return [note.created_at for note in read(content, **options)]


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_separators_encodings_and_line_ends(separator, encoding, ending):
    assert core(only(table([HEADER, ROW], separator, ending, quoting=csv.QUOTE_ALL).encode(encoding))) == FIELDS


@pytest.mark.parametrize("save", [table, workbook])
@pytest.mark.parametrize(
    "rows",
    [
        [["Export of notes, June"], [], ["Note"], HEADER, ROW],
        [HEADER, [], ["", "", "", ""], ROW, [], [" "]],
        [[name.upper() for name in HEADER], ROW],
        [[" Patient ID ", "noteId", "Created-At", "Text"], [" 007", "n1 ", " 2024-06-15 ", TEXT]],
        [["", *HEADER[::-1], "ward"], ["0", *ROW[::-1], "B"]],
        [HEADER, ["---"] * 4, ROW, HEADER],
        [["IPP", "id_document", "Date", "Compte rendu", "Statut"], [*ROW, "Validé"]],
        [[*HEADER, "version", "birth_date"], [*ROW, "1.0", "NULL"]],
    ],
)
def test_layouts(save, rows):
    assert core(only(save(rows))) == FIELDS


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\r\n" + table([HEADER, ROW], ";"),
        ", ".join(HEADER) + f'\n007, n1, 2024-06-15, "{TEXT}"\n',
        "# exported\n" + table([HEADER, ROW]) + "(1 row)\n\x1a",
        table([HEADER, ['="007"', *ROW[1:]]]),
    ],
)
def test_habits_of_other_programs(content):
    assert core(only(content)) == FIELDS


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff")), st.sampled_from(",;\t"))
def test_any_text_comes_back_exactly(text, separator):
    assert only(table([HEADER, [*ROW[:3], text]], separator)).text == text


def test_tsv_without_quoting_keeps_a_quotation():
    start = "\t".join(HEADER) + "\np\tn\t2024-01-02\t"
    for text in ('"Sharp" pain', 'A 5" scar'):
        assert only(f"{start}{text}\n").text == text
    # With a quote left over, it may be the first line of a longer cell.
    assert "quote" in cause(f'{start}"He said "no" to it\n')


def test_ids_that_a_data_frame_turned_into_floats_are_whole_again():
    notes = read("patient_id,note_id,hadm_id,date,text\n1001.0,2.0,7.0,2024-01-02,x\n1002.0,2.1,,2024-01-02,y\n")
    assert [(n.patient_id, n.note_id, n.encounter_id) for n in notes] == [("1001", "2.0", "7"), ("1002", "2.1", None)]


@pytest.mark.parametrize(
    ("field", "word", "meaning"),
    [
        ("status", "Auth (Verified)", "current"),
        ("status", "Signé.", "current"),
        ("status", "ENTERED IN ERROR", "retracted"),
        ("confidentiality", "R", "restricted"),
        ("confidentiality", "Confidentiel", "restricted"),
    ],
)
def test_words_for_status_and_confidentiality(field, word, meaning):
    assert getattr(only(table([[*HEADER, field], [*ROW, word]])), field) == meaning


def test_a_status_that_means_something_else_names_the_way_out():
    content = table([[*HEADER, "Status"], [*ROW, "inpatient"]])
    assert "--columns status=" in cause(content)
    assert core(only(content, columns=parse_columns(["status="]))) == FIELDS


@pytest.mark.parametrize("bad", ['p,n,2024-01-02,"never closed', "p,n,2024-01-02,fever, no cough", "p,n", "p,n,,x"])
def test_a_bad_row_is_named_and_its_neighbours_are_kept(bad):
    before, fault, after = read(table([HEADER, ROW]) + bad + "\n" + table([ROW]))
    assert (core(before), fault.place, core(after)) == (FIELDS, "input, line 4", FIELDS)


def test_omop_and_mimic_need_no_mapping():
    omop = "note_id,person_id,note_date,note_datetime,note_title,note_text,visit_occurrence_id\n"
    first, second = read(omop + "1,2,2024-06-15,2024-06-15 09:30:00,Letter,x,3\n4,2,2024-06-16,,,y,\n")
    assert (first.patient_id, first.note_id, first.created_at, first.encounter_id) == (
        "2",
        "1",
        "2024-06-15T09:30:00",
        "3",
    )
    assert second.created_at == "2024-06-16"
    three = only("ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,CATEGORY,ISERROR,TEXT\n1,2,3,2151-08-04,,ECG,1,x\n")
    assert (three.note_id, three.created_at, three.note_type, three.status) == ("1", "2151-08-04", "ECG", "retracted")
    four = only(
        "note_id,subject_id,hadm_id,note_type,note_seq,charttime,text\n2-DS-21,2,3,DS,21,2180-05-07 00:00:00,x\n"
    )
    assert (four.note_id, four.patient_id, four.day) == ("2-DS-21", "2", date(2180, 5, 7))


def test_columns_maps_other_names():
    content = table([["Pt #", "Ref", "Seen, on", "Body", "text", "status"], [*ROW, "other", "open"]])
    columns = parse_columns(["patient_id=Pt #,note_id=ref,created_at=Seen, on,Body=text,status="])
    assert core(only(content, columns=columns)) == FIELDS
    assert "no column 'MRN'" in cause(content, columns=columns | {"patient_id": "MRN"})
    assert "--columns patient_id=" in cause(content)
    with pytest.raises(InputError, match="FIELD=COLUMN"):
        parse_columns(["who=MRN"])


def test_rows_without_an_id_column_do_not_overwrite_one_another():
    assert len({note.note_id for note in read("mrn,date,text\np,2024-01-02,a\np,2024-01-02,b\np,2024-01-03,a\n")}) == 3


def test_an_id_that_a_spreadsheet_rounded_is_refused():
    assert "rounded" in cause(table([HEADER, ["1.23457E+11", *ROW[1:]]]))


def test_one_date_anywhere_settles_the_order():
    assert days(dated("03/04/2024", "25/04/2024")) == ["2024-04-03", "2024-04-25"]
    assert days(dated("03/04/2024", "04/25/2024"), day_first=True) == ["2024-03-04", "2024-04-25"]


def test_an_order_that_stays_ambiguous_is_one_error_that_names_the_flag():
    content = dated("03/04/2024", "05/05/2024", "06/07/2024")
    note, fault = read(content)
    assert (note.created_at, fault.place) == ("2024-05-05", "input, line 2")
    assert "--date-order" in fault.cause
    assert "2 such rows" in fault.cause
    assert days(content, day_first=False) == ["2024-03-04", "2024-05-05", "2024-06-07"]
    assert "mixes both orders" in read(dated("25/04/2024", "04/25/2024", "03/04/2024"))[-1].cause


def test_counts_of_days_are_read_where_they_can_be_nothing_else():
    assert days(dated("45458", "40124", "45458,5")) == ["2024-06-15", "2009-11-07", "2024-06-15T12:00:00"]
    assert "not a whole and real date" in cause(dated("40124"))


@pytest.mark.parametrize(
    ("spelled", "time"),
    [
        *((day, "") for day in ("15/06/2024", "6/15/24", "15.06.2024", "15-6-2024", "2024/6/15", "20240615")),
        *(
            (day, "")
            for day in ("15-JUN-24", "15JUN2024", "June 15th, 2024", "Sat, 15 Jun 2024", "samedi 15 juin 2024")
        ),
        ("6/15/2024 12:05 AM", "T00:05:00"),
        ("6/15/2024 9:30:10 pm", "T21:30:10"),
        ("15/06/2024 à 9h30", "T09:30:00"),
        ("15JUN2024:09:30:00", "T09:30:00"),
        ("2024-06-15 23:30:00.1234567 -05:00", "T23:30:00.123456-05:00"),
        ("2024-06-15 09:30:00 UTC", "T09:30:00+00:00"),
        ("202406150930+0200", "T09:30:00+02:00"),
    ],
)
def test_date_spellings(spelled, time):
    assert iso_moment(spelled, "date", None) == "2024-06-15" + time


@pytest.mark.parametrize(
    "spelled", ["2024", "2024-06", "June 2024", "June 15", "31/02/2024", "13/13/2024", "today", 1.5]
)
def test_what_is_not_a_day_is_never_completed(spelled):
    with pytest.raises(InputError, match="not a whole and real date"):
        iso_moment(spelled, "date", True)


def test_a_short_birth_year_is_not_after_the_note():
    assert only(table([[*HEADER, "DOB"], [*ROW, "25/12/45"]])).birth_date == "1945-12-25"


def test_typed_cells_and_several_sheets():
    def pad(book):
        book.worksheets[1]["A2"].number_format = "000"

    notes = [HEADER, [7, 12.0, datetime(2024, 6, 15), "a_x000D_\nb"], ["p", "n", 40124, None]]
    cover, first, second, third = read(workbook([["Read me"]], notes, [HEADER, ROW], prepare=pad))
    assert isinstance(cover, PassedOver)
    assert core(first) == FIELDS | {"note_id": "12", "text": "a\r\nb"}
    assert (second.created_at, second.text, core(third)) == ("2009-11-07", "", FIELDS)


def test_a_workbook_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_WORKBOOK_BYTES", 1000)
    assert "unpacked workbook" in cause(workbook([HEADER, ROW]))


def test_parquet(monkeypatch):
    import pyarrow.parquet

    output = io.BytesIO()
    columns = {"PERSON_ID": [7], "note_id": [1.0], "note_date": [date(2024, 6, 15)], "note_text": [TEXT], "x": [[1]]}
    pyarrow.parquet.write_table(pyarrow.table(columns), output)
    assert core(only(output.getvalue())) == FIELDS | {"patient_id": "7", "note_id": "1"}
    assert "damaged" in cause(output.getvalue()[:-20])
    monkeypatch.setattr("chartline.formats.tables.parquet.find_spec", lambda _: None)
    assert "extra 'parquet'" in cause(output.getvalue())


@pytest.mark.parametrize("cell", [rtf(TEXT), f"<html><body>{TEXT}</body></html>".replace("\n", "<br>")])
def test_a_cell_that_is_a_whole_document_gives_its_text(cell):
    assert only(table([HEADER, [*ROW[:3], cell]])).text == TEXT


def test_a_row_that_overwrites_the_one_above_is_pointed_out():
    content = table([HEADER, ROW, ROW, [*ROW[:3], "other"]])
    *notes, remark = read(content)
    assert (len(notes), "--columns note_id=" in remark.reason) == (3, True)
    assert len({note.note_id for note in read(content, columns={"note_id": ""})}) == 2


def test_a_mistyped_column_is_named_and_the_table_is_not_taken_for_prose():
    assert "no column 'Bdy'" in cause(
        "Who;Body\n1;x\n", columns={"text": "Bdy"}, patient_id="p", created_at="2024-01-02"
    )


def test_french_headings():
    assert core(only(table([["IPP", "N° document", "Date du document", "Texte"], ROW], ";"))) == FIELDS
