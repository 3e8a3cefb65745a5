"""E3C's English and French documents (Magnini et al. 2020), in their official split."""

import re
from pathlib import Path

from chartline.training.corpora.example import Example
from chartline.training.corpora.exchange.examples import read_corpus
from chartline.training.corpora.exchange.standoff import text_of


def read_e3c(folder: Path) -> tuple[list[Example], list[Example]]:
    """The training documents and the test documents. Raises InputError.

    The folder holds `English/`, `French/` and `train_test_split.txt`.
    """
    examples = [example for language in ("English", "French") for example in read_corpus(folder / language, "e3c")]
    official = set(re.findall(r"'([A-Z]{2}[0-9]+)'", text_of(folder / "train_test_split.txt")))
    training = [example for example in examples if example.document.note.note_id in official]
    return training, [example for example in examples if example.document.note.note_id not in official]
