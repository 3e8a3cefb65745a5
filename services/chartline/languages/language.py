"""The `Language` record, and the list of languages, which is the list of folders."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from chartline.languages.parts.columns import ColumnWords
from chartline.languages.parts.cues import Cues
from chartline.languages.parts.field_dates import FieldDateWords
from chartline.languages.parts.frames import FrameWords
from chartline.languages.parts.identity import Identity
from chartline.languages.parts.phrases import Phrases
from chartline.languages.parts.quantities import QuantityWords
from chartline.languages.parts.results import ResultWords
from chartline.languages.parts.segmentation import SegmentationWords
from chartline.languages.parts.timeline import BodySite, TimelineWords
from chartline.languages.parts.times import TimeWords
from chartline.languages.parts.training import TrainingWords
from chartline.languages.parts.tumours import TumourWords
from chartline.languages.parts.vocabulary import VocabularyWords
from chartline.languages.word_files import Words, joined, read_part
from chartline.records.document import Document

# Concept keys are written in this language, and it comes first wherever languages tie.
REFERENCE_LANGUAGE = "en"


@dataclass(frozen=True)
class Language:
    """One language's words. Each part is read from the file of its name when it is first used."""

    code: str
    folder: Path

    @cached_property
    def identity(self) -> Identity:
        return read_part(Identity, self.folder / "identity.toml")

    @cached_property
    def segmentation(self) -> SegmentationWords:
        """With the words of the languages that it borrows from."""
        folders = [self.folder, *(get_language(code).folder for code in sorted(self.identity.borrows_from))]
        return joined([read_part(SegmentationWords, folder / "segmentation.toml") for folder in folders])

    @cached_property
    def cues(self) -> Cues:
        return read_part(Cues, self.folder / "cues.toml")

    @cached_property
    def phrases(self) -> Phrases:
        """With the phrases of the languages that it borrows from."""
        folders = [self.folder, *(get_language(code).folder for code in sorted(self.identity.borrows_from))]
        return joined([read_part(Phrases, folder / "phrases.toml") for folder in folders])

    @cached_property
    def times(self) -> TimeWords:
        return read_part(TimeWords, self.folder / "times.toml")

    @cached_property
    def vocabulary(self) -> VocabularyWords:
        return read_part(VocabularyWords, self.folder / "vocabulary.toml")

    @cached_property
    def timeline(self) -> TimelineWords:
        return read_part(TimelineWords, self.folder / "timeline.toml")

    @cached_property
    def body_sites(self) -> dict[str, BodySite]:
        return read_part(dict[str, BodySite], self.folder / "body_sites.toml")

    @cached_property
    def frames(self) -> FrameWords:
        return read_part(FrameWords, self.folder / "frames.toml")

    @cached_property
    def columns(self) -> ColumnWords:
        return read_part(ColumnWords, self.folder / "columns.toml")

    @cached_property
    def field_dates(self) -> FieldDateWords:
        return read_part(FieldDateWords, self.folder / "field_dates.toml")

    @cached_property
    def results(self) -> ResultWords:
        return read_part(ResultWords, self.folder / "results.toml")

    @cached_property
    def quantities(self) -> QuantityWords:
        return read_part(QuantityWords, self.folder / "quantities.toml")

    @cached_property
    def tumours(self) -> TumourWords:
        return read_part(TumourWords, self.folder / "tumours.toml")

    @cached_property
    def training(self) -> TrainingWords:
        return read_part(TrainingWords, self.folder / "training.toml")


_FOLDERS = {file.parent for file in Path(__file__).parent.glob("*/*.toml")}
_BY_CODE = {folder.name: Language(folder.name, folder) for folder in _FOLDERS}

LANGUAGES = tuple(sorted(_BY_CODE, key=lambda code: (code != REFERENCE_LANGUAGE, code)))


def all_languages() -> list[Language]:
    return [_BY_CODE[code] for code in LANGUAGES]


@cache
def unread_languages() -> dict[str, frozenset[str]]:
    """The commonest words of the languages that Chartline recognises but does not read, by code."""
    words = read_part(dict[str, Words], Path(__file__).with_name("unread.toml"))
    return {code: common for code, common in words.items() if code not in _BY_CODE}


def get_language(code: str) -> Language:
    """The language with this code. Raises ValueError if it has no folder."""
    if code not in _BY_CODE:
        raise ValueError(f"there is no language {code!r}, only {', '.join(LANGUAGES)}")
    return _BY_CODE[code]


def language_of(document: Document) -> Language:
    """The language in which a note is read. Raises ValueError before segmentation, or for a note that it skipped."""
    if document.language is None:
        raise ValueError("the document has no language: run the segmentation stage first")
    return get_language(document.language)
