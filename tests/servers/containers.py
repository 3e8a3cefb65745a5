"""The same servers in containers, where a container engine answers."""

import os
from pathlib import Path
from typing import Any

from deploy.local.postgres import USER, Postgres
from deploy.local.process import LOOPBACK, Server, ServerError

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
