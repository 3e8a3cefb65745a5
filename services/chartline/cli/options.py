"""Options that several commands share, and what they are turned into. Each has a CHARTLINE_* variable."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from chartline.inference.backend import Backend
    from chartline.inference.bundle import Bundle
    from chartline.stages.resources import Resources

DEFAULT_DB = "sqlite:///chartline.db"


class DateOrder(StrEnum):
    AUTO = "auto"
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"

    @property
    def day_first(self) -> bool | None:
        return None if self is DateOrder.AUTO else self is DateOrder.DAY_FIRST


Paths = Annotated[
    list[Path], typer.Argument(help="Files or folders of notes; - is standard input.", show_default=False)
]
Db = Annotated[str, typer.Option("--db", envvar="CHARTLINE_DB", metavar="URL", help="The database's SQLAlchemy URL.")]
ModelFolder = Annotated[
    Path | None, typer.Option("--model", envvar="CHARTLINE_MODEL", metavar="DIR", help="Another model bundle.")
]
Triton = Annotated[
    str | None,
    typer.Option("--triton", envvar="CHARTLINE_TRITON", metavar="URL", help="Run the model on this Triton server."),
]
Brokers = Annotated[
    str | None,
    typer.Option("--brokers", envvar="CHARTLINE_BROKERS", metavar="HOST:PORT,...", help="The Kafka brokers."),
]
TopicPrefix = Annotated[
    str | None,
    typer.Option(
        "--topic-prefix",
        envvar="CHARTLINE_TOPIC_PREFIX",
        help="Begins topics' and groups' names.",
        show_default="chartline",
    ),
]
Threads = Annotated[
    int | None,
    typer.Option("--threads", envvar="CHARTLINE_THREADS", min=1, help="Threads for the model; by default, every core."),
]
VocabularyFiles = Annotated[
    list[Path] | None,
    typer.Option("--vocabulary", envvar="CHARTLINE_VOCABULARY", metavar="FILE", help="Your own synonyms and codes."),
]
DateOrderOption = Annotated[
    DateOrder,
    typer.Option("--date-order", envvar="CHARTLINE_DATE_ORDER", help="How to read a date such as 03/04/2024."),
]
AllowRestricted = Annotated[
    bool,
    typer.Option(
        "--allow-restricted", envvar="CHARTLINE_ALLOW_RESTRICTED", help="Let restricted notes into timelines."
    ),
]


def load_resources(
    model: Path | None = None,
    vocabulary: list[Path] | None = None,
    date_order: DateOrder = DateOrder.AUTO,
    threads: int | None = None,
    triton: str | None = None,
) -> "Resources":
    from chartline.inference.bundle import load_bundle
    from chartline.inference.local import LocalBackend
    from chartline.inference.model import Model
    from chartline.stages.resources import Resources
    from chartline.vocabulary import load_vocabulary

    bundle = load_bundle(model)
    backend = _triton_backend(bundle, triton) if triton else LocalBackend(bundle, threads)
    return Resources(Model(bundle, backend), load_vocabulary(tuple(vocabulary or ())), date_order.day_first)


def _triton_backend(bundle: "Bundle", url: str) -> "Backend":
    from chartline.inference.triton import TritonBackend

    return TritonBackend(bundle, url)
