"""The examples in the docs of the last release still work.

Those that need no server and no training are run here. The other commands are checked against today's options, and the
tests of streaming, deployment and training run them.
"""

import doctest
import enum
import json
import re
import shlex
import shutil
import typing
from pathlib import Path

import pytest
import typer

from chartline.cli.main import app
from chartline.store import open_store
from chartline.training.corpora.exchange.label_map import read_label_map
from chartline.training.recipe import read_recipe
from chartline.vocabulary import load_vocabulary
from tests.cli.running import json_lines, record, run, timeline
from tests.docs.examples import blocks, chartline_commands, run_commands
from tests.formats import samples
from tests.stages.timeline.support import written
from tests.store.test_sql import ANSWERS, RECORDS
from tests.support import REPOSITORY
from tests.web.support import serving

pytestmark = pytest.mark.usefixtures("own_folder")

RELEASED = (Path(__file__).parent / "released/0.1.0.md").read_text(encoding="utf-8")
PAGES = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", RELEASED, re.S | re.M))
CURRENT = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def choices_of(annotation):
    if isinstance(annotation, enum.EnumType):
        return [member.value for member in annotation]
    return [choice for part in typing.get_args(annotation) for choice in choices_of(part)]


def check_options(arguments):
    """Fails unless the command exists, and has each option and each choice that the arguments name."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    options = {name: option for option in command.params for name in option.opts}
    declared = typing.get_type_hints(command.callback)
    words = [word.strip("[]") for word in arguments]
    for word, value in zip(words, [*words[1:], None], strict=False):
        if word.startswith("-") and word not in ("-", "--help"):
            choices = choices_of(declared.get(options[word].name))
            assert not choices or value in choices, (word, value)


@pytest.mark.parametrize("command", ["exprot", "export --formt csv", "export --format docx", "annotate --date-order x"])
def test_the_check_finds_a_wrong_command(command):
    with pytest.raises((KeyError, AssertionError)):
        check_options(command.split())


def test_every_released_command_has_its_options():
    commands = [arguments for arguments, _ in chartline_commands(RELEASED)]
    assert len(commands) > 50
    for arguments in commands:
        check_options(arguments)


@pytest.mark.parametrize("page", CURRENT, ids=lambda page: page.name)
def test_every_command_in_todays_docs_has_its_options(page):
    for arguments, _ in chartline_commands(page.read_text(encoding="utf-8")):
        check_options(arguments)


def test_make_has_the_released_targets():
    targets = re.findall(r"^([\w -]+):", (REPOSITORY / "Makefile").read_text(), re.M)
    assert set(re.findall(r"^make ([\w-]+)", RELEASED, re.M)) <= set(" ".join(targets).split())


def test_readme():
    Path("notes.jsonl").write_text(re.search(r"echo '(.*)' > notes.jsonl", PAGES["README.md"])[1])
    assert "2024-03-04" in run_commands(PAGES["README.md"], skipping=["serve"])[-1].out


def test_python():
    examples = doctest.DocTestParser().get_doctest(PAGES["docs/python.md"], {}, "python.md", None, 0)
    # The page lets later versions add keys to the counts.
    (counts,) = [example for example in examples.examples if example.source == "counts\n"]
    counts.source, counts.want = f"{counts.want.strip()}.items() <= counts.items()\n", "True\n"
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted > 10 and not outcome.failed


def test_vocabulary():
    exec(*blocks(PAGES["docs/vocabulary.md"], "python"), {})
    for example in blocks((REPOSITORY / "docs/vocabulary.md").read_text(encoding="utf-8"), "python"):
        exec(example, {})
    Path("own.csv").write_text(*blocks(PAGES["docs/vocabulary.md"], "csv"))
    assert load_vocabulary([Path("own.csv")]).match("protocole B", "fr").key == "regimen-b"


def test_formats():
    Path("letters/007").mkdir(parents=True)
    files = {
        "feed.hl7": samples.mdm().encode(),
        "DocumentReference.ndjson": json.dumps(samples.document_reference()).encode(),
        "NOTE.csv": b"note_id,person_id,note_date,note_text\n9,007,2024-06-15,Fever.\n",
        "export.xlsx": samples.workbook([["Dossier", "Le", "Corps"], ["007", "03/04/2024", "Toux."]]),
        "letter.pdf": samples.pdf(samples.page("Cough.")),
        "letters/007/2024-06-16_letter.txt": b"Asthma.",
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    run_commands(PAGES["docs/formats.md"], skipping=["listen"])
    assert timeline("007")["note_count"] == 6
    assert json.loads(Path("bundle.json").read_text())["resourceType"] == "Bundle"
    assert all("biopsy" in Path(name).read_text() for name in ("timelines.csv", "note_nlp.csv"))


def test_the_notes_that_are_shown():
    notes = [blocks(PAGES[f"docs/{page}.md"], "json")[0] for page in ("annotations", "formats")]
    assert [note["note_id"] for note in run("annotate", "-", stdin="".join(notes).encode()).lines] == ["n1", "n1"]


def test_timelines_and_decisions():
    # The examples name the span 120:131 of note n7.
    markup = "." * 118 + "\n\n{Mastectomie|R b} faite.\n{Fever|P o}."
    with open_store("sqlite:///chartline.db", load_vocabulary()) as store:
        store.save([written("2011-01-01", markup, patient_id="p1", note_id="n7")])
    Path("notes.jsonl").write_bytes(json_lines(record()))
    (fever,) = [entry["id"] for entry in timeline("p1")["entries"] if entry["concept"] == "fever"]
    run_commands(PAGES["docs/timelines.md"], ID=fever)
    decisions = json.loads(run("decisions", "list", "--format", "json").out)
    assert [(d["kind"], d["state"]) for d in decisions] == [
        ("reject", "active"),
        ("correct", "active"),
        ("confirm", "undone"),
        ("alias", "undone"),
    ]


@pytest.mark.parametrize("dialect", ["SQLite", pytest.param("PostgreSQL", marks=pytest.mark.postgres)])
def test_sql(dialect, request):
    url = "sqlite://" if dialect == "SQLite" else request.getfixturevalue("postgres_url")
    queries = [
        q for q in blocks(PAGES["docs/sql.md"], "sql") if not q.startswith("--") or q.startswith(f"-- {dialect}")
    ]
    with open_store(url, load_vocabulary()) as store:
        store.save(RECORDS)
        store.alias("anne-2", "anne", "ana")
        with store.database.reading() as connection:
            found = [[" ".join(map(str, row)) for row in connection.exec_driver_sql(query)] for query in queries]
            assert connection.exec_driver_sql(*blocks(PAGES["docs/frames.md"], "sql")).all() == []
    assert found == list(ANSWERS.values())


def test_http(resources):
    script = blocks(PAGES["docs/viewer.md"], "sh")[2].replace("\\\n", " ")
    with (
        open_store("sqlite:///chartline.db", resources.vocabulary) as store,
        serving(store, lambda: resources) as client,
    ):
        answers = []
        for call in script.split("curl ")[1:]:
            address, *rest = shlex.split(call)
            path, options = address.removeprefix("localhost:8000"), dict(zip(rest[::2], rest[1::2], strict=True))
            headers = dict([options["-H"].split(": ")]) if options else {}
            answers.append(
                client.request("POST" if options else "GET", path, content=options.get("-d"), headers=headers)
            )
    assert [answer.is_success for answer in answers] == [True] * 3
    assert answers[1].json()["items"][0]["patient_id"] == "p1"
    run_commands(PAGES["docs/viewer.md"], skipping=["serve"], PATIENT="p1")
    assert "2024-03-11" in Path("patient.html").read_text(encoding="utf-8")


def test_settings_files():
    Path("recipe.toml").write_text(*blocks(PAGES["docs/training.md"], "toml"))
    assert read_recipe(Path("recipe.toml")).seed == 7
    for labels in blocks(PAGES["docs/corpora.md"], "toml"):
        Path("labels.toml").write_text(labels)
        read_label_map(Path("labels.toml"))


def test_from_annotations_to_brat_and_back():
    Path("notes.jsonl").write_bytes(json_lines(record()))
    Path("labels.toml").write_text("")
    page = PAGES["docs/corpora.md"]
    run_commands(page, skipping=["evaluate", "convert"])
    run("convert", "to-correct", "i2b2", "--from", "brat", "--to", "i2b2-2011")
    Path("to-correct").rename("corrected")
    run_commands(page, skipping=["annotate"])
    (converted,) = Path("out").rglob("*conll")
    shutil.copy(converted, "key.conll")
    shutil.copy(converted, "response.conll")
    assert json.loads(run_commands(PAGES["docs/evaluation.md"], skipping=["evaluate"])[0].out)
