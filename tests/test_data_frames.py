"""Data frames in and out of the Python API, its decisions, and what Jupyter shows."""

import json
import pickle
from datetime import date, datetime

import nbformat
import pandas
import polars
import pyarrow
import pytest
from IPython.core.interactiveshell import InteractiveShell
from lxml import html

from chartline import Chartline, InputError
from chartline.records.tables import TABLES
from chartline.store import open_store
from chartline.vocabulary import load_vocabulary
from tests.cli.running import BIOPSY, record
from tests.exports.support import visit
from tests.store.conftest import url  # noqa: F401
from tests.support import REPOSITORY

pytestmark = pytest.mark.usefixtures("own_folder")
COLUMNS = {
    "MRN": ["007", "8"],
    "note_id": [11, 12],
    "Note Date": [datetime(2024, 6, 15, 9, 30), datetime(2024, 6, 16)],
    "encounter_id": [None, 5],
    "text": [BIOPSY, "Biopsie réalisée hier."],
}
VIEWS = (
    *("patient_facts", "timeline_entries", "entry_mentions", "patient_notes", "concept_ancestors"),
    *("note_frames", "lesion_observations", "risk_scores", *TABLES),
)


@pytest.fixture(scope="module")
def api(served_bundle):
    with Chartline("sqlite://", model=served_bundle.folder) as opened:
        yield opened


@pytest.fixture
def stored(url):  # noqa: F811
    with open_store(url, load_vocabulary()) as store:
        store.save([visit(), visit("q", markup="{Fever|P o}.")])
        store.save([visit("q", "2024-07-01", "{Gout|P o}.", confidentiality="restricted")])
    with Chartline(url) as opened:
        yield opened


@pytest.mark.parametrize(
    "build",
    [
        pandas.DataFrame,
        lambda columns: pandas.DataFrame(columns).convert_dtypes().set_index(["MRN", "note_id"]),
        lambda columns: [pandas.DataFrame(columns)[:1], pandas.DataFrame(columns)[1:]],
        polars.DataFrame,
        polars.LazyFrame,
        pyarrow.table,
        lambda columns: pyarrow.table(columns).to_reader(),
    ],
)
def test_a_frame_is_read_as_its_rows_are(api, build):
    rows = [dict(zip(COLUMNS, cells, strict=True)) for cells in zip(*COLUMNS.values(), strict=True)]
    assert api.annotate(build(COLUMNS)) == api.annotate(rows)


def test_a_frame_is_ingested_once_whichever_library_holds_it(api):
    assert api.ingest(pandas.DataFrame(COLUMNS))["stored"] == 2
    assert api.ingest(polars.DataFrame(COLUMNS))["already_stored"] == 2


def test_a_bad_row_or_a_missing_column_is_named(api):
    errors = []
    assert len(api.annotate(pandas.DataFrame(COLUMNS | {"MRN": [None, "8"]}), on_error=errors.append)) == 1
    assert str(errors[0]).startswith("the data frame, row 1: the field 'patient_id' is missing")
    with pytest.raises(InputError, match="text column"):
        api.annotate(pandas.DataFrame({0: ["x"], "Body": ["y"]}))


def test_every_view_is_a_frame_in_each_library_and_takes_filters(stored):
    for view in VIEWS:
        frames = [stored.frame(view, library=name, concept="metformin") for name in ("pandas", "polars", "arrow")]
        assert len({frame.shape for frame in frames}) == 1
        assert (len(frames[0]) > 0) == (view in (*VIEWS[:5], "medications"))
    with pytest.raises(InputError, match="view must be one of concept_ancestors, entry_mentions"):
        stored.frame("restricted_patient_notes")


def test_columns_keep_their_types(stored):
    (row,) = stored.frame(concept="pneumonia", library="polars").to_dicts()
    assert (row["date"], row["earliest"], row["planned"]) == ("2021-03", date(2021, 3, 1), False)
    assert isinstance(json.loads(row["codes"]), list)
    types = stored.frame("tumours").dtypes
    assert [str(types[name]) for name in ("grade", "size_mm", "first_noted")] == ["Int64", "float64", "datetime64[s]"]


def test_filters_are_the_searchs(stored, url):  # noqa: F811
    assert [row["patient_id"] for row in stored.patients()] == ["p", "q"]
    assert [row["patient_id"] for row in stored.patients(concept="fever")] == ["q"]
    assert list(stored.frame("timeline_entries", concept="fever")["polarity"]) == ["neg", "pos"]
    assert list(stored.frame("measurements", concept="LVEF", since=2024)["upper"]) == [40]
    assert list(stored.frame(patient=["q"])["concept"]) == ["fever"]
    with Chartline(url, allow_restricted=True) as allowed:
        assert set(allowed.frame(patient="q")["concept"]) == {"fever", "gout"}


def test_a_decision_reaches_the_frames_and_is_undone(stored):
    (entry,) = stored.frame(patient="q")["id"]
    numbers = stored.decide("correct", "q", entry, changes={"date": date(2024, 6, 1)}, author="ana")
    assert list(stored.frame(patient="q")["date"]) == ["2024-06-01"]
    stored.undo(numbers, author="ana")
    assert list(stored.frame(patient="q")["date"]) == ["2024-06-15"]
    assert [(each["id"], each["state"]) for each in stored.decisions("q")] == [(numbers[0], "undone")]
    with pytest.raises(InputError, match="no such entry"):
        stored.decide("reject", "p", entry)


def test_jupyter_shows_a_notes_words_as_text(api):
    note = record("<i>", "She denies fever & <b>cough. <script>alert(1)</script>", patient_id="<u>")
    annotated = api.annotate(note)
    api.ingest(note)
    for shown in (annotated, annotated[0], api.timeline("<u>", all=True)):
        page = html.fromstring(shown._repr_html_())
        assert not page.xpath("//script | //i | //u") and "fever" in page.xpath("//s/text()")
        assert json.loads(json.dumps(shown)) == pickle.loads(pickle.dumps(shown)) == shown
    assert "fever" not in api.annotate(note | {"confidentiality": "restricted"})._repr_html_()


def test_the_example_notebook_runs(own_folder):
    notebook = nbformat.read(REPOSITORY / "examples/cohort.ipynb", as_version=4)
    nbformat.validate(notebook)
    shell, pages = InteractiveShell(ipython_dir=str(own_folder)), []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        outcome = shell.run_cell(cell.source)
        outcome.raise_error()
        pages.append(shell.display_formatter.format(outcome.result)[0].get("text/html", ""))
    assert "<s>fever</s>" in pages[1] and "tamoxifen" in pages[3] and "2024-03-11" in pages[5]
