"""Each language's folder has all that the stages read, and nothing else."""

import re
import shutil
from dataclasses import fields, is_dataclass
from functools import cached_property
from importlib.resources import files

import pytest

from chartline.languages import LANGUAGES, REFERENCE_LANGUAGE, Language, get_language
from chartline.languages.parts.segmentation import SegmentationWords
from chartline.languages.word_files import read_part
from chartline.records.errors import InputError
from chartline.stages.segmentation.sections import SECTION_KINDS
from chartline.values.times.grammar import load_grammar
from chartline.vocabulary import load_vocabulary

PARTS = [name for name, member in vars(Language).items() if isinstance(member, cached_property)]
# The tables whose keys are a language's own words, or names that its own rules choose.
FREE_TABLES = {"unless", "endings", "elided_words", "accented_words", "names", "hours", "intervals"}

each_language = pytest.mark.parametrize("language", [get_language(code) for code in LANGUAGES], ids=LANGUAGES)


def keys_of(value, path):
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, dict):
        return {path}
    return {key for name in value.keys() - FREE_TABLES for key in keys_of(value[name], f"{path}.{name}")}


@each_language
def test_a_folder_has_a_file_for_each_part(language):
    assert sorted(path.name for path in language.folder.iterdir()) == sorted(f"{part}.toml" for part in PARTS)


@each_language
@pytest.mark.parametrize("part", PARTS)
def test_a_part_has_the_keys_of_the_english_one(language, part):
    assert keys_of(getattr(language, part), part) == keys_of(getattr(get_language(REFERENCE_LANGUAGE), part), part)


@each_language
def test_each_kind_of_section_has_headings_without_borrowing(language):
    assert read_part(SegmentationWords, language.folder / "segmentation.toml").headings.keys() == set(SECTION_KINDS)


@each_language
def test_the_time_grammar_has_each_cue_that_its_rules_name(language):
    rules = files("chartline.values.times").joinpath("common.toml").read_text("utf-8") + language.times.rules
    named = set(re.findall(r"unless=([a-z]+)", rules)) - {"elapsed"}
    assert {f"{name}_{side}" for name in named for side in ("before", "after")} <= language.times.unless.keys()
    assert "DATE" in {match.symbol for match in load_grammar(language).parse("2024-03-12")}


@each_language
def test_names_are_given_to_concepts_that_exist(language):
    assert [key for key in language.vocabulary.names if load_vocabulary().get(key) is None] == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\nsince =", "\nsense =", "xx/times.toml: it lacks cues.since"),
        ("\nday_first", "\ncolour = 1\nday_first", "xx/times.toml: nothing reads colour"),
        ("\nheading = '", "\nheading = '(", "xx/times.toml: heading is not a regular expression"),
        ("day_first = false", "day_first = no", r"xx/times.toml: .* \(at line"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_key(tmp_path, old, new, message):
    path = shutil.copytree(get_language("en").folder, tmp_path / "xx") / "times.toml"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        _ = Language("xx", path.parent).times
