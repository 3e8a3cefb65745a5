"""The manifests' containers as local processes. The example overlay is the CPU one with TLS and SCRAM added."""

import socket
from pathlib import Path

import pytest

from chartline.stages.pipeline import STAGE_NAMES
from deploy.local.process import LOOPBACK
from tests.deploy.machine import TOKEN, Container, Machine, check_that_a_note_reaches_its_timeline
from tests.deploy.support import objects
from tests.streaming.test_security import secured  # noqa: F401

pytestmark = pytest.mark.kubernetes


def as_containers(overlay: str, name: str, part: str, secrets: dict, folder: Path) -> list[Container]:
    pod, maps = objects(overlay, "Deployment", "Job")[name]["spec"]["template"]["spec"], objects(overlay, "ConfigMap")
    for volume in pod["volumes"]:
        (folder / name / volume["name"]).mkdir(parents=True, exist_ok=True)
        for item in volume.get("secret", {}).get("items", ()):
            content = secrets[volume["secret"]["secretName"]][item["key"]]
            (folder / name / volume["name"] / item["path"]).write_text(content)

    def variables(container: dict) -> dict[str, str]:
        found = {}
        for source in container.get("envFrom", ()):
            found |= maps[source["configMapRef"]["name"]]["data"]
        for each in container.get("env", ()):
            secret = each.get("valueFrom", {}).get("secretKeyRef")
            found[each["name"]] = secrets[secret["name"]][secret["key"]] if secret else each["value"]
        return found

    return [
        Container(
            name,
            each["image"],
            each.get("command"),
            each["args"],
            variables(each),
            [port["containerPort"] for port in each.get("ports", ())],
            {mount["mountPath"]: folder / name / mount["name"] for mount in each["volumeMounts"]},
        )
        for each in pod[part]
    ]


def probes_pass(machine: Machine, name: str, container: dict) -> bool:
    ports = {each["name"]: each["containerPort"] for each in container["ports"]}

    def passes(probe: dict) -> bool:
        if request := probe.get("httpGet"):
            return machine.get(name, ports[request["port"]], request["path"]).status_code == 200
        with socket.socket() as kubelet:
            return kubelet.connect_ex((LOOPBACK, machine.port(name, ports[probe["tcpSocket"]["port"]]))) == 0

    return all(passes(container[f"{kind}Probe"]) for kind in ("startup", "readiness", "liveness"))


@pytest.mark.kafka
@pytest.mark.triton
@pytest.mark.postgres
def test_the_pods_run(images, root, secured, postgres_url, tmp_path):  # noqa: F811
    kafka, (account, database) = secured[1], postgres_url.split("@")
    secrets = {
        "database": {"url": f"{account}@database"},
        "viewer": {"token": TOKEN},
        "kafka": {
            "username": kafka["kafka_username"],
            "password": kafka["kafka_password"],
            "ca.crt": kafka["kafka_ca_file"].read_text(),
        },
    }
    addresses = {"@database": f"@{database}"} | {f"kafka-{n}.example.org:9093": kafka["brokers"] for n in (1, 2)}
    deployments = objects("hospital", "Deployment")
    main = {
        name: as_containers("hospital", name, "containers", secrets, tmp_path)[0]
        for name in objects("hospital", "Deployment", "Job")
    }
    with Machine(images, root, addresses) as machine:
        machine.expose("triton", 8001)
        for container in as_containers("hospital", "triton", "initContainers", secrets, tmp_path):
            machine.complete(container)
        machine.complete(main["topics"])
        # Nothing orders a cluster's pods, so the workers start beside the migration, which may run twice.
        for name in deployments:
            machine.start(main[name])
        machine.complete(main["migrate"], main["migrate"])
        for name, each in deployments.items():
            (container,) = each["spec"]["template"]["spec"]["containers"]
            machine.wait_until(name, lambda name=name, container=container: probes_pass(machine, name, container))

        check_that_a_note_reaches_its_timeline(machine, main["viewer"])
        machine.complete(main["reprocess"])
        wrong = machine.execute(main["ner"], "env", "CHARTLINE_KAFKA_PASSWORD=wrong", "chartline", "status")
        assert (wrong.returncode, "check CHARTLINE_KAFKA_" in wrong.stdout) == (1, True), wrong.stdout
        assert machine.stop(*STAGE_NAMES, "listener", "viewer") == []


def test_the_gpu_overlay_exports_models_for_the_gpu(images, root, tmp_path):
    with Machine(images, root, {}) as machine:
        machine.complete(as_containers("gpu", "triton", "initContainers", {}, tmp_path)[0])
    (encoder,) = tmp_path.glob("triton/models/chartline_encoder_*/config.pbtxt")
    assert 'backend: "onnxruntime"' in encoder.read_text()
    assert "KIND_GPU" in encoder.read_text()
