"""Turns a user's flags or keywords into what readers, stages and the store take."""

import gc
import os
from collections.abc import Mapping, Sequence
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from chartline.formats.items import ReadOptions
from chartline.records.errors import InputError
from chartline.records.note import LONGEST_ID

if TYPE_CHECKING:
    from chartline.inference.backend import Backend
    from chartline.inference.bundle import Bundle
    from chartline.stages.resources import Resources
    from chartline.store import Store

DEFAULT_DB = "sqlite:///chartline.db"


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"


class DateOrder(StrEnum):
    AUTO = "auto"
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"

    @property
    def day_first(self) -> bool | None:
        return None if self is DateOrder.AUTO else self is DateOrder.DAY_FIRST


def read_options(
    patient: str | None,
    date: str | date | None,
    source: str | None,
    columns: Mapping[str, str],
    date_order: DateOrder,
    encoding: str | None,
    patient_id_type: str | None,
    path_pattern: str | None,
) -> ReadOptions:
    """Checks the options for reading notes. Raises InputError."""
    from chartline.files.decoding import codec_named
    from chartline.formats.columns import checked_columns
    from chartline.formats.path_fields import compile_pattern
    from chartline.formats.spelled_dates import iso_moment

    if encoding and not codec_named(encoding):
        raise InputError("--encoding names no known encoding: give one such as utf-8 or windows-1252")
    if patient is not None and not 0 < len(str(patient).strip()) <= LONGEST_ID:
        raise InputError(f"--patient must have 1 to {LONGEST_ID} characters")
    return ReadOptions(
        patient_id=patient,
        created_at=iso_moment(date, "--date", date_order.day_first) if date else None,
        source=source,
        columns=checked_columns(columns),
        day_first=date_order.day_first,
        encoding=codec_named(encoding),
        patient_id_type=patient_id_type,
        path_pattern=compile_pattern(path_pattern) if path_pattern else None,
    )


def period(since: str | None, until: str | None) -> tuple[date | None, date | None]:
    """The first day of one year, month or day, and the last of another. Raises InputError."""
    first, last = _bound(since, "--since", 0), _bound(until, "--until", 1)
    if first and last and last < first:
        raise InputError("--until is before --since")
    return first, last


def _bound(value: str | None, option: str, end: int) -> date | None:
    from chartline.records.dates import bounds

    try:
        return bounds(value)[end] if value else None
    except ValueError:
        raise InputError(f"{option} must be a year, month or day, such as 2024-03") from None


def collect_less_often() -> None:
    """Makes garbage collection rarer. The stages make many small objects and few cycles, so it seldom finds any."""
    gc.set_threshold(200_000)


def existing_store(db: str, vocabulary: Sequence[Path] | None, allow_restricted: bool) -> "Store":
    """Opens the database. A mistyped SQLite path is an error here, not a new and empty database."""
    from chartline.store import open_store
    from chartline.vocabulary import load_vocabulary

    return open_store(db, load_vocabulary(tuple(vocabulary or ())), allow_restricted=allow_restricted, create=False)


def load_resources(
    model: Path | None = None,
    vocabulary: Sequence[Path] | None = None,
    date_order: DateOrder = DateOrder.AUTO,
    threads: int | None = None,
    triton: str | None = None,
    device: Device = Device.CPU,
) -> "Resources":
    from chartline.inference.bundle import load_bundle
    from chartline.inference.model import Model
    from chartline.stages.resources import DateOrders, Resources
    from chartline.vocabulary import load_vocabulary

    orders = DateOrders(date_order.day_first, _orders_of_sources())
    bundle = load_bundle(model)
    backend = _backend(bundle, threads, triton, device)
    return Resources(Model(bundle, backend), load_vocabulary(tuple(vocabulary or ())), orders)


def _orders_of_sources() -> dict[str, bool]:
    """Reads a setting such as `lab=day-first,ehr=month-first`. Raises InputError."""
    orders = {}
    for item in filter(str.strip, os.environ.get("CHARTLINE_SOURCE_DATE_ORDERS", "").split(",")):
        source, equals, order = (part.strip() for part in item.rpartition("="))
        if not equals or order not in (DateOrder.DAY_FIRST, DateOrder.MONTH_FIRST):
            raise InputError(f"CHARTLINE_SOURCE_DATE_ORDERS has '{item}': write SOURCE=day-first or SOURCE=month-first")
        orders[source] = order == DateOrder.DAY_FIRST
    return orders


def _backend(bundle: "Bundle", threads: int | None, triton: str | None, device: Device) -> "Backend":
    if triton and device is Device.CUDA:
        raise InputError("--device cuda runs the encoder here, and --triton on a server: give one of them")
    if triton:
        from chartline.inference.triton import TritonBackend

        return TritonBackend(bundle, triton)
    if device is Device.CUDA:
        from chartline.inference.gpu import GpuBackend

        return GpuBackend(bundle, threads)
    from chartline.inference.local import LocalBackend

    return LocalBackend(bundle, threads)
