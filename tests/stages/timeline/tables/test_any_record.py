"""Whatever the notes say of a drug, its periods make sense."""

from datetime import date, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from chartline.records.dates import bounds
from tests.stages.timeline.support import detailed, table

DOSES = ("", " {5 mg|dose}", " {10 mg|dose} {daily|freq}", " {5 mg|was} to {20 mg|dose}", " {5 mg|dose} {PRN|freq}")
COURSES = (" {10 mg|dose} for {a week|lasts}", " {20 mg|dose} for {5 days|lasts}, then {5 mg|dose}")
DATES = ("2023-06", "2024-01-10", "2024-01-20", "2024-04-01", "2025")


@st.composite
def sentences(draw):
    tense = draw(st.sampled_from(("b", "bo", "bo", "o", "a")))
    action = draw(st.sampled_from(("", "", "start", "cont", "change", "hold", "stop", "nottaken", "given", "neg")))
    link, day = draw(st.sampled_from(("", "", "in", "from", "to"))), draw(st.sampled_from(DATES))
    drug = f"{{prednisone|R {tense} {action} {link and link + ':tN'}}}{draw(st.sampled_from(DOSES + COURSES))}"
    return f"{draw(st.sampled_from(('Now', 'Resume')))} {drug}" + (f" {{{day}|date {day} #tN}}." if link else ".")


@settings(max_examples=80)
@given(st.dictionaries(st.sampled_from((0, 3, 10, 50, 200)), st.lists(sentences(), min_size=1, max_size=3), min_size=1))
def test_no_period_ends_before_it_begins_or_goes_on_after_its_end(record):
    days = {after: date(2024, 1, 10) + timedelta(after) for after in record}
    notes = [
        detailed(str(days[after]), " ".join(text.replace("tN", f"t{at}") for at, text in enumerate(written)))
        for after, written in record.items()
    ]
    for start, end, status in table("medications", *notes, fields="start end status"):
        assert not (start and end) or bounds(start)[0] <= bounds(end)[1]
        assert status != "active" or end is None or bounds(end)[1] >= max(days.values())
