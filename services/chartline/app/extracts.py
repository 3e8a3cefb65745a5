"""What an export does differently when it is de-identified."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from chartline.app.writers import Context
from chartline.formats.timelines.deidentifying import Whole, deidentified
from chartline.formats.timelines.pseudonyms import Key
from chartline.records.chart import Chart
from chartline.records.errors import InputError
from chartline.store import Exporter, Store

_SHORTEST_KEY = 16


class Extract:
    def __init__(self, store: Store, patient_ids: Sequence[str]) -> None:
        """Raises InputError if there is no key."""
        secret = os.environ.get("CHARTLINE_PSEUDONYM_KEY", "").strip()
        if not secret:
            raise InputError("--deidentify needs a secret in CHARTLINE_PSEUDONYM_KEY: `openssl rand -hex 32` makes one")
        if len(secret) < _SHORTEST_KEY:
            logging.getLogger("chartline").warning(
                "a pseudonym key of under %d characters can be guessed", _SHORTEST_KEY
            )
        self._store, self._key = store, Key(secret)
        self._true_ids = {self._key.pseudonym("patient", name): name for name in patient_ids}
        # In the order of their pseudonyms, since that of their ids would help to name them.
        self.patient_ids = [self._true_ids[name] for name in sorted(self._true_ids)]

    def of(self, records: Iterable[Whole]) -> Iterator[Whole]:
        for record in records:
            # It is not among the ids that were listed if its patient has been merged since.
            true_id = (record.timeline if isinstance(record, Chart) else record).patient_id
            self._true_ids[self._key.pseudonym("patient", true_id)] = true_id
            yield deidentified(record, self._key, self._store.vocabulary)

    def context(self, plain: Context, left_out: Sequence[str]) -> Context:
        """Each key numbers OMOP's rows apart, or the numbers would join the extract to an identified export."""
        exporter, series = Exporter(self._store), f"{self._key.pseudonym('series')}:"
        return replace(
            plain,
            number=lambda pseudonym, keys: exporter.omop_ids(self._true_ids[pseudonym], keys, series),
            removed=lambda: exporter.omop_person_ids(left_out, series),
        )
