import pytest

from chartline.files import limits
from tests.formats.samples import FILLED, SCAN, TEXT, b64, cause, cda, docx, only, page, pdf, read


def text_of(content):
    return only(content, **FILLED).text


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def sections(*bodies):
    inner = "".join(f"<component><section>{body}</section></component>" for body in bodies)
    return f"<structuredBody>{inner}</structuredBody>"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<h1>Plan</h1>\n<p>No\n  <b>fe</b>ver &amp; no&nbsp;cough<p>a<br>b", "Plan\nNo fever & no\xa0cough\na\nb"),
        ("<table><tr><td>Hb</td> <td><p>7.2</p></td></tr><tr><td>Na<td>140</table>x", "Hb\t7.2\nNa\t140\nx"),
        ("<script>s</script><!-- c --><p hidden>h</p><del>fever</del><i style='display: none'>n</i>cough", "cough"),
        ("<pre>a\n  b</pre>", "a\n  b"),
        ("4 x 10<sup>9</sup>/L on the 2<sup>nd</sup>", "4 x 10^9/L on the 2nd"),
    ],
)
def test_html(body, text):
    assert text_of(f"<!DOCTYPE html><html><head><title>t</title></head><body>{body}</body></html>") == text


def test_html_names_its_own_encoding():
    assert text_of('<html><meta charset="iso-8859-2"><p>Dvořák'.encode("latin2")) == "Dvořák"


def test_rtf():
    source = r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}Fi\'e8vre {\deleted toux}\u339?il \u-10179?\u-8704?\par Hb\cell 7\row}"
    assert text_of(source) == "Fièvre œil 😀\nHb\t7\n"
    assert "cut short" in cause(source[:-9], **FILLED)


def test_docx_is_read_with_its_changes_accepted():
    changed = f"{run('Pas de ')}<w:del>{run('toux')}</w:del><w:ins>{run('fièvre')}</w:ins>{run('x', '<w:strike/>')}"
    cells = "".join(f"<w:tc><w:p>{run(cell)}</w:p></w:tc>" for cell in ("Hb", "7"))
    body = f"<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>{changed}</w:p><w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    assert text_of(docx(body)) == "Pas de fièvre\nHb\t7"


def test_a_docx_that_unpacks_to_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_DOCUMENT_BYTES", limits.MIB)
    assert "unpacked document is larger" in cause(docx("<w:p/>" * limits.MIB), **FILLED)


def test_pdf():
    assert text_of(pdf(page(TEXT), page("Page deux"))) == f"{TEXT}\n\nPage deux"
    assert text_of(pdf(SCAN + page(TEXT + TEXT))) == TEXT + TEXT
    assert "damaged" in cause(b"%PDF-1.4 and no more", **FILLED)


def test_scans_are_named():
    assert "scanned" in cause(pdf(SCAN), **FILLED)
    assert "scanned" in cause(pdf(SCAN + page("Fax 1/1")), **FILLED)
    note, remark = read(pdf(page(TEXT), SCAN), **FILLED)
    assert (note.text.strip(), "some pages" in remark.reason) == (TEXT, True)
    assert "OCR" in cause(b"\x89PNG\r\n", **FILLED)


def test_cda_gives_its_own_fields():
    header = '<confidentialityCode code="R"/><relatedDocument typeCode="RPLC"><parentDocument><id extension="n0"/>'
    listed = '<title>Plan</title><text><list><item>a</item><item>b <content revised="delete">c</content></item>'
    listed += "</list></text>"
    content = cda(sections(listed, "<text>d</text>"), header + "</parentDocument></relatedDocument>")
    note = only(content, **FILLED)
    assert (note.patient_id, note.note_id, note.created_at) == ("007", "n1", "2024-06-15")
    assert (note.text, note.replaces, note.confidentiality) == ("Plan\na\nb\n\nd", "n0", "restricted")
    assert only(content, patient_id_type="1.4").patient_id == "other"


def test_cda_that_wraps_a_pdf():
    body = (
        f'<nonXMLBody><text mediaType="application/pdf" representation="B64">{b64(pdf(page(TEXT)))}</text></nonXMLBody>'
    )
    assert only(cda(body)).text == TEXT


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "other").write_text("elsewhere")
    for entity in ('"inner"', f'SYSTEM "{(tmp_path / "other").as_uri()}"'):
        declared = cda(sections("<text>&e;</text>")).replace("?>", f"?><!DOCTYPE d [<!ENTITY e {entity}>]>", 1)
        assert "never expanded" in cause(declared)
        assert "never expanded" in cause(declared.encode("utf-16"))


@pytest.mark.parametrize("depth", [300, 5000])
def test_deep_markup_is_refused(depth):
    assert "nested beyond" in cause("<html>" + "<div>" * depth + "x", **FILLED)
    assert "nested beyond" in cause(cda("<a>" * depth + "</a>" * depth))


def test_other_xml_is_not_taken_for_prose():
    assert "not a CDA" in cause('<Bundle xmlns="http://hl7.org/fhir"/>', **FILLED)
