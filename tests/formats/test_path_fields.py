from pathlib import Path

import pytest

from chartline.formats.path_fields import compile_pattern, fields_in_path
from chartline.records.errors import InputError


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("{patient_id}/{created_at}_*", "/export/p_7/2024-06-15_letter_2.docx"),
        ("{patient_id}_{created_at}", "p_7_20240615.txt"),
        ("{created_at}_{patient_id}.PDF", "15_06_2024_p_7.pdf"),
        ("{patient_id}/*/CR {created_at}", "p_7/imagerie/cr 15 juin 2024.rtf"),
    ],
)
def test_patterns(pattern, path):
    assert fields_in_path(Path(path), compile_pattern(pattern), None) == {
        "patient_id": "p_7",
        "created_at": "2024-06-15",
    }


def test_nothing_is_guessed():
    pattern = compile_pattern("{created_at}")
    with pytest.raises(InputError, match="--date-order"):
        fields_in_path(Path("03-04-2024.txt"), pattern, None)
    assert fields_in_path(Path("03-04-2024.txt"), pattern, True) == {"created_at": "2024-04-03"}
    with pytest.raises(InputError, match="does not fit"):
        fields_in_path(Path("letter.txt"), pattern, None)


@pytest.mark.parametrize("pattern", ["*", "{patient}", "{note_id}/{note_id}"])
def test_a_bad_pattern_lists_the_fields(pattern):
    with pytest.raises(InputError, match="patient_id, note_id"):
        compile_pattern(pattern)
