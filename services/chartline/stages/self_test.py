"""Tells a note that breaks a stage from an installation in which every note would."""

from chartline.records.document import Document
from chartline.records.errors import ChartlineError, InternalError, describe
from chartline.records.note import Note
from chartline.stages.pipeline import ANNOTATION_STAGES, run_stage
from chartline.stages.resources import Resources

# Between them, they give every stage something to do.
_TEXTS = (
    "She had a core biopsy on March 12, 2024. The biopsy showed a carcinoma. She denies fever.",
    "Mammographie bilatérale du 12 mars 2024. Masse de 12 mm du sein gauche, sans adénopathie. ACR 4.",
)
_NOTES = [Note(patient_id="-", note_id="-", created_at="2024-06-15", text=text) for text in _TEXTS]


def raise_if_broken(resources: Resources, last_stage: str | None = None) -> None:
    """Runs the stages, up to `last_stage`, on notes that are known to be good. Raises InternalError if one fails."""
    documents = [Document(note) for note in _NOTES]
    for stage in ANNOTATION_STAGES:
        try:
            documents = run_stage(stage.name, documents, resources)
        except ChartlineError:
            raise
        except Exception as error:
            raise InternalError(
                f"the stage {stage.name} fails whatever the note, with {describe(error)}: "
                "the installation is at fault, so install Chartline again in a new environment"
            ) from None
        if stage.name == last_stage:
            return
