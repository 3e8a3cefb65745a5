"""The version of the code and words that annotate and merge, which is derived from their content."""

from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_FOLDERS = ("inference", "languages", "records", "stages", "values", "vocabulary")


@cache
def rules_version() -> str:
    """Annotations and timelines that were made under another version are out of date."""
    return digest_of_sources(_PACKAGE / name for name in _FOLDERS)


def digest_of_sources(folders: Iterable[Path]) -> str:
    """A hash of the names and text of these folders' code and word lists, wherever the folders are."""
    digest = blake2b(digest_size=6)
    for folder in folders:
        paths = {
            path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.suffix in (".py", ".toml")
        }
        for name in sorted(paths):
            # A checkout may have changed the line ends.
            digest.update(f"{folder.name}/{name}\0".encode() + paths[name].read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
