"""`training.toml`: how training rewrites the dates of a labelled note, to vary them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TrainingWords:
    # From January to December, as they are written in a sentence.
    months: list[str]
    # Python format strings over the numbers `d`, `m`, `y` and `yy`, the name `month`, and its first letters `mon`.
    date_formats: list[str]
