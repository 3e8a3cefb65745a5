from hypothesis import given
from hypothesis import strategies as st

from chartline.stages.batches import batches
from tests.support import note


def notes_of(patients_and_sizes):
    return [note("x" * size, patient_id=f"p{p}", note_id=f"n{n}") for n, (p, size) in enumerate(patients_and_sizes)]


def test_a_batch_ends_between_patients():
    found = list(batches(notes_of((n // 10, 3000) for n in range(100))))
    assert [len(batch) for batch in found] == [30, 30, 30, 10]


def test_a_record_longer_than_a_batch_fills_its_batches():
    assert [len(batch) for batch in batches(notes_of([(0, 10)] * 150))] == [64, 64, 22]


def test_a_huge_note_does_not_wait_for_the_next():
    assert [len(batch) for batch in batches(notes_of([(0, 10), (1, 200_000), (1, 10)]))] == [2, 1]


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 500, 30_000, 120_000])), max_size=80))
def test_every_note_is_in_one_batch_in_order_and_no_batch_is_empty_or_overfull(patients_and_sizes):
    notes = notes_of(patients_and_sizes)
    found = list(batches(notes))
    assert [each for batch in found for each in batch] == notes
    assert all(0 < len(batch) <= 64 and sum(len(each.text) for each in batch[:-1]) < 100_000 for batch in found)
