"""Adds, copies and removes the frames models of a bundle, one for each domain. It needs no torch."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from chartline.inference.bundle import Bundle, checksum, load_bundle, write_manifest
from chartline.records.errors import BundleError
from chartline.stages.frames.model import FRAMES, ModelFiles, frames_model, frames_models


def add_model(bundle: Bundle, contents: Sequence[bytes], about: Mapping[str, Any], graph: str = FRAMES) -> Bundle:
    """Add the model of the domain `about["schema"]`, in place of any that the bundle has for that domain.

    `contents` are in the order of `ModelFiles`. The files are named after `graph`, unless another domain's are.
    Raises BundleError if the bundle's folder cannot be written.
    """
    graph = _graph_for(bundle, about["schema"], graph)
    files, manifest = ModelFiles.of(graph), _manifest_without(bundle, graph)
    try:
        for name, content in zip(files, contents, strict=True):
            (bundle.folder / name).write_bytes(content)
            manifest["files"][name] = checksum(bundle.folder / name)
        return write_manifest(bundle.folder, manifest | {graph: about})
    except OSError as error:
        raise BundleError(f"{bundle.folder} cannot be written: {error.strerror}") from None


def remove_model(bundle: Bundle, domain: str) -> Bundle:
    """Raises BundleError if the bundle has no such domain, or if its folder cannot be written."""
    model = frames_model(bundle, domain)
    try:
        smaller = write_manifest(bundle.folder, _manifest_without(bundle, model.graph))
        for name in model.files:
            (bundle.folder / name).unlink()
    except OSError as error:
        raise BundleError(f"{bundle.folder} cannot be written: {error.strerror}") from None
    return smaller


def bundle_with_part(*folders: Path) -> Bundle | None:
    """The first of these folders that holds a sound bundle with a frames model."""
    for folder in folders:
        with suppress(BundleError):
            if frames_models(bundle := load_bundle(folder)):
                return bundle
    return None


def copy_part(source: Bundle, destination: Bundle, domain: str | None = None) -> Bundle:
    """Copy the model of one domain, or of all. Raises BundleError if the source has none."""
    models = [frames_model(source, domain)] if domain else frames_models(source)
    if not models:
        raise BundleError(f"{source.folder} has no frames model to copy")
    for model in models:
        contents = [(source.folder / name).read_bytes() for name in model.files]
        destination = add_model(destination, contents, source.manifest[model.graph], model.graph)
    return destination


def _graph_for(bundle: Bundle, domain: str, preferred: str) -> str:
    taken = {model.schema.name: model.graph for model in frames_models(bundle)}
    if domain in taken:
        return taken[domain]
    graph = preferred
    if graph in taken.values():
        graph = f"{FRAMES}_{re.sub('[^a-z0-9]+', '_', domain.lower())}"
    if graph in taken.values():
        raise BundleError(f"{bundle.folder} has a domain whose name is too like {domain!r}: rename the schema")
    return graph


def _manifest_without(bundle: Bundle, graph: str) -> dict[str, Any]:
    files = {name: digest for name, digest in bundle.manifest["files"].items() if name not in ModelFiles.of(graph)}
    return {key: value for key, value in bundle.manifest.items() if key != graph} | {"files": files}
