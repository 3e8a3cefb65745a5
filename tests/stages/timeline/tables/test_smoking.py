import pytest

from tests.stages.timeline.support import detailed, entries, table


def statuses(*documents):
    return table("smoking", *documents, fields="status pack_years quit first_noted")


@pytest.mark.parametrize(
    ("markup", "language", "expected"),
    [
        ("She has never {smoked|P b neg}.", "en", ("never", None, None)),
        ("Denies {tobacco|P bo neg}, never drank.", "en", ("non-smoker", None, None)),
        ("Pas de {tabac|P bo neg}.", "fr", ("non-smoker", None, None)),
        ("{Tabagisme|P bo} actif à {12,5 PA|packs}.", "fr", ("current", 12.5, None)),
        ("{Smokes|P bo} {2 packs a day for 20 years|packs}.", "en", ("current", None, None)),
        ("{Smoker|P b gone to:t} until {2004|date 2004 #t}, {30 pack-years|packs}.", "en", ("former", 30, "2004")),
        ("{Sevrage tabagique|R b in:t} en {2011|date 2011 #t}.", "fr", ("former", None, "2011")),
        ("History of {smoking|P b}, but no {smoking|P o neg} now.", "en", ("former", None, None)),
    ],
)
def test_one_note(markup, language, expected):
    assert statuses(detailed("2024-01-10", markup, language)) == [(*expected, "2024-01-10")]


def test_a_row_for_each_change_of_status():
    notes = {
        "2020-01-01": "{Smoker|P bo}. His wife {smokes|P bo other}.",
        "2021-01-01": "Still {smokes|P bo}, {25 pack-years|packs}.",
        "2022-01-01": "Quit {smoking|P b gone to:t} in {June 2021|date 2021-06 #t}.",
        "2023-01-01": "No {tobacco|P bo neg}.",
    }
    assert statuses(*(detailed(day, markup) for day, markup in notes.items())) == [
        ("current", 25, None, "2020-01-01"),
        ("former", None, "2021-06", "2022-01-01"),
    ]


def test_a_former_smokers_entry_is_not_ongoing():
    (entry,) = entries(detailed("2024-01-10", "He is a former {smoker|P b gone}."))
    assert entry.ongoing is False
