"""With no server. test_compose.py runs the same rules and queries on a real Prometheus."""

import re

from chartline.stages.pipeline import STAGE_NAMES
from chartline.streaming.metrics import Metrics
from tests.deploy.monitoring import RULES, metrics_named
from tests.support import REPOSITORY


def test_each_metric_that_is_named_is_a_workers_or_tritons():
    metrics = Metrics("ner")
    metrics.set_lag(0, 0)
    served = {sample.name for family in metrics.registry.collect() for sample in family.samples}
    recorded = {rule["record"] for rule in RULES if "record" in rule}
    assert metrics_named() - served - recorded == {"nv_inference_request_success", "nv_inference_queue_duration_us"}


def test_every_stage_is_missed_when_it_is_down():
    (down,) = (rule for rule in RULES if rule.get("alert") == "ChartlineStageDown")
    assert tuple(re.findall(r'stage="(\w+)"', down["expr"])) == STAGE_NAMES


def test_the_manual_says_what_to_do_for_each_alert():
    explained = re.findall(r"^\| `(Chartline\w+)`", (REPOSITORY / "docs/operations.md").read_text(), re.MULTILINE)
    assert explained == [rule["alert"] for rule in RULES if "alert" in rule]
