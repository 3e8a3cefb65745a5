"""The `convert` command."""

from pathlib import Path
from typing import Annotated

import typer

from chartline.cli.console import tell

WRITTEN_FORMATS = "brat, anafora, i2b2-2011, i2b2-2012, conll-2003, conll-2012"
READ_FORMATS = f"{WRITTEN_FORMATS}, e3c"

LabelMapFile = Annotated[
    Path | None, typer.Option("--labels", envvar="CHARTLINE_LABELS", metavar="FILE", help="What your labels mean.")
]


def convert(
    source: Annotated[Path, typer.Argument(help="A file or folder of labelled documents.", show_default=False)],
    destination: Annotated[Path, typer.Argument(help="The folder to write in.", show_default=False)],
    reading: Annotated[str, typer.Option("--from", envvar="CHARTLINE_FROM", metavar="FORMAT", help=READ_FORMATS)],
    writing: Annotated[str, typer.Option("--to", envvar="CHARTLINE_TO", metavar="FORMAT", help=WRITTEN_FORMATS)],
    labels: LabelMapFile = None,
) -> None:
    """Convert a labelled corpus to another format, and say what that format could not hold."""
    from chartline.training.corpora.exchange.conversion import convert_corpus
    from chartline.training.corpora.exchange.formats import format_named
    from chartline.training.corpora.exchange.label_map import read_label_map

    done = convert_corpus(source, destination, format_named(reading), format_named(writing), read_label_map(labels))
    for fault in done.faults:
        tell(f"error: {fault}")
    for kind, count in done.lost.most_common():
        tell(f"not kept: {kind}: {count}")
    whole = "" if done.lost or done.faults else " Nothing was lost."
    tell(f"Wrote {done.written} document{'' if done.written == 1 else 's'} to {destination}.{whole}")
    raise typer.Exit(bool(done.faults))
