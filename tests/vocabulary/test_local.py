import pytest

from chartline.records.errors import InputError
from chartline.vocabulary import load_vocabulary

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
        ("", "first line must name"),
        ("concept,name\ntamoxifn,tam", "line 2: 'tamoxifn' is not a concept"),
        ("concept,parents\nx,nowhere", "parent 'nowhere'"),
        ("concept,parents\ncancer,breast-cancer", "its own ancestor"),
        ("concept,category\nx,drug", "category must be"),
        ("concept,category\ntamoxifen,test", "is a treatment"),
        ("concept,code\ntamoxifen,1", "needs its system"),
        ("concept,salience\ntamoxifen,7", "from 0 to 1"),
        ("concept,name\ntamoxifen,a,b", "more cells than columns"),
        ('concept,name\ntamoxifen,"tam', "not CSV"),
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
