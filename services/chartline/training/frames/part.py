"""Adds the frames part to a bundle. It needs no torch."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from chartline.inference.bundle import Bundle, checksum, load_bundle, write_manifest
from chartline.records.errors import BundleError
from chartline.stages.frames.model import FILES, FRAMES


def add_part(bundle: Bundle, files: Mapping[str, bytes], about: Mapping[str, Any]) -> Bundle:
    """Replaces any part that the bundle had. Raises BundleError if its folder cannot be written."""
    try:
        for name, content in files.items():
            (bundle.folder / name).write_bytes(content)
        listed = bundle.manifest["files"] | {name: checksum(bundle.folder / name) for name in files}
        return write_manifest(bundle.folder, {**bundle.manifest, "files": listed, FRAMES: about})
    except OSError as error:
        raise BundleError(f"{bundle.folder} cannot be written: {error.strerror}") from None


def bundle_with_part(*folders: Path) -> Bundle | None:
    """The first of these folders that holds a sound bundle with a frames part."""
    for folder in folders:
        with suppress(BundleError):
            if FRAMES in (bundle := load_bundle(folder)).manifest:
                return bundle
    return None


def copy_part(source: Bundle, destination: Bundle) -> Bundle:
    """Raises BundleError if the source has no frames part."""
    if FRAMES not in source.manifest:
        raise BundleError(f"{source.folder} has no frames model to copy")
    return add_part(destination, {name: (source.folder / name).read_bytes() for name in FILES}, source.manifest[FRAMES])
