"""Creates the topics, or brings existing ones up to what is asked."""

from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from chartline.records.errors import ChartlineError
from chartline.streaming.connection import open_client, translated_errors
from chartline.streaming.settings import StreamSettings

_PARTITIONS = 6
_RETENTION_DAYS, _DEAD_LETTER_DAYS = 14, 90
_DAY_MS = 86_400_000
# Only the last bookmark of each group is kept, and it is kept for ever.
_BOOKMARKS = {"cleanup.policy": "compact", "segment.ms": str(_DAY_MS)}
_INTENDED_REPLICAS = "offsets.topic.replication.factor"
_REFUSALS = (errors.InvalidReplicationFactorError, errors.InvalidConfigurationError, errors.PolicyViolationError)


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    created: bool
    partitions: int
    # None keeps messages for ever.
    retention_days: float | None


def create_topics(
    settings: StreamSettings,
    partitions: int | None = None,
    retention_days: int | None = None,
    replicas: int | None = None,
) -> list[Topic]:
    """Safe to repeat. An existing topic gains partitions, or keeps messages less long, only if that is asked.

    Blocks; raises OutageError, or ChartlineError if the broker refuses a setting.
    """
    names = settings.names
    with open_client(KafkaAdminClient, settings) as admin, translated_errors(settings):
        wanted, topics = [names.bookmarks, *names.topics], []
        if replicas is None:
            replicas = 1 if set(wanted) <= set(admin.list_topics()) else _default_replicas(admin)
        copies = {"replication_factor": replicas}
        in_sync = {"min.insync.replicas": str(min(2, replicas))}
        _create(admin, names.bookmarks, copies | {"num_partitions": 1, "configs": _BOOKMARKS | in_sync})
        for name in names.topics:
            days = retention_days or _RETENTION_DAYS
            configs = {
                "retention.ms": str(_DAY_MS * (max(days, _DEAD_LETTER_DAYS) if name == names.dead_letters else days)),
                "max.message.bytes": str(settings.max_message_bytes),
                # Retention and the order of revisions then follow the broker's clock, not a feed's.
                "message.timestamp.type": "LogAppendTime",
                # Compaction would keep only the last note of each patient.
                "cleanup.policy": "delete",
            }
            shape = {"num_partitions": partitions or _PARTITIONS, "configs": configs | in_sync}
            created = _create(admin, name, copies | shape)
            admin.wait_for_topics([name], 30_000)
            count = len(admin.describe_topics([name])[0]["partitions"])
            if not created:
                configs = _update(admin, name, configs, may_shorten=retention_days is not None)
            if partitions and partitions > count:
                admin.create_partitions({name: partitions})
            kept = int(configs["retention.ms"])
            topics.append(Topic(name, created, max(count, partitions or 0), kept / _DAY_MS if kept >= 0 else None))
        return topics


def _default_replicas(admin: Any) -> int:
    """With three copies and two of them in sync, one broker can fail without loss or pause."""
    brokers = [str(broker["broker_id"]) for broker in admin.describe_cluster()["brokers"]]
    if len(brokers) >= 3:
        return 3
    # Brokers that are down are not listed, but the copies that Kafka wants of its own topic tell the cluster's size.
    asked = ConfigResource("broker", brokers[0], [_INTENDED_REPLICAS])
    setting = admin.describe_configs([asked], config_filter="all")["broker"][brokers[0]].get(_INTENDED_REPLICAS)
    if setting and int(setting["value"]) > len(brokers):
        cause = f"the cluster is set up for {setting['value']} brokers or more, and only {len(brokers)} can be reached"
    elif len(brokers) == 2:
        cause = "with two brokers, restarting either would stop all writes"
    else:
        return 1
    raise ChartlineError(f"{cause}: start the others, or accept fewer copies with --replicas {len(brokers)}")


def _create(admin: Any, name: str, description: dict[str, Any]) -> bool:
    try:
        admin.create_topics({name: description})
    except errors.TopicAlreadyExistsError:
        return False
    except _REFUSALS as error:
        remedy = "check --replicas, --retention-days and CHARTLINE_MAX_MESSAGE_BYTES"
        raise ChartlineError(f"the broker refuses the topic {name} ({type(error).__name__}): {remedy}") from None
    return True


def _update(admin: Any, name: str, wanted: dict[str, str], may_shorten: bool) -> dict[str, str]:
    described = admin.describe_configs([ConfigResource("topic", name, list(wanted))], config_filter="all")
    present = {key: config["value"] for key, config in described["topic"][name].items()}
    if not may_shorten and not 0 <= int(present["retention.ms"]) < int(wanted["retention.ms"]):
        wanted = wanted | {"retention.ms": present["retention.ms"]}
    if changes := {key: value for key, value in wanted.items() if present.get(key) != value}:
        answer = admin.alter_configs([ConfigResource("topic", name, changes)])["topic"][name]
        if answer != "OK":
            raise ChartlineError(f"the broker refuses to change {', '.join(changes)} of the topic {name}: {answer}")
    return wanted
