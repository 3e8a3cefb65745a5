"""HAPI's FHIR validator, from its jars on Maven Central. Once they are fetched, it needs no network."""

import json
import subprocess
from pathlib import Path

from deploy.local.maven import jars_of
from deploy.local.process import ServerError
from tests.servers.fixtures import unavailable

HERE = Path(__file__).parent
DERIVATION = "http://hl7.org/fhir/StructureDefinition/derivation-reference"


def _derivation_reference():
    """HL7's extensions pack, which defines it, is not on Maven Central."""
    elements = [{"id": "Extension", "path": "Extension"}]
    for name, kind in (("reference", "Reference"), ("offset", "integer"), ("length", "integer")):
        part, path = f"Extension.extension:{name}", "Extension.extension"
        elements += [
            {"id": part, "path": path, "sliceName": name, "max": "1"},
            {"id": f"{part}.url", "path": f"{path}.url", "fixedUri": name},
            {"id": f"{part}.value[x]", "path": f"{path}.value[x]", "min": 1, "type": [{"code": kind}]},
        ]
    elements.append({"id": "Extension.url", "path": "Extension.url", "fixedUri": DERIVATION})
    return {
        **{"resourceType": "StructureDefinition", "url": DERIVATION, "name": "DerivationReference", "status": "active"},
        **{"kind": "complex-type", "abstract": False, "type": "Extension", "derivation": "constraint"},
        "baseDefinition": "http://hl7.org/fhir/StructureDefinition/Extension",
        "context": [{"type": "element", "expression": "Resource"}],
        "differential": {"element": elements},
    }


def errors_in(resources, folder):
    """Each error, with the position of its resource."""
    try:
        jars = jars_of("hapi", HERE / "pom.xml")
    except ServerError as error:
        unavailable(error)
    files = {folder / "definitions.ndjson": [_derivation_reference()], folder / "resources.ndjson": resources}
    for path, content in files.items():
        path.write_text("".join(f"{json.dumps(resource)}\n" for resource in content))
    java = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars}/*"]
    done = subprocess.run([*java, HERE / "Validate.java", *files], capture_output=True, text=True)
    *errors, last = (line.split("\t") for line in done.stdout.splitlines() or [done.stderr[-2000:]])
    assert last == ["validated", str(len(resources))], done.stderr[-2000:]
    return [(int(place), message) for _, place, message in errors]
