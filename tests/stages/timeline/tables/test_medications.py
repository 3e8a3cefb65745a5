"""The periods of a drug, and what they mean for its entry."""

import pytest

from chartline.records.decision import Decision
from tests.stages.timeline.support import detailed, entries, table

LIST = "Medications: {metformin|R bo} {500 mg|dose} {by mouth|route} {twice daily|freq}."


def periods(*documents, fields="dose start end status", **options):
    return table("medications", *documents, fields=fields, **options)


def is_ongoing(*documents):
    return any(entry.ongoing for entry in entries(*documents, about="medication"))


@pytest.mark.parametrize(
    ("sig", "expected"),
    [
        (
            "{500 mg|dose} {tablet|form}, take {2 tablets|amount} {PO|route} {b.i.d.|freq}",
            (1000, None, "mg", "oral", 12),
        ),
        ("{500 mg|dose}, {1 to 2 tablets|amount} {q6h|freq}", (500, 1000, "mg", None, 6)),
        (
            "{100 unit/mL|dose}, inject {24 units|dose} {SC|route} {nightly|freq}",
            (24, None, "[iU]", "subcutaneous", 24),
        ),
        ("{100 unit/mL|dose} {nightly|freq}", (None, None, None, None, 24)),
        ("{250 mg/5 mL|dose}, {10 mL|amount} {t.i.d.|freq}", (500, None, "mg", None, 8)),
        ("{250 mg/5 mL|dose}, {10 mL|dose} {t.i.d.|freq}", (500, None, "mg", None, 8)),
        ("{500 mg|dose} {2-0-2|freq}", (1000, None, "mg", None, 12)),
        ("{1 g|dose} {x 3|freq}", (1, None, "g", None, 8)),
        ("{6-8-10 units|dose}", (6, 10, "[iU]", None, 8)),
        ("{1 tablet|amount}", (None, None, None, None, None)),
    ],
)
def test_a_dose_is_one_intake(sig, expected):
    note = detailed("2024-01-10", "{Metformin|R bo} " + sig)
    assert periods(note, fields="dose dose_upper dose_unit route every_hours") == [expected]


def test_three_doses_are_three_periods_and_a_repeated_list_adds_none():
    notes = [
        detailed("2024-01-10", LIST + " Plan: raise {metformin|R bo change} to {1000 mg|dose}."),
        detailed("2024-03-10", "Takes {metformin|R bo} {500 mg|dose}, {two tablets|amount} {b.i.d.|freq}."),
        detailed(
            "2024-06-10", "Cut {Glucophage|R bo change} to {850 mg|dose} {b.i.d.|freq} for {loose stools|reason}."
        ),
    ]
    assert periods(*notes, fields="dose route every_hours start end status reason") == [
        (500, "oral", 12, None, "2024-01-10", "changed", None),
        (1000, "oral", 12, "2024-01-10", "2024-06-10", "changed", "loose stools"),
        (850, "oral", 12, "2024-06-10", None, "active", None),
    ]
    assert [entry.value for entry in entries(*notes)] == ["850"]


def test_a_change_from_one_dose_to_another_is_two_rows():
    note = detailed("2024-01-10", "Je passe le {Lasilix|R bo change} de {40|was} à {60 mg|dose} {le matin|freq}.", "fr")
    assert periods(note, fields="dose dose_unit every_hours start end status") == [
        (40, "mg", 24, None, "2024-01-10", "changed"),
        (60, "mg", 24, "2024-01-10", None, "active"),
    ]


def test_a_change_that_no_note_dates_has_no_date():
    later = detailed("2024-05-01", "Medications: {metformin|R bo} {1 g|dose} {twice daily|freq}.")
    assert periods(detailed("2024-01-10", LIST), later) == [(500, None, None, "changed"), (1, None, None, "active")]


def test_a_change_that_is_told_again_or_told_late():
    first = detailed("2024-01-10", LIST)
    told = "{Metformin|R bo change in:t} went from {500 mg|was} to {850 mg|dose} on {2/1/2024|date 2024-02-01 #t}."
    expected = [(500, None, "2024-02-01", "changed"), (850, "2024-02-01", None, "active")]
    assert periods(first, detailed("2024-03-01", told)) == expected
    assert periods(first, detailed("2024-03-01", told), detailed("2024-09-01", f"As before. {told}")) == expected


@pytest.mark.parametrize(
    ("markup", "end", "status"),
    [
        ("STOP taking these medications:\n- {Glucophage|R bo stop}", "2024-02-01", "stopped"),
        ("{Metformin|R bo hold} is on hold.", "2024-02-01", "held"),
        ("{metformin|R bo nottaken} {500 mg|dose} (Patient not taking)", None, "not-taking"),
        ("He has come off {metformin|R b stop}.", None, "stopped"),
        ("Off {metformin|R b stop to:t} since {1/20/2024|date 2024-01-20 #t}.", "2024-01-20", "stopped"),
        ("Plan: d/c {metformin|R bo stop}.\nHe had cramps while on {metformin|R bo}.", "2024-02-01", "stopped"),
    ],
)
def test_a_stop_ends_the_period_and_the_entry(markup, end, status):
    notes = detailed("2024-01-10", LIST), detailed("2024-02-01", markup)
    assert periods(*notes) == [(500, None, end, status)]
    assert is_ongoing(notes[0])
    assert [(entry.ongoing, entry.end_date) for entry in entries(*notes)] == [(False, end)]


@pytest.mark.parametrize(
    ("ending", "day", "markup", "start", "again"),
    [
        ("stop", "2024-02-10", "On {metformin|R bo} {500 mg|dose}.", None, False),
        ("stop", "2024-06-10", "On {metformin|R bo} {500 mg|dose}.", None, True),
        ("stop", "2024-02-10", "Continue {metformin|R bo cont} {500 mg|dose}.", None, True),
        ("hold", "2024-02-10", "On {metformin|R bo} {500 mg|dose}.", None, True),
        ("hold", "2024-02-10", "Resume {metformin|R a start}.", "2024-02-10", True),
    ],
)
def test_a_later_list_begins_a_new_period_unless_it_only_lags(ending, day, markup, start, again):
    notes = detailed("2024-01-10", LIST), detailed("2024-02-01", f"No more {{metformin|R bo {ending}}}.")
    found = periods(*notes, detailed(day, markup))
    assert found[1:] == [(500, start, None, "active")] * again
    assert is_ongoing(*notes, detailed(day, markup)) == (again and not start)


def test_a_pasted_list_does_not_restart_a_drug():
    pasted = f"He is doing well and has no complaints of any kind today.\n{LIST}"
    stop = detailed("2024-02-01", "Stop {metformin|R bo stop}.")
    notes = detailed("2024-01-10", pasted), stop, detailed("2024-08-01", pasted)
    assert periods(*notes) == [(500, None, "2024-02-01", "stopped")]
    assert not is_ongoing(*notes)


def test_each_step_of_a_taper_is_a_row_whose_status_follows_the_last_note():
    taper = detailed(
        "2024-01-10",
        "Start {prednisone|R a start} {40 mg|dose} {daily|freq} for {5 days|lasts}, "
        "then {20 mg|dose} for {a week|lasts}.",
    )
    steps = [(40, "2024-01-10", "2024-01-15"), (20, "2024-01-15", "2024-01-22")]
    for day, statuses in {"10": "active planned", "17": "changed active", "30": "changed stopped"}.items():
        found = periods(taper, detailed(f"2024-01-{day}", "Seen.", note_id="later"))
        assert found == [(*step, status) for step, status in zip(steps, statuses.split(), strict=True)]


def test_a_stop_drops_the_steps_that_were_still_to_come():
    taper = "Cut {prednisone|R bo change} to {10 mg|dose}, then {5 mg|dose in:t} from {3/1/2024|date 2024-03-01 #t}."
    found = periods(detailed("2024-01-10", taper), detailed("2024-02-01", "Stop {prednisone|R bo stop}."))
    assert found == [(10, "2024-01-10", "2024-02-01", "stopped")]


def test_a_stay_holds_a_drug_and_resumes_it():
    summary = detailed(
        "2024-03-09",
        "Traitement habituel : {Eliquis|R bo} {5 mg|dose} {1-0-1|freq}.\n\n{Eliquis|R bo hold stay} suspendu.\n\n"
        "Reprise de l'{Eliquis|R bo start stay from:t} le {07/03/2024|date 2024-03-07 #t}.\n\n"
        "Traitement de sortie : {Eliquis|R bo} {5 mg|dose} {1-0-1|freq}.",
        "fr",
        "discharge",
    )
    assert periods(summary) == [(5, None, None, "held"), (5, "2024-03-07", None, "active")]
    assert is_ongoing(summary)


def test_a_drug_that_a_later_note_denies_is_not_being_taken():
    denial = detailed("2024-02-01", "He takes no {metformin|R bo neg}.")
    assert periods(detailed("2024-01-10", LIST), denial) == [(500, None, None, "not-taking")]


def test_a_step_takes_the_date_that_follows_it():
    note = detailed(
        "2024-01-10", "Wean {prednisone|R bo change}: {20 mg|dose}, then {10 mg|dose} from {2/1/2024|date 2024-02-01}."
    )
    assert periods(note) == [(20, "2024-01-10", "2024-02-01", "active"), (10, "2024-02-01", None, "planned")]


def test_sedation_is_given_once():
    note = detailed("2024-01-10", "{Versed|R o}: {midazolam|R o given} {2 mg|dose} {IV|route}.", kind="operative")
    assert periods(note) == [(2, "2024-01-10", "2024-01-10", "given")]
    assert not is_ongoing(note)


def test_a_rescue_dose_is_taken_beside_the_regular_one():
    note = detailed(
        "2024-01-10", "{Morphine|R bo} {30 mg|dose} {q12h|freq}. Add {morphine|R a start} {5 mg|dose} {PRN|freq}."
    )
    assert periods(note, fields="dose as_needed status") == [(30, False, "active"), (5, True, "active")]


def test_a_combination_gives_a_row_for_each_ingredient():
    combined = detailed("2024-01-10", "{Lisinopril/hydrochlorothiazide|R bo} {10/12.5 mg|dose} {daily|freq}.")
    alone = detailed("2024-02-10", "Stop {HCTZ|R bo stop}. {Augmentin|R a start} {875/125 mg|dose}.")
    assert periods(combined, alone, fields="concept dose status") == [
        ("amoxicillin-clavulanate", 875, "active"),
        ("hydrochlorothiazide", 12.5, "stopped"),
        ("lisinopril", 10, "active"),
    ]


def test_a_brand_or_a_regimen_gives_its_drugs():
    note = detailed("2024-01-10", "{Co-codamol|R bo} {30/500 mg|dose}, {2 tablets|amount}. On {CAPOX|R bo}.")
    expected = [("acetaminophen", 1000), ("capecitabine", None), ("codeine", 60), ("oxaliplatin", None)]
    assert periods(note, fields="concept dose") == expected


def test_only_the_patients_own_real_drugs_have_rows():
    note = detailed(
        "2024-01-10",
        "Her sister takes {tamoxifen|R bo other}. If it spreads, {cephalexin|R a hypo start} {500 mg|dose}. "
        "No {aspirin|R bo neg}. Allergies: {codeine|P bo}. On {antibiotics|R bo}, {massage|R bo} {weekly|freq}, "
        "{oxygen|R bo} {2 L|dose} and {Zorblax|R bo} {5 mg|dose}.",
    )
    assert periods(note, fields="concept label dose") == [(None, "Zorblax", 5)]


def test_a_correction_changes_the_dose_that_was_shown_and_no_later_one():
    first = detailed("2024-01-10", LIST)
    (event,) = first.events
    place = {"patient_id": "p", "note_id": "2024-01-10", "begin": event.begin, "end": event.end, "quote": event.text}
    corrected = Decision(kind="correct", changes={"value": "250"}, author="ana", **place)
    later = detailed("2024-05-01", "Raise {metformin|R bo change} to {850 mg|dose}.")
    assert periods(first, later, fields="dose dose_unit", decisions=[corrected]) == [(250, "mg"), (850, "mg")]
    assert periods(first, decisions=[Decision(kind="reject", author="ana", **place)]) == []
