from datetime import date, timedelta

from chartline.formats.timelines.series import fold_series
from tests.stages.timeline.support import entries, written

DAYS = [date(2024, 1, 10) + timedelta(21 * step) for step in range(6)]
OTHER_TEXT = ["Feels well.", "Came by bus.", "Slept badly.", "Seen with her son.", "Back at work.", "No news."]


def pasted(passage):
    """The passage in six otherwise different notes, each read as if it were new."""
    return [
        written(str(day), f"{other} {passage}".replace("TODAY", str(day)).replace("EVE", str(day - timedelta(1))))
        for day, other in zip(DAYS, OTHER_TEXT, strict=True)
    ]


STARTED = "{Started|O b asp in:t} {tamoxifen|R bo from:t} {yesterday|date EVE #t}."


def test_a_pasted_start_keeps_the_date_of_the_first():
    (entry,) = entries(*pasted(STARTED))
    assert (entry.date, len(entry.mentions), entry.conflicts) == ("2024-01-09", 6, ())
    assert entry.last_noted == str(DAYS[-1])


def test_without_its_original_the_first_copy_gives_the_date():
    (entry,) = entries(*pasted(STARTED)[1:])
    assert entry.date == str(DAYS[1] - timedelta(1))


def test_a_pasted_test_or_operation_is_not_done_again():
    for passage in ("{CT|T b in:t} {yesterday|date EVE #t}.", "{Appendectomy|R b in:t} {yesterday|date EVE #t}."):
        assert [entry.date for entry in entries(*pasted(passage))] == ["2024-01-09"]


def test_a_treatment_given_today_in_six_notes_is_six_events():
    for passage in ("{Chemotherapy|R o in:t} given {today|date TODAY #t}.", "{Chemotherapy|R o} given today."):
        assert [entry.date for entry in entries(*pasted(passage))] == list(map(str, DAYS))


def test_a_short_result_that_recurs_is_not_a_copy():
    assert len(entries(*pasted("{Pulse|T o} {72|V}."))) == 6


def test_a_pasted_paragraph_is_a_copy_even_if_it_says_today():
    paragraph = "{Chest CT|T o in:t} was done {today|date TODAY #t}. The images were reviewed with the radiologist."
    assert [entry.date for entry in entries(*pasted(paragraph))] == ["2024-01-10"]


def test_a_numbered_cycle_is_given_once():
    paragraph = "Cycle 3 of {FOLFOX|R o in:t} given {today|date TODAY #t}. It went as well as the one before."
    assert [entry.date for entry in entries(*pasted(paragraph))] == ["2024-01-10"]


def test_identical_dialysis_notes_are_sessions_and_fold_into_a_series():
    days = [str(date(2022, 1, 3) + timedelta(2 * step)) for step in range(40)]
    template = "{Hemodialysis|R o in:t} {today|date DAY #t} by the usual access. The machine gave no alarm at all."
    found = entries(*(written(day, template.replace("DAY", day)) for day in days))
    assert [entry.date for entry in found] == days
    assert [len(row) for row in fold_series(found)] == [40]
