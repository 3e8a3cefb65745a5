"""Every overlay on a real kube-apiserver, and what no API server checks: that the objects agree with the program."""

import json
from pathlib import Path

import pytest

from chartline.stages.pipeline import STAGE_NAMES
from chartline.streaming.names import Names
from deploy.local.kubernetes import KubeApiServer
from tests.deploy.support import OVERLAYS, objects, rendered
from tests.servers.fixtures import started
from tests.support import REPOSITORY

pytestmark = pytest.mark.kubernetes
each_overlay = pytest.mark.parametrize("overlay", OVERLAYS)


def apply(cluster, manifests: str, *options: str):
    return cluster.kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f-", *options, given=manifests)


@pytest.fixture(scope="module")
def cluster():
    for server in started(KubeApiServer()):
        for path in (Path(__file__).with_name("keda-crds.yaml"), REPOSITORY / "k8s/base/namespace.yaml"):
            assert apply(server, path.read_text()).stderr == ""
        # A cluster's controllers would give the namespace its default account.
        assert server.kubectl("--namespace=chartline", "create", "serviceaccount", "default").returncode == 0
        assert server.kubectl("wait", "--for=condition=Established", "--timeout=120s", "crd", "--all").returncode == 0
        yield server


def templates(overlay: str) -> dict[str, dict]:
    return {name: each["spec"]["template"] for name, each in objects(overlay, "Deployment", "Job").items()}


def as_pods(named: dict[str, dict]) -> str:
    """Pod Security only warns of a Deployment, but refuses its pods."""
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "chartline"}, "spec": each["spec"]}
        for name, each in named.items()
    ]
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": pods})


@each_overlay
def test_the_overlay_and_its_pods_are_admitted(cluster, overlay):
    # As in an upgrade, from the overlay before.
    cluster.kubectl("--namespace=chartline", "delete", "jobs", "--all")
    for manifests, options in ((rendered(overlay), ()), (as_pods(templates(overlay)), ("--dry-run=server",))):
        done = apply(cluster, manifests, *options)
        assert (done.returncode, done.stderr) == (0, "")


def test_the_server_does_refuse(cluster):
    ner = templates("cpu")["ner"]
    ner["spec"]["securityContext"]["runAsUser"] = 0
    assert 'violates PodSecurity "restricted' in apply(cluster, as_pods({"ner": ner}), "--dry-run=server").stderr
    for kind in ("Deployment", "ScaledObject"):
        misspelt = objects("cpu", kind)["ner"]
        misspelt["spec"]["replicaz"] = 2
        assert "replicaz" in apply(cluster, json.dumps(misspelt), "--dry-run=server").stderr


@each_overlay
def test_each_stage_scales_on_its_own_lag_up_to_the_partitions(overlay):
    (settings,) = (each["data"] for name, each in objects(overlay, "ConfigMap").items() if name.startswith("settings"))
    names, scalers = Names(settings["CHARTLINE_TOPIC_PREFIX"]), objects(overlay, "ScaledObject")
    deployments = objects(overlay, "Deployment")
    assert set(scalers) == set(STAGE_NAMES)
    for stage, scaler in ((name, each["spec"]) for name, each in scalers.items()):
        deployment, trigger = deployments[scaler["scaleTargetRef"]["name"]]["spec"], scaler["triggers"][0]["metadata"]
        assert deployment["template"]["spec"]["containers"][0]["args"] == ["worker", stage]
        assert "replicas" not in deployment
        assert (trigger["topic"], trigger["consumerGroup"]) == (names.input(stage), names.group(stage))
        assert trigger["bootstrapServersFromEnv"] in settings
        assert (trigger["offsetResetPolicy"], trigger["scaleToZeroOnInvalidOffset"]) == ("earliest", "false")
        assert scaler["maxReplicaCount"] == int(settings["CHARTLINE_PARTITIONS"])


def selected(selector: dict[str, str], pods: dict[str, dict]) -> set[str]:
    return {name for name, pod in pods.items() if selector.items() <= pod["metadata"]["labels"].items()}


@each_overlay
def test_each_deployment_has_probes_resources_and_a_budget(overlay):
    pods, budgets = templates(overlay), objects(overlay, "PodDisruptionBudget")
    for name in objects(overlay, "Deployment"):
        (container,) = pods[name]["spec"]["containers"]
        assert {"startupProbe", "readinessProbe", "livenessProbe"} <= container.keys()
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert selected(budgets[name]["spec"]["selector"]["matchLabels"], pods) == {name}
    services = objects(overlay, "Service")
    assert all(selected(each["spec"]["selector"], pods) == {name} for name, each in services.items())
    assert services["triton"]["spec"]["clusterIP"] == "None"
    assert objects(overlay, "Secret") == {}


@each_overlay
def test_each_pod_reaches_the_servers_that_it_needs_and_no_other(overlay):
    pods, policies = templates(overlay), objects(overlay, "NetworkPolicy")
    under = {name: selected(each["spec"]["podSelector"]["matchLabels"], pods) for name, each in policies.items()}
    assert under["dns-only"] == pods.keys()
    assert under["to-kafka"] == {*STAGE_NAMES, "viewer", "listener", "topics"}
    assert under["to-triton"] == {*STAGE_NAMES[:-1], "viewer", "reprocess"}
    assert under["to-database"] == {"timeline", "viewer", "listener", "migrate", "reprocess"}
    assert under["to-database"] == {name for name, pod in pods.items() if "CHARTLINE_DB" in json.dumps(pod)}
    admitted = policies["triton"]["spec"]["ingress"][0]["from"][0]["podSelector"]["matchLabels"]
    assert (under["triton"], selected(admitted, pods)) == ({"triton"}, under["to-triton"])
