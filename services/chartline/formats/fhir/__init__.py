"""Notes from FHIR R4 DocumentReference and DiagnosticReport resources, alone or in Bundles. Nothing is fetched."""

from chartline.formats.fhir.resources import read_resource

__all__ = ["read_resource"]
