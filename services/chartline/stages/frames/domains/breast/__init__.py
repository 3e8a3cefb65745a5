"""Breast imaging: its schema, sites, sizes and scores, and the following of its lesions from report to report."""

from pathlib import Path

from chartline.stages.frames.domains.breast.resolved import mark_resolved
from chartline.stages.frames.domains.breast.scores import add_subcategories, side_biopsies, side_scores
from chartline.stages.frames.domains.breast.sites import site_agreement
from chartline.stages.frames.domains.breast.sizes import date_sizes, drop_differences
from chartline.stages.frames.domains.domain import Domain

# Training reads this file. Annotation reads the copy in the bundle, which its network was trained with.
BREAST_SCHEMA = Path(__file__).with_name("schema.toml")

DOMAIN = Domain(
    site_agreement=site_agreement,
    corrections=(mark_resolved, drop_differences, date_sizes),
    conventions=(add_subcategories, side_scores, side_biopsies),
)
