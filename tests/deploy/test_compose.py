"""The Compose file, and its services as local processes from the images' own installations."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from kafka import KafkaProducer

from chartline.stages.pipeline import STAGE_NAMES
from deploy.local.kafka import Kafka
from deploy.local.process import LOOPBACK
from tests.deploy import monitoring
from tests.deploy.images import Image
from tests.deploy.machine import TOKEN, Container, Machine, check_that_a_note_reaches_its_timeline
from tests.deploy.support import program
from tests.servers.fixtures import started
from tests.streaming.support import eventually
from tests.support import REPOSITORY

SERVING = [*STAGE_NAMES, "listener", "viewer"]


def services(**variables: str) -> dict[str, dict]:
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    done = subprocess.run(command, cwd=REPOSITORY, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_by_default_it_has_every_role_and_needs_no_gpu():
    assert set(services()) == {"kafka", "postgres", "triton", "migrate", "topics", "models", *SERVING}


def test_the_gpu_profile_serves_the_workers_from_a_gpu():
    found = services(COMPOSE_PROFILES="gpu", TRITON_SERVICE="triton-gpu")
    assert found["ner"]["environment"]["CHARTLINE_TRITON"] == "triton-gpu:8001"
    assert found["triton-gpu"]["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    assert found["triton-gpu"]["volumes"][0]["source"] == found["models-gpu"]["volumes"][0]["source"]


def test_ports_are_on_loopback_and_what_stays_up_has_a_health_check():
    found = services(COMPOSE_PROFILES="gpu,monitoring")
    assert {port["host_ip"] for service in found.values() for port in service.get("ports", ())} == {LOOPBACK}
    assert [name for name, each in found.items() if each["restart"] != "no" and "healthcheck" not in each] == []


def as_container(name: str, service: dict, volumes: Path) -> Container:
    arguments, environment = service.get("command") or [], service.get("environment", {})
    listening = " ".join([*arguments, *(f"{key}={value}" for key, value in environment.items())])
    ports = re.findall(r"(?:port=|PORT=|://:|127.0.0.1:|0.0.0.0:)(\d+)", listening)
    mounts = {each["target"]: volumes / Path(each["source"]).name for each in service.get("volumes", ())}
    return Container(name, service["image"], service["entrypoint"], arguments, environment, [*map(int, ports)], mounts)


def broker(machine: Machine, container: Container) -> Kafka:
    """The image turns its variables into the broker's properties by this rule."""
    kafka = Kafka()
    kafka.port = machine.port("kafka", 9092)
    kafka.address = f"{LOOPBACK}:{kafka.port}"
    kafka.properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): machine.local(value, container)
        for name, value in container.environment.items()
    }
    return kafka


def scrape_locally(machine: Machine, folder: Path) -> None:
    """Addresses in place of the names that Compose would resolve, and no long wait between scrapes."""
    shutil.copytree(monitoring.FOLDER, folder)
    configuration = yaml.safe_load((folder / "prometheus.yml").read_text())
    configuration["global"] = {"scrape_interval": "2s", "evaluation_interval": "2s"}
    for job in configuration["scrape_configs"]:
        (found,) = job.pop("dns_sd_configs")
        names = [name for name in found["names"] if name in machine.processes]
        job["static_configs"] = [{"targets": [f"{LOOPBACK}:{machine.port(name, found['port'])}" for name in names]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(configuration))


@pytest.mark.kafka
@pytest.mark.triton
@pytest.mark.postgres
def test_the_services_run_and_are_watched(images, root, postgres_server, postgres_url, tmp_path):
    found = services(POSTGRES_PASSWORD=postgres_server.password, CHARTLINE_TOKEN=TOKEN, COMPOSE_PROFILES="monitoring")
    containers = {name: as_container(name, service, tmp_path) for name, service in found.items()}
    images = images | {"prometheus": Image([program("prometheus")], {})}
    with Machine(images, root, {"postgres:5432/chartline": postgres_url.partition("@")[2]}) as machine:

        def healthy(name: str) -> bool:
            time.sleep(0.5)  # Each check starts a Python.
            return machine.execute(containers[name], *found[name]["healthcheck"]["test"][1:]).returncode == 0

        machine.expose("kafka", 19092)
        machine.expose("triton", 8001)
        for kafka in started(broker(machine, containers["kafka"])):
            machine.complete(*(containers[name] for name in ("migrate", "topics", "models")))
            for name in ("triton", *SERVING):
                machine.start(containers[name])
            for name in ("triton", *SERVING):
                machine.wait_until(name, lambda name=name: healthy(name))
            scrape_locally(machine, tmp_path / "monitoring")
            machine.start(containers["prometheus"])

            check_that_a_note_reaches_its_timeline(machine, containers["viewer"])
            check_the_monitoring(machine, kafka)
            assert not healthy("ner")
            assert machine.stop(*SERVING) == []


def check_the_monitoring(machine: Machine, kafka: Kafka) -> None:
    def query(expression: str) -> list[dict]:
        answer = machine.get("prometheus", 9090, "/api/v1/query", params={"query": expression})
        return [each["metric"] for each in answer.json()["data"]["result"]]

    def alerts() -> set[tuple[str, str]]:
        return {(each["alertname"], each["stage"]) for each in query("ALERTS")}

    machine.wait_until("prometheus", lambda: machine.get("prometheus", 9090, "/-/ready").status_code == 200)
    for expression in (*monitoring.metrics_named(), *monitoring.PANELS):
        eventually(lambda expression=expression: query(expression), f"Prometheus has {expression}", 60)
    eventually(lambda: not alerts(), "no alert is raised")

    with KafkaProducer(bootstrap_servers=kafka.address) as feed:
        feed.send("chartline.notes", b"no note").get(60)
    machine.stop("timeline", "triton")
    raised = {
        ("ChartlineDeadLetters", "segmentation"),
        ("ChartlineStageDown", "timeline"),
        ("ChartlineStageWaiting", "ner"),
    }
    eventually(lambda: raised <= alerts(), "the faults raise their alerts")
    (group,) = machine.get("prometheus", 9090, "/api/v1/rules").json()["data"]["groups"]
    assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(monitoring.RULES)
