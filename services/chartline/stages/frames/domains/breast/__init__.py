"""Breast imaging: its schema, the geometry of its sites, and the following of its lesions from report to report."""

from pathlib import Path

from chartline.stages.frames.domains.breast.sites import site_agreement
from chartline.stages.frames.domains.domain import Domain

# Training reads this file. Annotation reads the copy in the bundle, which its network was trained with.
BREAST_SCHEMA = Path(__file__).with_name("schema.toml")

DOMAIN = Domain(site_agreement=site_agreement)
