"""`results.toml`: the words that tie a result or a dose to its event. Case does not matter, but accents do."""

from dataclasses import dataclass

from chartline.languages.word_files import Pattern


@dataclass(frozen=True, slots=True)
class ResultWords:
    # All that stands between a result and the event after it, with its last space: "2 units of red cells".
    before_event: Pattern
    # The word that may stand between an event and the result after it: "sodium was 130".
    after_event: Pattern
    # Makes the number after it a stage or a grade.
    stage: Pattern
