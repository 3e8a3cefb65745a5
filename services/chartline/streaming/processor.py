"""Takes a batch from bytes to acknowledged results. Both runners commit a batch only after this has returned."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from chartline.formats.items import PassedOver
from chartline.records.document import Document
from chartline.records.errors import ChartlineError, InputError, describe
from chartline.records.note import LONGEST_TEXT, Note
from chartline.records.patient_change import PatientChange
from chartline.stages.pipeline import STAGE_NAMES
from chartline.streaming.cluster import Cluster
from chartline.streaming.codec import decode_feed, decode_for_stage, encode, ids_in, patient_of
from chartline.streaming.crashes import CrashLedger
from chartline.streaming.dead_letters import dead_letter
from chartline.streaming.messages import Incoming, Outgoing, now
from chartline.streaming.registry import registry_of
from chartline.streaming.sender import SIZE_SETTINGS, Sender
from chartline.streaming.settings import StreamSettings
from chartline.streaming.status import Status, log
from chartline.streaming.steps import Step, TimelineChanged

ATTEMPTS = 3
_PAUSE_BETWEEN_ATTEMPTS_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class _Item:
    message: Incoming
    record: Document | PatientChange | None


@dataclass(frozen=True, slots=True)
class _Failure:
    item: _Item
    cause: str


@dataclass(frozen=True, slots=True)
class _Result:
    # None for an event, which is of no one message.
    item: _Item | None
    outgoing: Outgoing


class Processor:
    def __init__(self, step: Step, settings: StreamSettings, cluster: Cluster, status: Status) -> None:
        self._step, self._names, self._status = step, settings.names, status
        self._sender = Sender(settings)
        self._ledger = CrashLedger(cluster, self._names.group(step.name))
        self._proven_partitions: set[int] = set()
        self._registry, self._day_first = registry_of(settings), settings.day_first

    def process(self, messages: Sequence[Incoming]) -> None:
        """Blocks, through any outage, until the broker has each message's result or dead letter.

        Raises Stopped, or ChartlineError for a fault that is neither a message's nor a passing one.
        """
        started, metrics = time.monotonic(), self._status.metrics
        outcomes: list[_Result | _Failure] = []
        for message in messages:
            if message.partition not in self._proven_partitions:
                outcomes += self._status.retry("batch", partial(self._run_on_record, message))
        together = [message for message in messages if message.partition in self._proven_partitions]
        outcomes += self._status.retry("batch", partial(self._run, together))
        self._deliver(outcomes)
        self._proven_partitions.update(message.partition for message in messages)
        metrics.messages.inc(len(messages))
        metrics.batch_seconds.observe(time.monotonic() - started)

    def close(self) -> None:
        self._sender.close()

    def _run_on_record(self, message: Incoming) -> list[_Result | _Failure]:
        # A worker that is killed while it waits for a server must not count against the message.
        self._step.check()
        deaths = self._ledger.deaths(message)
        if deaths is None:
            return self._run([message])
        if deaths >= ATTEMPTS:
            return [_Failure(_Item(message, None), f"{deaths} workers died on this message: check their memory limit")]
        self._ledger.write(message, deaths + 1)
        try:
            return self._run([message])
        finally:
            self._ledger.write(message, 0)

    def _run(self, messages: Sequence[Incoming]) -> list[_Result | _Failure]:
        items: list[_Item] = []
        outcomes: list[_Result | _Failure] = []
        for message in messages:
            try:
                records = self._decoded(message)
            except InputError as error:
                outcomes.append(_Failure(_Item(message, None), str(error)))
                continue
            for record in records:
                if isinstance(record, Document) and len(record.note.text) > LONGEST_TEXT:
                    cause = (
                        f"the text is longer than the limit of {LONGEST_TEXT:,} characters: send it as several notes"
                    )
                    outcomes.append(_Failure(_Item(message, record), cause))
                else:
                    items.append(_Item(message, record))
        if len(items) > 1 and not isinstance(results := self._attempt(items), str):
            return [*outcomes, *results]
        for item in items:
            outcomes += self._run_alone(item)
        return outcomes

    def _run_alone(self, item: _Item) -> Sequence[_Result | _Failure]:
        for attempt in range(ATTEMPTS):
            if attempt:
                self._status.pause(attempt * _PAUSE_BETWEEN_ATTEMPTS_SECONDS)
            if not isinstance(results := self._attempt([item]), str):
                return results
        return [_Failure(item, f"the stage failed {ATTEMPTS} times: {results}")]

    def _attempt(self, items: Sequence[_Item]) -> list[_Result] | str:
        """The results, or the cause of a failure that came while the servers were healthy."""
        documents = [item.record for item in items if isinstance(item.record, Document)]
        changes = [item.record for item in items if isinstance(item.record, PatientChange)]
        items = sorted(items, key=lambda item: isinstance(item.record, PatientChange))
        try:
            outputs: list[object] = list(self._step.run(documents)) if documents else []
            outputs += self._step.change_patients(changes) if changes else ()
            results = [self._result(items, index, output) for index, output in enumerate(outputs)]
        except Exception as error:
            if isinstance(error, ChartlineError) and not isinstance(error, InputError):
                raise
            self._step.check()
            return describe(error)
        for document in documents:
            self._status.metrics.note_age_seconds.observe(max(0, now() - (document.note.received_at or now())) / 1e6)
        return results

    def _decoded(self, message: Incoming) -> list[Document | PatientChange]:
        if self._step.name != STAGE_NAMES[0]:
            return [decode_for_stage(message)]
        records: list[Document | PatientChange] = []
        for item in decode_feed(message, self._registry, self._day_first):
            if isinstance(item, PassedOver):
                log.info(
                    "passed over in partition %d, at offset %d: %s", message.partition, message.offset, item.reason
                )
            else:
                records.append(Document(item) if isinstance(item, Note) else item)
        return records

    def _result(self, items: Sequence[_Item], index: int, output: object) -> _Result:
        topic = self._names.output(self._step.name)
        if isinstance(output, TimelineChanged):
            return _Result(None, encode(topic, output.patient_id, output))
        if isinstance(output, Note):
            return _Result(None, encode(self._names.notes, output.patient_id, output))
        if isinstance(output, PatientChange):
            return _Result(items[index], encode(topic, patient_of(output), output))
        assert isinstance(output, Document)
        lighter = partial(encode, topic, output.note.patient_id, replace(output, vectors=None))
        whole = encode(topic, output.note.patient_id, output)
        return _Result(items[index], replace(whole, smaller=lighter if output.vectors else None))

    def _deliver(self, outcomes: Sequence[_Result | _Failure]) -> None:
        metrics = self._status.metrics
        results = [outcome for outcome in outcomes if isinstance(outcome, _Result)]
        failures = [outcome for outcome in outcomes if isinstance(outcome, _Failure)]
        for result, taken in zip(results, self._send([result.outgoing for result in results]), strict=True):
            if taken is None and result.item is not None:
                cause = f"the result is too large for the topic {result.outgoing.topic}: raise {SIZE_SETTINGS}"
                failures.append(_Failure(result.item, cause))
            elif taken is not result.outgoing:
                metrics.vectors_dropped.inc()
        self._send([self._dead_letter(failure) for failure in failures], must_fit=True)
        metrics.dead_letters.inc(len(failures))
        for failure in failures:
            message = failure.item.message
            log.error("dead letter %s-%d-%d: %s", self._step.name, message.partition, message.offset, failure.cause)

    def _dead_letter(self, failure: _Failure) -> Outgoing:
        message, record = failure.item.message, failure.item.record
        if isinstance(record, Document):
            ids = {"patient_id": record.note.patient_id, "source": record.note.source, "note_id": record.note.note_id}
        else:
            ids = ids_in(message, self._registry)
        return dead_letter(self._names.dead_letters, self._step.name, message, ids, failure.cause)

    def _send(self, messages: Sequence[Outgoing], must_fit: bool = False) -> list[Outgoing | None]:
        taken = self._status.retry("batch", partial(self._sender.send, messages)) if messages else []
        if must_fit and None in taken:
            raise ChartlineError(f"the topic {messages[0].topic} takes not even a short message: raise {SIZE_SETTINGS}")
        return taken
