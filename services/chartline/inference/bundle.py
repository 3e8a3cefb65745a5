"""A model bundle: a folder of ONNX graphs, a tokenizer and a manifest."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chartline.records.errors import BundleError

FORMAT_VERSION = 2
DEFAULT_BUNDLE = Path(__file__).resolve().parents[1] / "model"
MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.json"
TRANSITIONS = "transitions.json"
ENCODER = "encoder"
HEADS = ("dct", "containment", "coreference")

_REQUIRED_KEYS = ("format_version", "files", "labels", "encoder", "decoding")


@dataclass(frozen=True, slots=True)
class Bundle:
    folder: Path
    manifest: Mapping[str, Any]

    @property
    def hash(self) -> str:
        """Names all that decides the annotations: the files and the decoding settings, but not the scores."""
        decisive = {key: self.manifest[key] for key in _REQUIRED_KEYS}
        return hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()[:12]

    @property
    def graphs(self) -> list[str]:
        return [name.removesuffix(".onnx") for name in self.manifest["files"] if name.endswith(".onnx")]

    def graph_path(self, graph: str) -> Path:
        return self.folder / f"{graph}.onnx"


def load_bundle(folder: Path | None = None) -> Bundle:
    """Read a bundle's manifest and check every file against its checksum. Raises BundleError."""
    folder = folder or DEFAULT_BUNDLE
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise BundleError(f"{folder} is not a model bundle: {MANIFEST}: {error.strerror}") from None
    except ValueError:
        raise BundleError(f"{folder / MANIFEST} is damaged: it is not JSON") from None
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BundleError(f"{folder} has bundle format {version}, which is newer than this Chartline: upgrade it")
    if not isinstance(version, int) or not all(isinstance(manifest.get(key), dict) for key in _REQUIRED_KEYS[1:]):
        raise BundleError(f"{folder / MANIFEST} is damaged: it needs the keys {', '.join(_REQUIRED_KEYS)}")
    for name in dict.fromkeys([TOKENIZER, TRANSITIONS, *(f"{g}.onnx" for g in (ENCODER, *HEADS)), *manifest["files"]]):
        try:
            intact = checksum(folder / name) == manifest["files"].get(name)
        except OSError as error:
            raise BundleError(f"the model bundle is incomplete: {folder / name}: {error.strerror}") from None
        if not intact:
            raise BundleError(f"{folder / name} is damaged: it does not match the checksum in {MANIFEST}")
    return Bundle(folder, manifest)


def write_manifest(folder: Path, manifest: Mapping[str, Any]) -> Bundle:
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    return load_bundle(folder)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
