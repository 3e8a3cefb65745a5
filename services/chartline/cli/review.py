"""The commands of the review queue."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from chartline.app.auditing import Audit
from chartline.app.settings import existing_store
from chartline.cli import options
from chartline.cli.console import tell
from chartline.cli.decisions import Listing

app = typer.Typer(no_args_is_help=True, help="Measure Chartline on your own notes.")


@app.command()
def draw(
    concept: Annotated[str | None, typer.Argument(help="With its kinds; by default, all.", show_default=False)] = None,
    size: Annotated[int, typer.Option(envvar="CHARTLINE_SAMPLE_SIZE", help="How many entries.")] = 50,
    seed: Annotated[int, typer.Option(envvar="CHARTLINE_SAMPLE_SEED", help="Settles which are drawn.")] = 1,
    least_certain: Annotated[
        bool, typer.Option("--least-certain", envvar="CHARTLINE_LEAST_CERTAIN", help="In place of a random draw.")
    ] = False,
    db: options.Db = options.DEFAULT_DB,
    vocabulary: options.VocabularyFiles = None,
) -> None:
    """Draw a sample of the facts that nobody has judged. Prints its number."""
    from chartline.store import draw_sample

    with existing_store(db, vocabulary, False) as store:
        sample = draw_sample(store, concept, size, None if least_certain else seed)
        Audit(store).record("draw sample", [None])
    typer.echo(sample.id)
    tell(f"Drew {min(size, sample.population)} of {sample.population} entries. Judge them on the viewer's Review page.")


@app.command()
def report(
    number: Annotated[int | None, typer.Argument(help="By default, the newest sample.", show_default=False)] = None,
    listing: Annotated[Listing, typer.Option("--format", envvar="CHARTLINE_REVIEW_FORMAT")] = Listing.TABLE,
    db: options.Db = options.DEFAULT_DB,
    vocabulary: options.VocabularyFiles = None,
) -> None:
    """Print a sample's precision, with its interval, and the kinds of error."""
    from chartline.store import progress_of, sample_numbered

    with existing_store(db, vocabulary, False) as store:
        found, _ = progress_of(store, sample_numbered(store, number))
    if listing is Listing.JSON:
        typer.echo(json.dumps(asdict(found), indent=1))
        return
    sample = found.sample
    order = "the least certain" if sample.seed is None else f"random, seed {sample.seed}"
    typer.echo(f"Sample {sample.id}: {sample.concept or 'all entries'}; {order}; from {sample.population} entries")
    typer.echo(f"{found.right} right, {found.wrong} wrong, {found.waiting} to judge, {found.gone} no longer there")
    if found.interval:
        typer.echo(f"Precision {found.precision:.2f} (95% interval {found.interval[0]:.2f} to {found.interval[1]:.2f})")
    elif sample.seed is None:
        typer.echo("No precision: the sample is not random")
    for kind, count in found.errors.items():
        typer.echo(f"{count:>5}  {kind}")
