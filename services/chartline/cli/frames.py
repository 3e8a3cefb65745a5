"""`chartline frames`: the models of a bundle that find frames, one for each domain."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from chartline.cli import options
from chartline.cli.console import progress_bar, tell
from chartline.records.errors import ChartlineError, InputError

app = typer.Typer(no_args_is_help=True, help="Train, copy, remove and score the frames models of a bundle.")

_CORPUS = Path("corpus/frames")

Destination = Annotated[Path, typer.Argument(metavar="BUNDLE", help="The bundle that gets the frames model.")]
Corpus = Annotated[Path, typer.Option(envvar="CHARTLINE_FRAMES_CORPUS", help="A folder of labelled reports.")]


@app.command()
def train(
    bundle: Destination,
    corpus: Corpus = _CORPUS,
    schema: Annotated[
        Path | None, typer.Option(envvar="CHARTLINE_FRAMES_SCHEMA", help="A frame schema; by default, breast imaging.")
    ] = None,
    recipe: Annotated[Path | None, typer.Option(envvar="CHARTLINE_FRAMES_RECIPE", help="Settings, in TOML.")] = None,
    threads: options.Threads = None,
) -> None:
    """Train a frames model, and add it to a bundle in place of any that it has for the same domain."""
    if not all(map(find_spec, ("torch", "transformers", "onnx"))):
        raise ChartlineError("training needs the extra 'train': install it with pip install '.[train]'")
    import torch

    from chartline.inference.bundle import load_bundle
    from chartline.inference.local import usable_cores
    from chartline.stages.frames.domains.breast import BREAST_SCHEMA
    from chartline.training.frames.export import train_part
    from chartline.training.frames.recipe import FramesRecipe
    from chartline.training.recipe import read_settings

    destination, plan = load_bundle(bundle), read_settings(recipe, FramesRecipe) if recipe else FramesRecipe()
    torch.set_num_threads(threads or usable_cores())
    with progress_bar() as bar:
        task = bar.add_task("Steps", total=plan.steps)
        trained = train_part(
            plan, schema or BREAST_SCHEMA, corpus, destination, lambda step, _: bar.update(task, completed=step)
        )
    tell(f"Added a frames model to {bundle}, which is now the bundle {trained.hash}.")


@app.command()
def copy(
    source: Annotated[Path, typer.Argument(metavar="FROM", help="A bundle that has a frames model.")],
    bundle: Destination,
    domain: Annotated[
        str | None, typer.Option(envvar="CHARTLINE_FRAMES_DOMAIN", help="The domain to copy; by default, all.")
    ] = None,
) -> None:
    """Copy the frames models of one bundle into another."""
    from chartline.inference.bundle import load_bundle
    from chartline.training.frames.bundling import copy_part

    copied = copy_part(load_bundle(source), load_bundle(bundle), domain)
    tell(f"Added a frames model to {bundle}, which is now the bundle {copied.hash}.")


@app.command()
def remove(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE", help="The bundle that loses the frames model.")],
    domain: Annotated[str, typer.Argument(metavar="DOMAIN", help="The name of its schema, such as breast.")],
) -> None:
    """Delete the frames model of one domain from a bundle."""
    from chartline.inference.bundle import load_bundle
    from chartline.training.frames.bundling import remove_model

    smaller = remove_model(load_bundle(bundle), domain)
    tell(f"Removed the domain {domain} from {bundle}, which is now the bundle {smaller.hash}.")


@app.command()
def evaluate(
    corpus: Corpus = _CORPUS,
    split: Annotated[str, typer.Option(envvar="CHARTLINE_SPLIT", help="train, dev or test.")] = "test",
    domain: Annotated[
        str | None, typer.Option(envvar="CHARTLINE_FRAMES_DOMAIN", help="The domain; by default, the one added last.")
    ] = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    triton: options.Triton = None,
) -> None:
    """Print the F1 scores of a bundle's frames, and of a nearest-trigger baseline, as JSON."""
    from chartline.stages.frames.model import frames_model
    from chartline.training.frames import evaluation
    from chartline.training.frames.corpus import read_corpus

    loaded = options.load_resources(model, threads=threads, triton=triton).model
    frames = frames_model(loaded.bundle, domain)
    if not (reports := read_corpus(corpus, frames.schema).get(split)):
        raise InputError(f"{corpus} has no {split} reports: list their patients in its splits.toml")
    scores = evaluation.evaluate(frames, loaded.backend, reports)
    rounded = {name: {metric: round(f1, 3) for metric, f1 in own.items()} for name, own in scores.items()}
    typer.echo(json.dumps({"domain": frames.schema.name, "reports": len(reports), **rounded}, indent=1))
