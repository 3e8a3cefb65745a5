"""One run of `chartline train`: from corpora and a recipe to a tuned bundle."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chartline.inference.bundle import Bundle, write_manifest
from chartline.inference.local import LocalBackend
from chartline.inference.model import Model
from chartline.stages.resources import Resources
from chartline.training.corpora.example import Example
from chartline.training.corpora.splits import Corpora
from chartline.training.evaluation.tuning import tuned_decoding
from chartline.training.export import export_bundle, restore
from chartline.training.loop import Report, fit
from chartline.training.pretrained import Trainable, from_checkpoint, from_pretrained
from chartline.training.recipe import Recipe
from chartline.vocabulary import load_vocabulary


def train_bundle(
    recipe: Recipe,
    corpora: Corpora,
    output: Path,
    report: Report,
    *,
    start: Bundle | None = None,
    checkpoint: Path | None = None,
) -> Bundle:
    """Train on the training part, export, and tune the decoding on the development part. Takes minutes to hours."""
    vocabulary, examples = load_vocabulary(), corpora.examples("train")
    model = _starting_model(recipe, corpora, examples, start, checkpoint)
    fit(model, recipe, examples, vocabulary, report, checkpoint)
    used = [example for example in examples if any(phase.mix.get(example.corpus) for phase in recipe.phases)]
    about = {
        "licence": recipe.licence,
        "training": {
            "from_bundle": start.hash if start else None,
            "recipe": recipe.model_dump(mode="json"),
            "data": _described(used),
        },
    }
    bundle = export_bundle(model, output, about, start)
    development = [example for example in corpora.examples("dev") if "dct" in example.layers]
    if not development:
        return bundle
    decoding = tuned_decoding(development, Resources(Model(bundle, LocalBackend(bundle)), vocabulary))
    return write_manifest(output, {**bundle.manifest, "decoding": decoding})


def _starting_model(
    recipe: Recipe, corpora: Corpora, examples: Sequence[Example], start: Bundle | None, checkpoint: Path | None
) -> Trainable:
    if checkpoint and checkpoint.exists():
        return from_checkpoint(checkpoint)
    if start:
        return restore(start)
    unlabelled = (text for note_id, text in corpora.mtsamples.items() if corpora.part_of(note_id) == "train")
    return from_pretrained(recipe, [*(example.document.note.text for example in examples), *unlabelled])


def _described(examples: Sequence[Example]) -> dict[str, Any]:
    notes, words = Counter[str](), Counter[str]()
    for example in examples:
        notes[example.corpus] += 1
        words[example.corpus] += len(example.document.note.text.split())
    return {corpus: {"notes": notes[corpus], "words": words[corpus]} for corpus in sorted(notes)}
