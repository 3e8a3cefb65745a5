"""What layout settles, whatever the network says."""

from dataclasses import replace

import pytest

from chartline.app.settings import load_resources
from chartline.records.document import Document
from chartline.records.errors import InputError
from chartline.stages.note_context import note_time_context
from chartline.stages.pipeline import annotate_notes
from chartline.stages.resources import DateOrders
from chartline.stages.rules import cells, lost_dates
from chartline.stages.rules.attributes import attribute_votes
from chartline.stages.rules.category import ALLERGEN
from chartline.stages.rules.overrides import overridden
from chartline.stages.rules.rule import every_rule
from chartline.stages.rules.spans import within_layout
from chartline.stages.segmentation.stage import segment
from chartline.values.times import find_times
from chartline.vocabulary import load_vocabulary
from tests.support import labelled, note


def prepared(markup):
    """The marked events, with the times that the grammar finds."""
    (document,) = segment([labelled(markup).document])
    events = (
        event.revised(date="2024-06-15", date_basis="note") if event.doc_time_rel == "overlap" else event
        for event in document.events
    )
    times = find_times(document.note.text, note_time_context(document, DateOrders()))
    return replace(document, events=tuple(events), times=times)


def settled(markup, rules=(*cells.OVERRIDES, *lost_dates.OVERRIDES)):
    return overridden(prepared(markup), rules, load_vocabulary(), every_rule)[0].events


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("{Gout|P o} ☐ Yes ☒ No\n{Rash|P o} ☒ Yes ☐ No", ["empty-box", "answered-yes"]),
        ("{Gout|P o} ☐ Yes ☐ No", ["unanswered"]),
        ("☒ No {rash|P o}", []),
        ("Denies:\n☒ {rash|P o}", []),
        ("Any {gout|P o} or {rash|P o}? No", ["answered-no", "settled-question"] * 2),
        ("{Bleeding|P o} after {biopsy|T b}: no", ["answered-no"]),
        ("Is your {asthma|P o} worse? No", []),
        ("{Asthma|P o} controlled: no", []),
        ("{Urine culture|T o}: negative", []),
        ("Skin: -{rash|P o} +{itch|P o}", ["minus", "answered-yes"]),
    ],
)
def test_a_form_answers_only_what_it_asks_about(markup, expected):
    spoke = [vote.rule for vote in attribute_votes(prepared(markup))]
    assert [name.removeprefix("layout.") for name in spoke if name.startswith("layout.")] == expected


def test_a_denying_lead_in_reaches_the_last_item():
    document = prepared("Denies:\n" + "- {night sweats|P o}\n" * 40)
    denied = [vote.event for vote in attribute_votes(document) if vote.rule == "negation.denying-heading"]
    assert len(denied) == 40


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("Test\t1/15/2024\t5/20/2024\n{Urea|T o}\tn/a\t8.8", ("8.8", None, "2024-05-20")),
        ("Test\tRange\tResult\tUnits\tDate\n{Urea|T o}\t2-7\t9 H\tmmol/L\t3/4/2024", ("9", "mmol/L", "2024-03-04")),
        ("Test\tValue\tDate\n{WBC|T o}\t7.6 10*3/ul\t3/4/2024", ("7.6", "10*3/ul", "2024-03-04")),
        ("Date\t{Weight|T o}\n3/4/2024\t80 kg", ("80", "kg", "2024-03-04")),
    ],
)
def test_a_test_takes_the_result_and_the_date_of_its_cell(markup, expected):
    (event,) = settled(markup)
    assert (event.value, event.unit, event.date) == expected


def test_each_result_of_a_row_is_a_detail_with_its_own_date():
    document = cells.RESULTS.condition(prepared("Test\tRange\t1/15/2024\t5/20/2024\n{Urea|T o}\t2-7\t9*\t6"))
    days = {time.id: time.value for time in document.times}
    assert [(detail.text, detail.event, days[detail.time]) for detail in document.details] == [
        ("9", document.events[0].id, "2024-01-15"),
        ("6", document.events[0].id, "2024-05-20"),
    ]


@pytest.mark.parametrize(
    "markup",
    [
        "Problem\tOnset\tReviewed\tResolved\n{Gout|P o}\t2/3/2021\t1/1/2024\t3/15/2021",
        "{Gout|P o}\n  Onset: 2/3/2021  Resolved: 3/15/2021",
        "{Gout|P o}\nOnset: 2/3/2021\nResolved: 3/15/2021",
    ],
)
def test_an_item_takes_its_onset_and_its_end(markup):
    (event,) = settled(markup)
    assert (event.date, event.end_date, event.doc_time_rel) == ("2021-02-03", "2021-03-15", "before")


@pytest.mark.parametrize("written", ["___", "[**3-12**]", "O3/l4/2O19", "Feb 30, 2021", "03/2 1/2018"])
def test_a_lost_date_is_not_the_day_of_the_note(written):
    lost, other = settled(f"{{Biopsy|T o}} on {written}. She has a {{rash|P o}}.")
    assert (lost.date, other.date) == (None, "2024-06-15")


@pytest.mark.parametrize(
    "markup",
    [
        "Allergies\nSubstance\tReaction\n" + "{Codeine|R o}\tnausea, but no rash\n" * 20,
        "Allergen\tStatus\n{Codeine|R o}\tactive",
        "Allergies:\n" + "- {Codeine|R o} gives her nausea\n" * 20,
    ],
)
def test_every_row_of_allergies_is_one(markup):
    assert {event.category for event in settled(markup, [ALLERGEN])} == {"problem"}


def test_spans_keep_to_their_cells_and_out_of_paperwork():
    text = "Department of Surgery\n\nDrug\tReaction\nCodeine\tNausea\n\nGout at [**Stroke Unit**]"
    words = ["Surgery", "Drug\tReaction", "Codeine\tNausea", "Gout", "Stroke"]
    tagged = [(text.index(word), text.index(word) + len(word), "problem") for word in words]
    kept = within_layout(segment([Document(note(text))])[0], tagged, every_rule)
    assert [text[begin:end] for begin, end, _ in kept] == ["Codeine", "Nausea", "Gout"]


def test_a_header_keeps_its_dates_but_an_address_and_a_placeholder_have_none(resources):
    text = "DOB: 04/01/1960\nSeen at 2010 Elm Street, Suite 1998, and in [**Hospital 2005**]."
    (document,) = annotate_notes([note(text)], resources)
    assert [time.value for time in document.times] == ["1960-04-01"]


def test_a_broken_word_has_its_concept(resources):
    (document,) = annotate_notes([note("She was treated for pneu-\nmonia.")], resources)
    assert "pneumonia" in {event.concept for event in document.events}


@pytest.mark.parametrize(
    ("text", "fields", "day_first"),
    [
        ("CT on 03/04/2023.", {}, False),
        ("CT on 03/04/2023.", {"source": "leeds"}, True),
        ("CT on 03/04/2023, MRI on 03/25/2023.", {"source": "leeds"}, False),
        ("CT on 03/04/2023.", {"source": "leeds", "metadata": {"date_order": "month-first"}}, False),
        ("CT on 03/04/2023.", {"language": "en-GB"}, True),
        ("CT on 03/04/2023, MRI on 24/11.", {}, True),
        ("CT on 03/04/2023 for anaemia.", {}, True),
        ("CT on 03/04/2023 for anaemia.", {"source": "boston"}, False),
        ("She had a CT on 08/03/2024.", {}, True),
        ("She will have a CT on 08/03/2024.", {}, False),
    ],
)
def test_the_order_of_day_and_month(text, fields, day_first):
    (document,) = segment([Document(note(text, **fields))])
    orders = DateOrders(by_source={"leeds": True, "boston": False})
    assert note_time_context(document, orders).day_first is day_first


def test_the_orders_of_sources_are_a_setting(monkeypatch):
    monkeypatch.setenv("CHARTLINE_SOURCE_DATE_ORDERS", "leeds=day-first, boston=month-first")
    assert load_resources().date_order.by_source == {"leeds": True, "boston": False}
    monkeypatch.setenv("CHARTLINE_SOURCE_DATE_ORDERS", "leeds=british")
    with pytest.raises(InputError, match="SOURCE=day-first"):
        load_resources()
