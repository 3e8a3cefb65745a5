import pytest
from tokenizers import Tokenizer

from chartline.inference.bundle import TOKENIZER
from chartline.inference.words import LINE_BREAK, SPACE
from chartline.records.document import Document
from chartline.stages.ner.layout import lay_out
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
