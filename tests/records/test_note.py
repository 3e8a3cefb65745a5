from datetime import date

import pytest

from chartline.records.dates import bounds, calendar_date
from chartline.records.errors import InputError
from chartline.records.note import note_from_mapping
from tests.support import note


def test_ids_are_kept_as_given_and_the_day_is_local():
    read = note("x", patient_id="007", created_at="2024-06-15T23:30:00-05:00")
    assert (read.patient_id, read.day) == ("007", date(2024, 6, 15))


def test_unstorable_characters_are_replaced_in_place():
    assert note("a\x00b\ud800c").text == "a\ufffdb\ufffdc"


def test_only_a_retraction_may_lack_text():
    fields = {"patient_id": "p", "note_id": "n", "created_at": "2024-06-15"}
    assert note_from_mapping(fields | {"status": "retracted"}).text == ""
    with pytest.raises(InputError, match="'text' is missing"):
        note_from_mapping(fields)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("created_at", None),
        ("created_at", "SECRET"),
        ("created_at", "0001-01-01"),
        ("patient_id", " "),
        ("note_id", "n" * 201),
        ("version", 2**63),
        ("version", 1.5),
        ("status", "SECRET"),
        ("metadata", {"a": ["SECRET"]}),
    ],
)
def test_a_bad_field_is_named_and_not_quoted(field, value):
    with pytest.raises(InputError, match=f"'{field}'") as raised:
        note("text", **{field: value})
    assert "SECRET" not in str(raised.value)


def test_blanks_round_an_id_are_no_part_of_it():
    read = note("x", patient_id=" p 1\u00a0", note_id="n\t", moved_from="p 1 ")
    assert (read.patient_id, read.note_id, read.moved_from) == ("p 1", "n", None)


def test_a_note_does_not_print_its_text():
    assert "SECRET" not in repr(note("SECRET"))


@pytest.mark.parametrize(
    ("value", "expected"),
    [("2024-03-12T08:00", "2024-03-12"), ("2023-SU", "2023"), ("2024-W11-WE", "2024-W11")]
    + [(value, None) for value in ("P3W", "PAST_REF", "2024-02-30", "XXXX-03", None)],
)
def test_calendar_date(value, expected):
    assert calendar_date(value) == expected


def test_bounds():
    assert bounds("2024-02") == (date(2024, 2, 1), date(2024, 2, 29))
    assert bounds("2025-W01") == (date(2024, 12, 30), date(2025, 1, 5))
