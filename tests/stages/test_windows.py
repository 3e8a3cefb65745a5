from dataclasses import replace

import pytest
from tokenizers import Tokenizer

from chartline.inference.bundle import TOKENIZER
from chartline.inference.model import Model
from chartline.inference.words import LINE_BREAK, SPACE
from chartline.records.document import Document
from chartline.stages.ner.layout import lay_out
from chartline.stages.pipeline import annotate_notes
from chartline.stages.segmentation.stage import segment
from tests.support import note


def laid_out(resources, text):
    return lay_out(segment([Document(note(text))])[0], resources.model.splitter)


def windows(resources, text):
    """For each window: what it reads before its own pieces, and all that it reads from them on, without spaces."""
    model = resources.model
    tokenizer = Tokenizer.from_file(str(model.bundle.folder / TOKENIZER))
    layout = laid_out(resources, text)
    cut = layout.windows(model.longest_window, model.special_ids)
    assert [piece for w in cut for piece in w.rows[w.own, 0]] == [piece for own in layout.words.pieces for piece in own]
    assert max(len(window.rows) for window in cut) <= model.longest_window

    def spelt(rows):
        return "".join(tokenizer.id_to_token(piece) for piece in rows[:, 0].tolist()).replace("▁", "")

    return [(spelt(w.rows[1 : w.own[0]]), spelt(w.rows[w.own[0] : -1])) for w in cut]


def test_every_window_of_a_list_reads_its_heading_and_lead_in_and_begins_with_an_item(resources):
    items = "- Pain in the left knee. Worse at night.\n" * 60
    _, *later = windows(resources, f"Review of systems\nShe feels well.\nDenies:\n{items}")
    assert len(later) > 2
    assert {context for context, _ in later} == {"reviewofsystemsdenies:"}
    assert all(own.startswith("-pain") for _, own in later)


def test_a_lead_in_does_not_reach_past_its_list(resources):
    *_, (context, _) = windows(resources, "Denies:\n- fever\n- cough\n\n" + "She walks to work every day. " * 80)
    assert context == ""


@pytest.mark.parametrize("row", ["{}\t{}\t{}", "{:<14}{:<14}{}", "{} | {} | {}"])
def test_tables_read_alike_whatever_sets_their_cells_apart(resources, row):
    text = "\n".join([row.format("Test", "Before", "After"), *[row.format("Sodium", "", "140")] * 90])
    _, *later = windows(resources, text)
    assert {context for context, _ in later} == {"test|before|after"}
    assert all(own.startswith("sodium||140sodium") for _, own in later)


def test_a_sentence_longer_than_a_window_keeps_its_opening_and_is_cut_at_a_comma(resources):
    _, *later = windows(resources, "She denies " + "night sweats, " * 200)
    assert later
    assert all(context.startswith("shedenies") and own.startswith("night") for context, own in later)


def test_a_wrapped_line_reads_as_running_text_and_a_new_item_does_not(resources):
    text = "He has had no recurrence of the abdominal pain since he last saw his\ndoctor.\n- gout"
    words = laid_out(resources, text).words
    spacing = dict(zip(words.begins.tolist(), words.spacings.tolist(), strict=True))
    assert (spacing[text.index("doctor")], spacing[text.index("-")]) == (SPACE, LINE_BREAK)


def test_a_broken_word_is_one_word_at_its_own_offsets(resources):
    text = "The margin was nega-\r\ntive. It is a well-\nknown risk."
    words = laid_out(resources, text).words
    assert text[words.begins[3] : words.ends[3]] == "nega-\r\ntive"
    assert windows(resources, text) == windows(resources, "The margin was negative. It is a well-known risk.")


def test_placeholders_read_alike(resources):
    assert windows(resources, "Seen at [**Hospital1 18**] by [NAME].") == windows(resources, "Seen at ___ by ___.")


LETTER = (
    "Clinic letter\n12 Elm Road\nMRN: AB4471902  DOB: 19520719\n\nShe has gout. Call 617-555-0142 if it returns.\n\n"
    "Yours sincerely,\nDr Ann Poe\nConsultant Surgeon"
)


def test_what_layout_settles_is_not_encoded_but_titles_dates_and_names_are(resources):
    words = laid_out(resources, LETTER).words
    read = " ".join(LETTER[begin:end] for begin, end in zip(words.begins, words.ends, strict=True))
    assert read == "Clinic letter MRN : DOB : 19520719 She has gout . Call if it returns . Dr Ann Poe"


def test_mentions_around_what_is_not_encoded_keep_their_places(resources):
    (document,) = annotate_notes([note(LETTER)], resources)
    assert "gout" in [event.text for event in document.events]
    assert "Dr Ann Poe" in [person.text for person in document.people]


@pytest.mark.parametrize("text", ["617-555-0142", "Yours sincerely,", "12 Elm Road\nGout.", "Gout.\n\nKind regards"])
def test_a_note_may_open_with_paperwork_or_be_nothing_else(resources, text):
    (document,) = annotate_notes([note(text)], resources)
    assert [event.text for event in document.events] == (["Gout"] if "Gout" in text else [])


HISTORY = " ".join(f"In {1950 + year} she had pneumonia, which took {year + 2} days to clear." for year in range(70))


def test_a_copied_section_gives_the_same_windows_wherever_it_stands(resources):
    first, second = (
        windows(resources, f"Subjective:\n{'She walks to work. ' * count}\n\nPast medical history:\n{HISTORY}")
        for count in (30, 47)
    )
    copied = [window for window in first if "pneumonia" in window[1]]
    assert len(copied) > 4
    assert second[-len(copied) :] == copied


def test_words_added_to_a_long_section_leave_its_later_windows_as_they_were(resources):
    before = windows(resources, HISTORY)
    for count in range(1, 12, 2):
        assert windows(resources, "She walks to work. " * count + HISTORY)[-3:] == before[-3:]


def test_a_repeated_window_is_encoded_once_and_gives_what_it_would_alone(resources):
    encoded = []

    class Counting:
        def run(self, graph, requests):
            encoded.extend(window for inputs in requests for window in inputs.get("pieces", ()))
            return resources.model.backend.run(graph, requests)

    counting = replace(resources, model=Model(resources.model.bundle, Counting()))
    notes = [
        note(f"Subjective:\n{new * 30}\n\nHistory:\n{HISTORY}") for new in ("She has no fever. ", "He has a cough. ")
    ]
    together, once = annotate_notes(notes, counting), len(encoded)
    assert [annotate_notes([each], counting)[0] for each in notes] == together
    assert once < 0.7 * (len(encoded) - once)
