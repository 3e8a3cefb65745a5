"""These walk every format and table that `export` offers, so a new one is covered."""

import base64
import json
import re
from dataclasses import asdict, dataclass, fields
from datetime import date, timedelta

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chartline.cli.export import Export
from chartline.formats.timelines import deidentifying
from chartline.formats.timelines.deidentifying import deidentified
from chartline.formats.timelines.pseudonyms import Key, Shift
from chartline.records.chart import Chart
from chartline.records.dates import bounds, span_days
from chartline.records.decision import Decision
from chartline.records.entry import Citation, Conflict, Entry, Filters, Timeline
from chartline.records.lesion import Lesion, Observation
from chartline.records.tables import TABLES, Calendar, Day, Staging
from chartline.store import AccessLog, open_store
from chartline.vocabulary import load_vocabulary
from tests.cli.running import run
from tests.privacy.support import TEXTS, annotated
from tests.stages.timeline.support import written
from tests.store.support import rows
from tests.support import note

SECRET = "a key that is long enough"
PATIENT, ALIAS = "7391562", "zqalias"
# Every planted word begins with zq. The rest are ids, dates and a time.
MARKERS = re.compile(
    r"zq|7391562|8462019|5550173|2024-06-15|2024-03-12|2024-04-02|2024-06-03|1927|2023-02-17|13:47", re.I
)
KEY = Key(SECRET)


@pytest.fixture(scope="module")
def planted(tmp_path_factory, resources):
    """A database with a marker wherever a note, a feed or a user can put one."""
    about = {
        **{name: f"zq{name}" for name in ("source", "note_type", "encounter_id", "replaces")},
        **{"metadata": {"zqkey": "zqvalue"}, "birth_date": "1927-02-17", "patient_id": PATIENT},
    }
    marked = (
        "Zqanna Zqsmith, 97, MRN 8462019, was {born|O b in:b} on {2/17/1927|date 1927-02-17 #b}. Has {Zqanna|P o} and "
        "{Zqsmith fracture|P o}. {Hemoglobin|T o} {8462019|V}. {Sodium|T o} {zqlow 5550173|V}. {Age|T o} {97|V}. "
        "{Creatinine|T o} {2023-02-17|V}. {Zqtest|T o} {5550173|V}. Takes {zqdrug|R bo} {5 zqunits|V}."
    )
    texts = (*TEXTS, "Dr Zqwho stopped metformin 500 mg because Zqanna's zqcat was ill. Potassium 4.1 zqunits.")
    url = f"sqlite:///{tmp_path_factory.mktemp('planted')}/db"
    with open_store(url, resources.vocabulary) as store:
        store.save(annotated(resources, *texts, **about, note_id="zqnote", created_at="2024-06-15T13:47:00"))
        store.save([written("2024-06-15", marked, **about | {"patient_id": ALIAS}, note_id="8462019")])
        store.alias(ALIAS, PATIENT, "zqauthor", "zqreason")
        for word, changes in (
            ("Appendectomy", {"label": "zqlabel", "value": "zqvalue", "unit": "zqunit", "date": "2023-02-17"}),
            ("Tamoxifen", {"label": "zqlabel", "value": "5550173", "unit": "mg"}),
        ):
            span = {"begin": (begin := TEXTS[0].index(word)), "end": begin + len(word)}
            note = {"patient_id": PATIENT, "source": "zqsource", "note_id": "zqnote0"}
            store.decide([Decision(kind="correct", author="zqby", reason="zqwhy", changes=changes, **note, **span)])
        yield store


def exported(store, folder, *flags):
    """The names and the contents of all the files, as text."""
    folder.mkdir()
    run("export", "--db", store.name, "-o", folder / "out", *flags)
    found = []
    for file in sorted(each for each in folder.rglob("*") if each.is_file()):
        is_parquet = file.read_bytes().startswith(b"PAR1")
        found += [file.name, str(pyarrow.parquet.read_table(file).to_pylist()) if is_parquet else file.read_text()]
    # FHIR encodes an attachment, and the time of the export is no patient's.
    text = re.sub(r'"data": ?"([^"]*)"', lambda data: base64.b64decode(data[1]).decode(), "\n".join(found))
    return re.sub(rf"{date.today()}[ T][0-9:]+", "", text)


@pytest.mark.parametrize(
    "flags",
    [
        *(("--format", each.value, "--all") for each in Export),
        *(("--table", name, "--format", form) for name in TABLES for form in ("csv", "parquet")),
    ],
    ids=" ".join,
)
def test_no_marker_is_in_any_export(planted, tmp_path, monkeypatch, flags):
    monkeypatch.setenv("CHARTLINE_PSEUDONYM_KEY", SECRET)
    plain, hidden = exported(planted, tmp_path / "a", *flags), exported(planted, tmp_path / "b", *flags, "--deidentify")
    has_rows = "--table" not in flags or getattr(planted.timeline(PATIENT), flags[1])
    assert bool(MARKERS.search(plain)) == bool(has_rows)
    assert MARKERS.findall(re.sub("[0-9a-f]{20,}|[0-9a-f-]{36}", "", hidden)) == []
    assert KEY.pseudonym("patient", PATIENT) in hidden or not has_rows
    assert "pseudonymised" in AccessLog(planted).latest(1, PATIENT)[0].action


def test_it_needs_a_key_and_only_the_same_key_gives_the_same_extract(planted, tmp_path, monkeypatch):
    monkeypatch.delenv("CHARTLINE_PSEUDONYM_KEY", raising=False)
    assert "CHARTLINE_PSEUDONYM_KEY" in run("export", "--db", planted.name, "--deidentify", status=1).err
    extracts = []
    for number, secret in enumerate((SECRET, SECRET, f"{SECRET}!")):
        monkeypatch.setenv("CHARTLINE_PSEUDONYM_KEY", secret)
        extracts.append(exported(planted, tmp_path / str(number), "--deidentify"))
    assert extracts[0] == extracts[1]
    assert not set(extracts[0].splitlines()[2:]) & set(extracts[2].splitlines())


def test_facts_intervals_precision_and_links_are_kept(planted):
    plain = planted.timeline(PATIENT, Filters(all=True))
    hidden = deidentified(plain, KEY, planted.vocabulary)
    pairs = [(a, b) for a, b in zip(plain.entries, hidden.entries, strict=True) if a.concept != "birth"]
    assert [(a.concept, a.polarity, len(a.date or "")) for a, _ in pairs] == [
        (b.concept, b.polarity, len(b.date or "")) for _, b in pairs
    ]
    days = [(a.date, b.date) for a, b in pairs if len(a.date or "") == 10] + [
        (a.last_noted, b.last_noted) for a, b in pairs
    ]
    (shift,) = {date.fromisoformat(a) - date.fromisoformat(b) for a, b in days}
    assert (len({a for a, _ in days}) >= 4, shift > timedelta(180)) == (True, True)
    assert all((b.earliest, b.latest) == tuple(map(str, bounds(b.date))) for a, b in pairs if a.date == "2024-05")
    assert not any("97" in (entry.value or "") for entry in hidden.entries)
    assert 97 not in [each.number for each in hidden.measurements]
    (born,) = (entry for entry in hidden.entries if entry.concept == "birth")
    assert born.date == str(int(hidden.entries[-1].last_noted[:4]) - 90)
    assert {("hemoglobin", 10.2, "g/dL")} <= {(each.concept, each.number, each.unit) for each in hidden.measurements}
    assert {"10.2", "10.2 g/dL"} & {entry.value for entry in hidden.entries}
    assert ("metformin", 500, "mg") in {(each.concept, each.dose, each.dose_unit) for each in hidden.medications}
    assert {row.entry_id for name in TABLES for row in getattr(hidden, name)} <= {entry.id for entry in hidden.entries}


def filled(kind):
    """A record with a marker in every field that can hold text, and a record of each kind in every list."""
    nested = {"entries": Entry, "mentions": Citation, "conflicts": Conflict, "lesions": Lesion, "stagings": Staging}
    nested |= {"observations": Observation, "risk_scores": Observation, **TABLES}
    dates = ("date", "end_date", "earliest", "latest", "first_noted", "last_noted")

    def value(field):
        if field.name in nested:
            return (filled(nested[field.name]),)
        if field.name in dates or field.type in (Calendar, Day):
            return "2024-06-15"
        if "tuple" in str(field.type):
            return ({"code": "zq"},) if field.name == "codes" else ("zq",)
        return "zq" if "str" in str(field.type) else 1

    return kind(**{field.name: value(field) for field in fields(kind)})


def test_no_field_of_any_record_lets_text_through():
    hidden = deidentified(filled(Timeline), KEY, load_vocabulary())
    assert all(getattr(hidden, name) for name in TABLES)
    assert MARKERS.findall(re.sub("[0-9a-f]{20,}", "", json.dumps(asdict(hidden)))) == []


@pytest.mark.parametrize(("born", "age"), [("1927-02-17", 90), ("1934-06-14", 90), ("1960-06-15", 64)])
def test_everyone_over_89_appears_to_be_90(born, age):
    chart = Chart(timeline=Timeline(patient_id="p"), notes=(note("Well."),), birth_date=born)
    hidden = deidentified(chart, KEY, load_vocabulary())
    assert hidden.notes[0].day.year - int(hidden.birth_date) == age


def test_omops_numbers_do_not_join_an_extract_to_another_export(planted, tmp_path, monkeypatch):
    monkeypatch.setenv("CHARTLINE_PSEUDONYM_KEY", SECRET)
    exported(planted, tmp_path / "a", "--format", "omop-cdm")
    exported(planted, tmp_path / "b", "--format", "omop-cdm", "--deidentify")
    assert len(rows(planted, "SELECT DISTINCT kind FROM omop_ids WHERE kind LIKE '%person'")) == 2


def test_a_field_with_no_rule_is_emptied(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Grown(Timeline):
        required: str
        optional: int | None = None
        rows: tuple = ()

    monkeypatch.setitem(deidentifying._RULES, Grown, deidentifying._RULES[Timeline])
    hidden = deidentified(Grown(patient_id="p", required="zq", optional=97, rows=("zq",)), KEY, load_vocabulary())
    assert (hidden.required, hidden.optional, hidden.rows) == ("", None, ())


@given(st.integers(27, 183), st.dates(date(1960, 1, 1), date(2030, 1, 1)))
def test_a_vague_date_stays_as_vague_and_near_and_gives_no_shift_away(weeks, day):
    shift, moved = Shift(7 * weeks, date(2030, 1, 1)), day - timedelta(weeks=weeks)
    for value in (str(day), "{}-W{:02}".format(*day.isocalendar()), str(day)[:7], str(day)[:4]):
        first, last = bounds(shifted := shift.calendar(value))
        assert (len(shifted), "W" in shifted, shifted != value) == (len(value), "W" in value, True)
        slack = timedelta(span_days(value) // 2 + 4 if span_days(value) > 7 else 0)
        assert first - slack <= moved <= last + slack
        assert [shift.bound(str(edge), end, value) for end, edge in enumerate(bounds(value))] == [str(first), str(last)]
    assert shift.bound(f"{day.year}-01-01", 0, None).endswith("-01-01")
