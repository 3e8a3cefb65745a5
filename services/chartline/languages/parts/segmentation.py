"""`segmentation.toml`: the words that show a note's sentences, sections and layout, in lower case."""

from dataclasses import dataclass

from chartline.languages.word_files import Pattern, Words


@dataclass(frozen=True, slots=True)
class SegmentationWords:
    # A full stop after one of these ends no sentence.
    titles: Words
    # After one of these, it ends a sentence only if a capitalised word follows.
    abbreviations: Words
    # Nothing ends on these, so a line that does goes on in the next.
    connectors: Words
    # With a capital, these begin a sentence and are not names.
    sentence_openers: Words
    # What an apostrophe joins to the next word: in "d'E. coli", the word before the stop is an initial.
    elisions: Words
    # The patterns below are matched without accents.
    # Whole answers to a question, and heads of a column of ticks.
    yes: Pattern
    no: Pattern
    # Words that show a table's first row to be its head.
    column_names: Pattern
    # Whole heads of columns: of yes and no, results, units, remarks, and the days on which a row began and ended.
    answer_columns: Pattern
    result_columns: Pattern
    unit_columns: Pattern
    remark_columns: Pattern
    start_columns: Pattern
    end_columns: Pattern
    # Whole heads of a column of allergens: anywhere, and only in a section on allergies.
    allergen_columns: Pattern
    substance_columns: Pattern
    # Whole names of a field that gives the day on which the item above it began.
    start_fields: Pattern
    # A whole cell that holds no result.
    empty_cell: Pattern
    # Ends the words before something that a question takes for granted: "Is your asthma worse?".
    taken_for_granted: Pattern
    # Begins the words after what is asked about, if they do not change the question: "Any falls in the past year?".
    after_subject: Pattern
    # A whole line at the top of a note that only names the note or its sender.
    letterhead: Pattern
    # Whole names of a header's fields: anywhere, and only above the first section.
    header_fields: Pattern
    top_fields: Pattern
    # Words before a signer's name; a letter's whole closing line; what marks a name as a clinician's; a whole post.
    signed: Pattern
    closing: Pattern
    clinician: Pattern
    post: Pattern
    # A postal address or a telephone number. This one is matched as written.
    address: Pattern
    # Ends the words before a placeholder that may hide a date.
    before_hidden_date: Pattern
    # What de-identification puts between brackets, as in [NAME].
    placeholders: Pattern
    # Headings that need no colon, even with text after them on their line. Each is also one of `headings`.
    set_headings: Pattern
    # Whole headings that end the section before them, and are of no kind.
    other_headings: Pattern
    # For each of `SECTION_KINDS`, its whole headings, without accents.
    headings: dict[str, Pattern]
