"""How to train a frames model. Every setting has a default, which a TOML file may change."""

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt


class FramesRecipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    layers: PositiveInt = 1
    most_pieces: PositiveInt = 8_000
    window: int = Field(default=64, ge=64, le=512)
    width: int = Field(default=256, ge=2, multiple_of=2)
    recurrent_layers: PositiveInt = 2
    dropout: float = Field(default=0.2, ge=0, lt=1)
    steps: PositiveInt = 3_500
    # A step has three rows of about this many words: whole reports, excerpts and generated text.
    row_words: PositiveInt = 150
    # The peak learning rate of all but the pretrained encoder.
    rate: PositiveFloat = 3e-3
    # At 0 the encoder stays as it was pretrained, which nearly halves the cost of a step.
    encoder_rate: float = Field(default=0.0, ge=0)
    seed: int = 1
    # A link between two attributes of one trigger needs this score, where a link to the trigger needs 0.
    attribute_floor: float = Field(default=-3.0, le=0)
    # What the ablations turn off.
    scopes: bool = True
    word_supervision: bool = True
    constraints: bool = True
