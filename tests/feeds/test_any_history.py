"""Random histories, in which every message has a time of its own, give one result in any order."""

import os
from itertools import permutations
from random import Random

import pytest

from tests.feeds.support import PROBLEMS, deliver, doc, emptied, line, link, merge, move, report, shown, views

SEEDS = range(400 if os.environ.get("CHARTLINE_SOAK") == "true" else 16)


def history(random, length):
    """Most messages name the patient who had the note first, so that they bear on one another."""

    def message(day):
        text, (patient, other) = f"{random.choice(PROBLEMS)} {day}.", random.sample("abc", 2)
        number = random.choice("DDE")
        about = {"patient": random.choice(("a", "a", patient)), "number": number}
        state = {
            "f17": random.choice(("", "AU", "AU", "IN")),
            "f18": random.choice(("", "", "", "", "U", "R")),
            "f19": random.choice(("", "AV", "AV", "AV", "UN")),
        }
        stay = {"account": number, "visit": random.choice("12")}
        part = line(text, random.choice(("GDT", "IMP")), random.choice("CCDBW"))
        return random.choice(
            [
                doc("T02", day, text, **about, **stay, **state),
                doc(random.choice(("T04", "T08")), day, text, **about, **stay, **state),
                doc("T06", day, text, **about, **state),
                doc(random.choice(("T03", "T03", "T11")), day, **about, **state),
                doc("T10", day, text, about["patient"], f"N{day}", f13=number),
                report(random.choice("PFFC"), day, text, line("Anemia.", "IMP"), patient=about["patient"]),
                report("C", day, part, patient=about["patient"]),
                random.choice([merge(day, patient, other), link(day, patient, other, random.choice(("A24", "A37")))]),
                random.choice([move(day, "a", other, account=number), move(day, patient, other, visit=stay["visit"])]),
            ]
        )

    start = [
        doc("T02", 1, "Acne.", "a", account="D", visit="1"),
        report("F", 2, "Gout.", line("Asthma.", "IMP"), patient="a"),
    ]
    random.shuffle(start)
    return start[: length // 3] + [message(day) for day in range(3, 3 + length - len(start[: length // 3]))]


def result(store, messages):
    deliver(emptied(store), *messages)
    return shown(store), views(store)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 4])
def test_every_order_of_a_short_history(scratch, seed):
    messages = history(Random(seed), 4)
    expected = result(scratch, messages)
    for order in permutations(messages):
        assert result(scratch, order) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_a_long_history_shuffled_with_resends_and_rebuilt(scratch, seed):
    random = Random(seed)
    messages = history(random, 12)
    expected = result(scratch, messages)
    for _ in range(3):
        order = messages + random.choices(messages, k=3)
        random.shuffle(order)
        assert result(scratch, order) == expected
    for patient_id in scratch.patient_ids():
        scratch.rebuild(patient_id)
    assert views(scratch) == expected[1]
