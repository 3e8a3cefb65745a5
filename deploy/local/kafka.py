"""One Apache Kafka node, from its jars on Maven Central."""

import base64
import socket
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from deploy.local.maven import jars_of
from deploy.local.process import LOOPBACK, Server, free_port, run, spawn

_POM = Path(__file__).with_name("pom.xml")
# The quick compiler and the serial collector start sooner, and leave the cores to the workers.
_JAVA = (
    "java",
    "-Xmx768m",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
)

ONE_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "log.cleaner.dedupe.buffer.size": "4194304",
    "log.index.size.max.bytes": "262144",
}


class Kafka(Server):
    """Before it starts, `properties`, `format_arguments` and `java_options` may be added to, say for TLS."""

    name = "Kafka"

    def __init__(self) -> None:
        super().__init__()
        self.address, controller = f"{LOOPBACK}:{self.port}", f"{LOOPBACK}:{free_port()}"
        self.format_arguments: list[str] = []
        self.java_options: list[str] = []
        self.properties = ONE_NODE | {
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": str(self.folder / "data"),
        }

    def answers(self) -> bool:
        from kafka import KafkaAdminClient, errors

        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, self.port)):
                return False
        try:
            with KafkaAdminClient(bootstrap_servers=self.address) as admin:
                # The first use of any group makes the topic that holds their offsets.
                admin.list_group_offsets("start-up")
                return bool(admin.describe_cluster()["brokers"])
        except errors.KafkaError:
            return False

    def _spawn(self) -> subprocess.Popen[bytes]:
        jars = jars_of("kafka", _POM)
        java: Sequence[str] = (*_JAVA, *self.java_options, "-cp", f"{jars}/*")
        configuration = self.folder / "server.properties"
        configuration.write_text(_lines(self.properties))
        if not (self.folder / "data").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            options = [f"--cluster-id={cluster}", f"--config={configuration}", *self.format_arguments]
            run([*java, "kafka.tools.StorageTool", "format", *options])
        return spawn([*java, "kafka.Kafka", configuration], self.log, cwd=self.folder)


def _lines(properties: Mapping[str, str]) -> str:
    return "".join(f"{name}={value}\n" for name, value in properties.items())
