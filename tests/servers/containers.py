"""The same servers in containers, where a container engine answers."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from deploy.local.kafka import ONE_NODE, Kafka
from deploy.local.postgres import USER, Postgres
from deploy.local.process import LOOPBACK, Server, ServerError
from deploy.local.triton import Triton

_ENGINE_SOCKETS = (Path("/var/run/docker.sock"), Path.home() / ".docker/run/docker.sock")


def engine_answers() -> bool:
    """Whether to use containers. CHARTLINE_TEST_SERVERS=local says no without asking the engine."""
    if os.environ.get("CHARTLINE_TEST_SERVERS") == "local":
        return False
    if not os.environ.get("DOCKER_HOST") and not any(path.exists() for path in _ENGINE_SOCKETS):
        return False
    import docker

    try:
        return bool(docker.from_env(timeout=5).ping())
    except (docker.errors.DockerException, OSError):
        return False


class InContainer(Server):
    """Runs a server's image in place of its process. The host's port is fixed, so it survives a restart."""

    image: str
    inner_port: int
    _container: Any = None

    def configure(self, container: Any) -> None:
        raise NotImplementedError

    @property
    def running(self) -> bool:
        if self._container is None:
            return False
        wrapped = self._container.get_wrapped_container()
        wrapped.reload()
        return wrapped.status == "running"

    def launch(self) -> None:
        from docker.errors import DockerException
        from testcontainers.core.container import DockerContainer

        try:
            if self._container is None:
                container = DockerContainer(self.image).with_bind_ports(self.inner_port, (LOOPBACK, self.port))
                self.configure(container)
                self._container = container.start()
            elif not self.running:
                self._container.get_wrapped_container().start()
        except DockerException as error:
            raise ServerError(f"{self.image} did not start: {error}") from None

    def stop(self) -> None:
        if self._container is not None:
            self._container.get_wrapped_container().stop()

    def output(self) -> str:
        return b"".join(self._container.get_logs()).decode(errors="replace") if self._container else ""

    def close(self) -> None:
        if self._container is not None:
            self._container.stop()
            self._container = None
        super().close()


class PostgresContainer(InContainer, Postgres):
    image, inner_port = "postgres:17", 5432

    def configure(self, container: Any) -> None:
        container.with_env("POSTGRES_USER", USER).with_env("POSTGRES_PASSWORD", self.password)


class KafkaContainer(InContainer, Kafka):
    image, inner_port = "apache/kafka:4.1.0", 9092

    def configure(self, container: Any) -> None:
        properties = ONE_NODE | {
            "listeners": "PLAINTEXT://:9092,INTERNAL://localhost:9094,CONTROLLER://localhost:9093",
            "advertised.listeners": f"PLAINTEXT://{self.address},INTERNAL://localhost:9094",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "INTERNAL",
            "controller.quorum.voters": "1@localhost:9093",
        }
        for name, value in properties.items():
            container.with_env(f"KAFKA_{name.upper().replace('.', '_')}", value)


class TritonContainer(InContainer, Triton):
    """NVIDIA's image with the Python back end, on our version of ONNX Runtime, so that results can be compared."""

    image, inner_port = "nvcr.io/nvidia/tritonserver:25.01-pyt-python-py3", 8001

    def configure(self, container: Any) -> None:
        install = f"pip install --quiet 'numpy<2' onnxruntime=={version('onnxruntime')}"
        serve = "exec tritonserver --model-repository=/models --model-control-mode=poll --repository-poll-secs=1"
        container.with_bind_ports(8000, (LOOPBACK, self.http_port)).with_volume_mapping(str(self.repository), "/models")
        container.with_command(["sh", "-c", f"{install} && {serve}"]).with_kwargs(shm_size="1g")
