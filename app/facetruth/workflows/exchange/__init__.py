"""Import, export and convert labels."""

from facetruth.workflows.exchange.converting import convert_labels
from facetruth.workflows.exchange.exporting import export_labels, suggested_format, suggested_place
from facetruth.workflows.exchange.importing import (
    Imported,
    ImportPlan,
    import_labels,
    plan_edited,
    plan_import,
)

__all__ = [
    "ImportPlan",
    "Imported",
    "convert_labels",
    "export_labels",
    "import_labels",
    "plan_edited",
    "plan_import",
    "suggested_format",
    "suggested_place",
]
