"""A training recipe, read from TOML."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from chartline.records.errors import InputError
from chartline.training.corpora.example import ALL_LAYERS

BUILT_IN = Path(__file__).with_name("recipes")
# The corpora that a phase may mix: the user's notes, the project's own, and public ones.
CorpusName = Literal[
    "yours",
    "notes",
    "snippets",
    "layouts",
    "mtsamples",
    "parhaf",
    "aci-bench",
    "primock57",
    "ccda-samples",
    "maccrobat",
    "e3c",
]
CoreferenceVariant = Literal["attention", "same-type", "cluster-summary", "doc-time-rel"]
Share = Annotated[float, Field(ge=0, le=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Augmentation(_Strict):
    """Probabilities, drawn anew each time that a note is seen."""

    swap_terms: Share = 0.0
    rewrite_dates: Share = 0.0
    other_lists: Share = 0.0
    wrapped_lines: Share = 0.0
    scanning_noise: Share = 0.0
    capitals: Share = 0.0
    no_accents: Share = 0.0
    no_sections: Share = 0.0
    unknown_event_words: Share = 0.0


class Phase(_Strict):
    # Its length: in word pieces, which are what costs time, or in passes over its mix.
    pieces: PositiveInt | None = None
    passes: PositiveFloat | None = None
    # The encoder's learning rate at the start and at the end. The heads learn ten times as fast.
    rate: tuple[NonNegativeFloat, NonNegativeFloat]
    # How often a note of each corpus is seen in one pass.
    mix: dict[CorpusName, NonNegativeFloat]
    # How many times more often a note is seen if it has every layer.
    all_layers: PositiveFloat = 1.0
    augmentation: Augmentation = Augmentation()
    freeze: Literal["nothing", "embeddings", "encoder"] = "nothing"
    # Coreference is learnt only from the mentions that have an antecedent.
    anaphoric_only: bool = False

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if (self.pieces is None) == (self.passes is None):
            raise ValueError("give either pieces or passes")
        return self


class Checks(_Strict):
    """The development notes are scored this many times, evenly spaced, and the best weights are kept."""

    count: PositiveInt
    # Training stops after so many checks in a row without a gain.
    patience: PositiveInt | None = None


class Search(_Strict):
    """Each trial draws a value from each range, and sets it in every phase."""

    trials: PositiveInt
    rate: tuple[PositiveFloat, PositiveFloat] | None = None
    pieces_per_step: tuple[PositiveInt, PositiveInt] | None = None
    swap_terms: tuple[Share, Share] | None = None
    unknown_event_words: tuple[Share, Share] | None = None

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return self.model_dump(exclude={"trials"}, exclude_none=True)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.ranges or any(low > high for low, high in self.ranges.values()):
            raise ValueError("give at least one range, and each as [lowest, highest]")
        return self


class Student(_Strict):
    """The encoder that `--distil` makes, and how it learns from its teacher before the phases."""

    # How many of the teacher's layers are kept, or which, counted from 0.
    layers: PositiveInt | Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)] = 4
    # How many units each feed-forward layer keeps; by default, all.
    feed_forward: PositiveInt | None = None
    pieces: PositiveInt = 2_000_000
    rate: PositiveFloat = 2.5e-4


class Recipe(_Strict):
    # These four are not used when training starts from a bundle.
    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    layers: PositiveInt | None = None
    most_pieces: PositiveInt = 45_000
    window: int = Field(default=192, ge=64, le=512)

    # How many of each language's words get a piece of their own.
    whole_words: int = Field(default=0, ge=0)
    tasks: tuple[str, ...] = tuple(sorted(ALL_LAYERS))
    coreference: tuple[CoreferenceVariant, ...] | None = None
    pieces_per_step: PositiveInt = 600
    seed: int = Field(default=1, ge=0, lt=2**31)
    # The share of the user's patients, or of E3C's training documents, that is held out for development.
    development: float = Field(default=0.2, ge=0, lt=1)
    student: Student = Student()
    checks: Checks | None = None
    search: Search | None = None
    # The licence of the weights, which the manifest carries.
    licence: str = "unspecified"
    phases: tuple[Phase, ...] = ()

    @property
    def corpora(self) -> set[str]:
        return {name for phase in self.phases for name, weight in phase.mix.items() if weight}

    @field_validator("tasks")
    @classmethod
    def _known_tasks(cls, tasks: tuple[str, ...]) -> tuple[str, ...]:
        if not tasks or not ALL_LAYERS.issuperset(tasks):
            raise ValueError(f"choose among {', '.join(sorted(ALL_LAYERS))}")
        return tasks


Settings = TypeVar("Settings", bound=BaseModel)


def read_recipe(path: Path) -> Recipe:
    """A bare name that is no file means a built-in recipe."""
    built_in = BUILT_IN / f"{path.name}.toml"
    return read_settings(
        built_in if len(path.parts) == 1 and built_in.exists() and not path.is_file() else path, Recipe
    )


def read_settings(path: Path, kind: type[Settings]) -> Settings:
    try:
        return kind.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{path}: {'.'.join(map(str, fault['loc']))}: {cause}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
