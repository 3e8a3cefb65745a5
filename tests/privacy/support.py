"""A record with rows in every view and table, annotated by the shipped model."""

from sqlalchemy import inspect

from chartline.stages.pipeline import annotate_notes
from tests.store.support import rows
from tests.support import note

# Between them, they give entries, frames, lesions, a risk score and a row of each of the five tables.
TEXTS = (
    "Invasive ductal carcinoma of the left breast, diagnosed on March 12, 2024, pT1c N0 M0, stage IA, ER positive. "
    "She started doxorubicin and cyclophosphamide on April 2, 2024. Tamoxifen 20 mg daily was started in May 2024. "
    "Hemoglobin 10.2 g/dL on June 3, 2024. Appendectomy in 1998. Former smoker, 20 pack-years, quit in 2010.",
    "BILATERAL MAMMOGRAM\nLeft breast: a 12 mm mass at 2 o'clock, 4 cm from the nipple.\nIMPRESSION: BI-RADS 4.",
)


def annotated(resources, *texts, **fields):
    notes = [note(text, **fields | {"note_id": f"{fields.get('note_id', 'n')}{at}"}) for at, text in enumerate(texts)]
    return annotate_notes(notes, resources)


def views(store):
    """The sorted rows of every view that the database has."""
    with store.database.reading() as connection:
        names = inspect(connection).get_view_names()
    return {name: sorted(map(repr, rows(store, f"SELECT * FROM {name}"))) for name in names}
