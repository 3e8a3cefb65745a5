"""The text of a resource: its attachments, which may be Binary resources elsewhere in the input."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from urllib.parse import unquote_to_bytes

from chartline.formats.documents import Extracted, extract
from chartline.formats.documents.encoded import from_base64
from chartline.formats.fhir.paths import RELATIVE, Resource, Scope, objects_at, text_at
from chartline.formats.fields import adds_to
from chartline.formats.items import Item, PassedOver
from chartline.records.errors import InputError

_BEST_TYPES = ("text/plain", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf")


class Binaries:
    """The Binary resources of the input, in an unnamed temporary file, and the notes that wait for one."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("", check_same_thread=False)
        self._file.execute("CREATE TABLE binaries (id TEXT PRIMARY KEY, place TEXT, resource TEXT, is_used BOOLEAN)")
        self._waiting: list[Callable[[], Iterator[Item]]] = []

    def add(self, binary: Resource, place: str) -> None:
        row = (ascii(text_at(binary, "id")), json.dumps(place), json.dumps(binary, default=str))
        self._file.execute("REPLACE INTO binaries VALUES (?, ?, ?, FALSE)", row)

    def find(self, url: str) -> Resource:
        key = (ascii(_binary_id(url)),)
        self._file.execute("UPDATE binaries SET is_used = TRUE WHERE id = ?", key)
        found = self._file.execute("SELECT resource FROM binaries WHERE id = ?", key).fetchone()
        return json.loads(found[0]) if found else {}

    def wait(self, read: Callable[[], Iterator[Item]]) -> None:
        self._waiting.append(read)

    def finish(self) -> Iterator[Item]:
        with closing(self._file):
            for read in self._waiting:
                yield from read()
            for (place,) in self._file.execute("SELECT place FROM binaries WHERE NOT is_used"):
                yield PassedOver(json.loads(place), "no note of this input refers to the FHIR Binary")


def _binary_id(url: str) -> str | None:
    relative = RELATIVE.search(url)
    return relative[2] if relative and relative[1] == "Binary" else None


def lacks_binary(resource: Resource, scope: Scope) -> bool:
    """Whether it refers to a Binary that has not been read so far."""
    urls = [text_at(attachment, "url") for attachment in _attachments(resource) if not attachment.get("data")]
    return any(_binary_id(url) and not _referred(resource, url, scope) for url in urls)


def _attachments(resource: Resource) -> list[Resource]:
    return objects_at(resource, "content.attachment") + objects_at(resource, "presentedForm")


def _referred(resource: Resource, url: str, scope: Scope) -> Resource:
    found = scope.resolve(resource, url)
    stored = f"Binary/{text_at(found, 'id')}" if text_at(found, "resourceType") == "Binary" else url
    kept = scope.options.pending.of(Binaries).find(stored) if scope.options.pending else {}
    return found or kept


def body_of(resource: Resource, scope: Scope) -> Extracted | None:
    """Attachments of one type are parts of the note; those of other types are renditions, of which one is enough."""
    renditions: dict[str, list[Resource]] = {}
    for attachment in _attachments(resource):
        if "data" in attachment or "url" in attachment:
            renditions.setdefault(text_at(attachment, "contentType").split(";")[0].strip().lower(), []).append(
                attachment
            )
    body, causes = None, []
    for media_type in sorted(renditions, key=lambda name: (*_BEST_TYPES, name).index(name)):
        parts, failed = [], []
        for attachment in renditions[media_type]:
            try:
                parts.append(_attachment(resource, attachment, scope))
            except InputError as error:
                failed.append(str(error))
        causes += failed
        if parts:
            remarks = (*(r for part in parts for r in part.remarks), *(f"one attachment: {cause}" for cause in failed))
            body = Extracted("\n\n".join(dict.fromkeys(part.text for part in parts)), parts[0].fields, remarks)
            if body.text.strip():
                break
    if body is None and text_at(resource, "text.status") == "additional":
        body = extract(text_at(resource, "text.div").encode("utf-8", "replace"), "text/html")
    if (conclusion := text_at(resource, "conclusion")) and body is None:
        return Extracted(conclusion, remarks=tuple(f"only the conclusion was read: {cause}" for cause in causes))
    if body is None and causes:
        raise InputError(causes[0])
    if body is not None and adds_to(body.text, conclusion):
        return replace(body, text=f"{body.text}\n\n{conclusion}")
    return body


def _attachment(resource: Resource, attachment: Resource, scope: Scope) -> Extracted:
    url, media_type = text_at(attachment, "url"), text_at(attachment, "contentType")
    if url.startswith("data:") and not attachment.get("data"):
        header, _, data = url.removeprefix("data:").partition(",")
        return extract(from_base64(data) if header.endswith("base64") else unquote_to_bytes(data), media_type or header)
    holder = _referred(resource, url, scope) if url and not attachment.get("data") else attachment
    if not isinstance(holder.get("data"), str):
        raise InputError(
            "the attachment is given only by a URL, which is never fetched: put its data in it, or read its Binary too"
            if url
            else "the attachment's data is not Base64"
        )
    return extract(from_base64(holder["data"]), media_type or text_at(holder, "contentType"))
