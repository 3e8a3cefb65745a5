"""Options that several commands share. Each has a CHARTLINE_* variable."""

from pathlib import Path
from typing import Annotated

import typer

from chartline.app.settings import DEFAULT_DB as DEFAULT_DB
from chartline.app.settings import DateOrder as DateOrder
from chartline.app.settings import Device as Device
from chartline.app.settings import load_resources as load_resources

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
DeviceOption = Annotated[Device, typer.Option("--device", envvar="CHARTLINE_DEVICE", help="Where the encoder runs.")]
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
        "--allow-restricted", envvar="CHARTLINE_ALLOW_RESTRICTED", help="Show restricted notes, and what they say."
    ),
]
