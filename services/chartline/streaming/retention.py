"""Asks the broker how long it keeps messages, and with them the text of notes."""

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource

from chartline.streaming.connection import open_client, translated_errors
from chartline.streaming.settings import StreamSettings

_DAY_MS = 86_400_000


def days_held(settings: StreamSettings) -> dict[str, float | None]:
    """For each of our topics that exists, the most days that a message stays; None is for ever.

    Blocks; raises OutageError.
    """
    with open_client(KafkaAdminClient, settings) as admin, translated_errors(settings):
        names = sorted(set(settings.names.topics) & set(admin.list_topics()))
        asked = [ConfigResource("topic", name, ["retention.ms", "segment.ms"]) for name in names]
        described = admin.describe_configs(asked, config_filter="all")["topic"] if asked else {}
    held: dict[str, float | None] = {}
    for name in names:
        # Kafka deletes whole segments, so a message can outlast the retention by the age of one.
        kept, segment = (int(described[name][key]["value"]) for key in ("retention.ms", "segment.ms"))
        held[name] = (kept + segment) / _DAY_MS if kept >= 0 else None
    return held
