"""HAPI's FHIR validator, from its jars on Maven Central. Once they are fetched, it needs no network."""

import json
import subprocess
from pathlib import Path

from deploy.local.maven import jars_of
from deploy.local.process import ServerError
from tests.servers.fixtures import unavailable

HERE = Path(__file__).parent


def errors_in(resources, folder):
    """Each error, with the position of its resource."""
    try:
        jars = jars_of("hapi", HERE / "pom.xml")
    except ServerError as error:
        unavailable(error)
    file = folder / "resources.ndjson"
    file.write_text("".join(f"{json.dumps(resource)}\n" for resource in resources))
    java = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars}/*"]
    done = subprocess.run([*java, HERE / "Validate.java", file], capture_output=True, text=True)
    *errors, last = (line.split("\t") for line in done.stdout.splitlines() or [done.stderr[-2000:]])
    assert last == ["validated", str(len(resources))], done.stderr[-2000:]
    return [(int(place), message) for _, place, message in errors]
