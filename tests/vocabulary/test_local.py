import pytest

from chartline.records.errors import InputError
from chartline.vocabulary import load_vocabulary
from tests.formats.samples import workbook

ROWS = [
    ["Concept", "Name", "Language", "Parents", "System", "Code"],
    ["local-regimen-b", "protocole Bé", "fr", "local-regimen", "", ""],
    ["local-regimen", "", "", "chemotherapy", "", ""],
    ["tamoxifen", "tam|TMX", "", "", "urn:example:drugs", "007"],
    ["mitral-regurgitation", "MI", "en", "", "", ""],
]


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
def test_a_file_adds_names_concepts_and_codes(tmp_path, delimiter, encoding):
    path = tmp_path / "own.csv"
    path.write_bytes("".join(delimiter.join(row) + "\r\n\r\n" for row in ROWS).encode(encoding))
    vocabulary, shipped = load_vocabulary([path]), load_vocabulary()
    assert vocabulary.match("TMX", "fr").codes == ({"system": "urn:example:drugs", "code": "007"},)
    regimen = vocabulary.match("Protocole Bé", "fr", "treatment")
    assert regimen.lasting
    assert "chemotherapy" in vocabulary.ancestors(regimen.key)
    assert vocabulary.match("MI", "en").key == "mitral-regurgitation"
    assert [concept.key for _, _, concept in vocabulary.find("On TMX.", "en")] == ["tamoxifen"]
    assert vocabulary.fingerprint != shipped.fingerprint
    assert shipped.match("TMX", "fr") is None


@pytest.mark.parametrize(
    "content",
    [
        b"Our formulary, June\n\nconcept,name,salience\ntamoxifen,TMX,0.9\n",
        b"sep=;\r\nconcept;name;salience\r\ntamoxifen;TMX;9E-01\r\n",
        b'concept|name|salience\n-|-|-\ntamoxifen|="TMX"|0,90\n(1 row)\n',
        workbook([["Our formulary"], ["concept", "name", "salience"], ["tamoxifen", "TMX", 0.9]]),
    ],
    ids=["title", "sep", "psql", "xlsx"],
)
def test_a_file_is_read_as_tables_of_notes_are(tmp_path, content):
    (tmp_path / "own").write_bytes(content)
    assert load_vocabulary([tmp_path / "own"]).match("TMX", "en").salience == 0.9


def test_a_changed_file_is_read_again(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("concept,name\ntamoxifen,tam\n")
    first = load_vocabulary([path])
    assert load_vocabulary([path]) is first
    path.write_text("concept,name\nletrozole,tam\n")
    assert load_vocabulary([path]).match("tam", "en").key == "letrozole"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no row names"),
        ("concept,name\ntamoxifn,tam", "line 2: 'tamoxifn' is not a concept"),
        ("concept,parents\nx,nowhere", "parent 'nowhere'"),
        ("concept,parents\ncancer,breast-cancer", "its own ancestor"),
        ("concept,category\nx,drug", "category must be"),
        ("concept,category\ntamoxifen,test", "is a treatment"),
        ("concept,code\ntamoxifen,1", "needs its system"),
        ("concept,salience\ntamoxifen,7", "from 0 to 1"),
        ("concept,name\ntamoxifen,a,b", "3 cells and the header 2"),
        ('concept,name\ntamoxifen,"tam', "never closed"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, message):
    path = tmp_path / "own.csv"
    path.write_text(content)
    with pytest.raises(InputError, match=message) as raised:
        load_vocabulary([path])
    assert str(path) in str(raised.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        load_vocabulary([tmp_path / "absent.csv"])
