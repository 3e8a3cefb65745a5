"""The `reprocess` command."""

from typing import Annotated

import typer

from chartline.app.settings import existing_store
from chartline.cli import options
from chartline.cli.console import tell, tracked
from chartline.cli.intake import Intake
from chartline.records.errors import OutageError

_RESUMING = "what is done is kept, and `chartline reprocess` without --force goes on from there"


def reprocess(
    patient: Annotated[str | None, typer.Argument(help="One patient; by default, all.", show_default=False)] = None,
    force: Annotated[
        bool,
        typer.Option("--force", envvar="CHARTLINE_REPROCESS_FORCE", help="Also notes that this bundle has annotated."),
    ] = False,
    db: options.Db = options.DEFAULT_DB,
    model: options.ModelFolder = None,
    vocabulary: options.VocabularyFiles = None,
    date_order: options.DateOrderOption = options.DateOrder.AUTO,
    allow_restricted: options.AllowRestricted = False,
    threads: options.Threads = None,
    triton: options.Triton = None,
) -> None:
    """Bring stored timelines up to date with this bundle and vocabulary. They stay readable, and it resumes."""
    from chartline.app.reprocess import Reprocessing

    with existing_store(db, vocabulary, allow_restricted) as store:
        resources, intake = options.load_resources(model, vocabulary, date_order, threads, triton), Intake()
        work = Reprocessing(store, resources, patient)
        try:
            work.run(intake, tracked, force=force)
        except OutageError as error:
            raise OutageError(f"{error}; {_RESUMING}") from None
        except KeyboardInterrupt:
            tell(f"Stopped after {work.annotated} of {work.outdated} notes: {_RESUMING}.")
            raise
    tell(
        f"Annotated {work.annotated} notes again with {resources.model.hash}, "
        f"and rebuilt {work.rebuilt} timelines from stored annotations."
    )
    raise typer.Exit(bool(intake.faults))
