"""Reads the alert rules and the dashboard."""

import json
import re

import yaml

from tests.support import REPOSITORY

FOLDER = REPOSITORY / "deploy/monitoring"
RULES = [rule for group in yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"] for rule in group["rules"]]
PANELS = [
    target["expr"]
    for panel in json.loads((FOLDER / "dashboard.json").read_text())["panels"]
    for target in panel["targets"]
]

_NOT_METRICS = r"\{[^}]*\}|\[[^]]*\]|\b(?:by|on|ignoring) \([^)]*\)|\w+(?=\()|\b\d[\w.]*"
_KEYWORDS = {"sum", "max", "avg", "and", "or", "unless", "offset", "group_left"}


def metrics_named() -> set[str]:
    """Every word of every query that is not part of the language."""
    queries = " ".join([*PANELS, *(rule["expr"] for rule in RULES)])
    return set(re.findall(r"[\w:]+", re.sub(_NOT_METRICS, " ", queries))) - _KEYWORDS
