"""Reads a resource, and each entry of a Bundle."""

import re
from collections.abc import Iterator
from dataclasses import replace

from chartline.files import limits
from chartline.formats.fhir.attachments import Binaries, lacks_binary
from chartline.formats.fhir.notes import DATES, is_withdrawn, read_note
from chartline.formats.fhir.paths import Resource, Scope, objects_at, text_at, values_at
from chartline.formats.fhir.patients import read_links
from chartline.formats.items import Fault, Item, PassedOver, Pending, ReadOptions, guarded, read_together
from chartline.records.errors import InputError

_READ = (*DATES, "Bundle", "Binary", "Patient")


def read_resource(resource: Resource, place: str, options: ReadOptions) -> Iterator[Item]:
    """Raises InputError if the resource itself is at fault; an entry of a Bundle gives a Fault."""
    return read_together(lambda shared, pending: _read(resource, place, Scope(shared, {}, 0), pending), options)


class _Pages:
    """The pages of search results that were read, so that one whose next page never comes is reported."""

    def __init__(self) -> None:
        self._own: set[str] = set()
        self._next: dict[str, str] = {}

    def add(self, bundle: Resource, place: str) -> None:
        for link in objects_at(bundle, "link"):
            if text_at(link, "relation") == "self":
                self._own.add(text_at(link, "url"))
            elif text_at(link, "relation") == "next":
                self._next[text_at(link, "url")] = place

    def finish(self) -> Iterator[Item]:
        reason = (
            "the FHIR Bundle is only one page: read the page that its link `next` names too, as it is never fetched"
        )
        return (PassedOver(place, reason) for url, place in self._next.items() if url not in self._own)


def _read(resource: Resource, place: str, scope: Scope, pending: Pending) -> Iterator[Item]:
    kind = text_at(resource, "resourceType")
    if kind == "Bundle":
        yield from _bundle(resource, place, scope, pending)
    elif kind == "Binary":
        pending.of(Binaries).add(resource, place)
    elif kind == "Patient":
        yield from read_links(resource, place, scope)
    elif kind in DATES and not is_withdrawn(resource) and lacks_binary(resource, scope):
        # The rest of its Bundle need not stay in memory.
        urls = values_at(resource, "subject.reference") + values_at(resource, "relatesTo.target.reference")
        urls += values_at(resource, "content.attachment.url") + values_at(resource, "presentedForm.url")
        scope = replace(scope, known={url: scope.resolve(resource, url) for url in urls if isinstance(url, str)})
        pending.of(Binaries).wait(lambda: guarded(read_note(resource, place, scope), place))
    elif kind in DATES:
        yield from read_note(resource, place, scope)
    elif re.fullmatch("[A-Z][a-z][A-Za-z]{1,40}", kind) and kind.lower() not in map(str.lower, _READ):
        yield PassedOver(place, f"a FHIR {kind} is not a note")
    else:
        raise InputError("'resourceType' names no FHIR resource")


def _bundle(bundle: Resource, place: str, scope: Scope, pending: Pending) -> Iterator[Item]:
    if scope.depth >= limits.CONTAINER_DEPTH:
        raise InputError(f"Bundles are nested beyond the limit of {limits.CONTAINER_DEPTH}")
    pending.of(_Pages).add(bundle, place)
    entries = [(entry, next(iter(objects_at(entry, "resource")), {})) for entry in objects_at(bundle, "entry")]
    known = {f"{text_at(r, 'resourceType')}/{text_at(r, 'id')}": r for _, r in entries}
    known |= {url: resource for entry, resource in entries if (url := text_at(entry, "fullUrl"))}
    if not any(resource for _, resource in entries):
        yield PassedOver(place, "the FHIR Bundle holds no resource")
    numbered = [(f"{place}, entry {number}", *pair) for number, pair in enumerate(entries, 1)]
    # Binaries first, so that a note which uses one marks it as used.
    for here, entry, resource in sorted(numbered, key=lambda each: text_at(each[2], "resourceType") != "Binary"):
        if text_at(entry, "request.method") == "DELETE" and text_at(entry, "request.url").startswith(tuple(DATES)):
            yield Fault(here, "a DELETE names no patient: send the resource with the status entered-in-error")
        elif resource:
            inner = Scope(scope.options, known, scope.depth + 1, text_at(entry, "fullUrl"))
            yield from guarded(_read(resource, here, inner, pending), here)
