"""What an HL7 or FHIR message says about a revision, beyond a note's own fields. The store acts on it."""

from dataclasses import dataclass
from datetime import datetime

from chartline.records.errors import InputError

# The one type that stands for all of HL7's kinds of medical record number.
RECORD_NUMBER = "MR"

# `revised` is an edit that is not yet signed.
PENDING, REVISED, FINAL, CORRECTED = STAGES = ("pending", "revised", "final", "corrected")

# The revision is the whole note.
WHOLE = "whole"
# It changes the parts that it lists, and leaves the others.
PARTS = "parts"
# It has no text, and changes only the note's confidentiality or availability.
NOTICE = "notice"
# It retracts a note that another has replaced, so its addenda stay.
SUPERSEDED = "superseded"
# The store put it together from other revisions.
ASSEMBLED = "assembled"
EFFECTS = (WHOLE, PARTS, NOTICE, SUPERSEDED, ASSEMBLED)


@dataclass(frozen=True, slots=True, repr=False)
class Identifier:
    """A patient's id, with what its message says of the authority that assigned it. What is not said is empty."""

    value: str
    # The authority's local name, its OID, the system of a FHIR identifier, and the base URL of a FHIR server.
    name: str = ""
    oid: str = ""
    system: str = ""
    server: str = ""
    type: str = ""
    # These two tell patients apart where the authorities cannot be compared.
    facility: str = ""
    birth_date: str = ""

    @property
    def authority(self) -> str:
        return self.name or self.oid or self.system or self.server

    def has_type_of(self, other: "Identifier") -> bool:
        """A type that is left out fits any."""
        return not self.type or not other.type or self.type == other.type

    def has_authority_of(self, other: "Identifier") -> bool | None:
        """None if one leaves its authority out, or the two are not written in any one form."""
        for form in ("oid", "system", "server", "name"):
            own, others = getattr(self, form), getattr(other, form)
            if own and others:
                return bool(own.casefold() == others.casefold())
        return None


@dataclass(frozen=True, slots=True)
class Part:
    """The span of a report that one observation fills. It is empty if the observation is deleted.

    An empty part that is `appended` says that the observation stands as it was.
    """

    code: str
    sub_id: str
    begin: int
    end: int
    # Whether it is added to the part of this key, rather than put in its place.
    appended: bool = False
    attachment: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Feed:
    effect: str = WHOLE
    stage: str = FINAL
    # False if it revises an earlier message. Only such a revision can move a note to another patient.
    is_original: bool = True
    # Whether it may be used in patient care. None leaves that as it was.
    available: bool | None = None
    parts: tuple[Part, ...] = ()
    account: str | None = None
    # When the message was made. It orders revisions that are otherwise equal, and a resend keeps the first.
    sent_at: str | None = None
    # Whether `updated_at` ranks before `version`.
    ranked_by_time: bool = False
    # The names by which other notes may refer to this one, and such names of the notes that it replaces.
    names: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()


def check_feed(feed: Feed, text: str) -> Feed:
    """Raises InputError."""
    if feed.effect not in EFFECTS or feed.stage not in STAGES:
        raise InputError("the field 'feed' has an unknown effect or stage")
    if not all(0 <= part.begin <= part.end <= len(text) for part in feed.parts):
        raise InputError("the field 'feed' has a part outside the text")
    try:
        datetime.fromisoformat(feed.sent_at or "2000-01-01")
    except ValueError:
        raise InputError("the field 'sent_at' is not an ISO date or date-time") from None
    return feed
