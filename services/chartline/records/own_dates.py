"""The dates that are a note's own: those of the stay, the specimen, the operation or the visit that it reports."""

from dataclasses import dataclass

from chartline.records.dates import bounds, calendar_date
from chartline.records.document import Document
from chartline.records.mentions import STAY_KINDS, Time

# The roles that may give the day of what a note reports, the most telling first.
_REPORT_ROLES = {
    "pathology": ("specimen", "operation"),
    "operative": ("operation",),
    "discharge": ("discharge",),
    "emergency": ("visit",),
}
_OTHER_ROLES = ("visit", "specimen")


@dataclass(frozen=True, slots=True)
class OwnDates:
    admission: Time | None
    discharge: Time | None
    # The day of the examination, operation or visit, where the note gives it.
    report: Time | None


def own_dates(document: Document) -> OwnDates:
    """The first date of each role that names a day, and that is not after the note."""
    by_role: dict[str | None, Time] = {}
    for time in document.times:
        if time.role and (value := calendar_date(time.value)):
            first, last = bounds(value)
            if first == last <= document.note.day:
                by_role.setdefault(time.role, time)
    report = next(
        (by_role[role] for role in _REPORT_ROLES.get(document.kind or "", _OTHER_ROLES) if role in by_role), None
    )
    if document.kind not in STAY_KINDS:
        return OwnDates(None, None, report)
    return OwnDates(by_role.get("admission") or by_role.get("visit"), by_role.get("discharge"), report)


def days_of_stay(document: Document) -> tuple[int, ...]:
    """The first and last day, as ordinals, of the stay that the note reports; or nothing, if it gives no admission."""
    own = own_dates(document)
    first, last = (calendar_date(time.value) if time else None for time in (own.admission, own.discharge))
    if first is None:
        return ()
    began, ended = bounds(first)[0], bounds(last)[1] if last else document.note.day
    return (began.toordinal(), ended.toordinal()) if began <= ended else ()
