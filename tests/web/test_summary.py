from chartline.stages.timeline import build_entries
from chartline.vocabulary import load_vocabulary
from chartline.web.overview import summarise
from tests.stages.timeline.support import matcher, written


def summary(as_of, *notes):
    entries = build_entries([written(*note) for note in notes], matcher())
    concepts = {entry.id: entry.concept for entry in entries}
    found = summarise(entries, as_of, load_vocabulary())
    return [[concepts[id] for id in ids] for ids in (found.active_problems, found.current_treatments, found.open_plans)]


def test_it_holds_nothing_that_is_denied_hypothetical_over_or_a_relatives():
    note = (
        "Has {asthma|P bo}. No {diabetes|P o neg}. Mother has {gout|P bo other}. Risk of {stroke|P a hypo}. "
        "Had {pneumonia|P b}. Takes {warfarin|R bo}. Took {aspirin|R b}. Plan {MRI|T a}, no {CT|T a neg}."
    )
    assert summary("2024-01-01", ("2024-01-01", note)) == [["asthma"], ["warfarin"], ["mri"]]


def test_with_time_only_a_lasting_disease_stays():
    note = ("2020-01-01", "Has {hypertension|P bo} and {pneumonia|P o}. Takes {warfarin|R bo}. Plan {MRI|T a}.")
    assert [len(part) for part in summary("2020-01-20", note)] == [2, 1, 1]
    assert summary("2024-01-01", note) == [["hypertension"], [], []]


def test_a_plan_that_was_fulfilled_is_closed_and_the_soonest_comes_first():
    plans = (
        "2024-01-01",
        "{MRI|T a in:a} on {1/9/2024|date 2024-01-09 #a}. {Colonoscopy|T a in:b} in {June|date 2024-06 #b}. "
        "{Appendectomy|R a in:c} in {March|date 2024-03 #c}.",
    )
    done = ("2024-01-10", "{MRI|T b in:a} on {1/9/2024|date 2024-01-09 #a}.")
    assert summary("2024-01-10", plans, done)[2] == ["appendectomy", "colonoscopy"]


def test_a_general_name_gives_way_to_a_specific_one_that_is_certain():
    def treatments(flags):
        return set(summary("2024-01-01", ("2024-01-01", f"On {{chemotherapy|R bo}}. On {{cisplatin|R bo{flags}}}."))[1])

    assert (treatments(""), treatments(" hedged")) == ({"cisplatin"}, {"chemotherapy", "cisplatin"})


def test_a_breast_mass_is_not_active_once_that_breast_is_operated_on():
    mass = ("2024-01-01", "Has a {breast mass|P bo left}.")
    for side, active in (("left", []), ("right", ["breast-mass"])):
        operation = ("2024-03-01", f"{{Lumpectomy|R b {side} in:t}} on {{2/1/2024|date 2024-02-01 #t}}.")
        assert summary("2024-03-01", mass, operation)[0] == active
