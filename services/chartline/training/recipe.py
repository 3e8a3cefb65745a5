"""A training recipe, read from TOML."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveInt, ValidationError

from chartline.records.errors import InputError


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Augmentation(_Strict):
    """Probabilities, drawn anew each time that a note is seen."""

    swap_terms: float = Field(0.0, ge=0, le=1)
    rewrite_dates: float = Field(0.0, ge=0, le=1)
    capitals: float = Field(0.0, ge=0, le=1)
    no_accents: float = Field(0.0, ge=0, le=1)
    no_sections: float = Field(0.0, ge=0, le=1)
    unknown_event_words: float = Field(0.0, ge=0, le=1)


class Phase(_Strict):
    # Length is counted in word pieces, since they are what costs time.
    pieces: PositiveInt
    # The encoder's learning rate at the start and at the end. The heads learn ten times as fast.
    rate: tuple[NonNegativeFloat, NonNegativeFloat]
    # How often a note of each corpus is seen in one pass.
    mix: dict[str, NonNegativeFloat]
    augmentation: Augmentation = Augmentation()
    freeze_embeddings: bool = False


class Recipe(_Strict):
    encoder: str
    layers: PositiveInt | None = None
    most_pieces: PositiveInt = 45_000
    window: int = Field(192, ge=64, le=512)
    pieces_per_step: PositiveInt = 600
    seed: int = 1
    # The licence of the weights, which the manifest carries.
    licence: str = "unspecified"
    phases: tuple[Phase, ...] = ()


Settings = TypeVar("Settings", bound=BaseModel)


def read_recipe(path: Path) -> Recipe:
    return read_settings(path, Recipe)


def read_settings(path: Path, kind: type[Settings]) -> Settings:
    try:
        return kind.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
