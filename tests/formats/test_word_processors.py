"""What a page shows and its source does not spell out: symbol fonts, hidden text, tick boxes and packaging."""

import io
import zipfile

import pytest

from tests.formats.samples import FILLED, TEXT, b64, cause, cda, docx, mdm, obx, only, pdf, read, rtf

FONTS = (
    r"{\fonttbl{\f0 Arial;}{\f1\fcharset2{\*\panose 0505}Symbol;}{\f2\fcharset2 Wingdings;}{\f3 Wingdings 2;}"
    r"{\f4 Segoe UI Symbol;}}"
)


def text_of(content):
    return only(content, **FILLED).text


def form_field(instruction, settings, result=""):
    return rf"{{\field{{\*\fldinst {instruction} {{\*\formfield{{{settings}}}}}}}{{\fldrslt {result}}}}}"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"50 {\f1 m}g, 5 \f1\'6d\f0 g, 2 {\f1\u-3987\'6d}g, 1 {\f4 m}g", "50 µg, 5 µg, 2 µg, 1 mg"),
        (r"\f1\'b3 b\plain -hCG {\f1\'a3\'b1\'ad}", "≥ β-hCG ≤±↑"),
        (r'50 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 10}{\fldrslt\f1 m}}g', "50 µg"),
        (r"a{\v hint {\b \'e9\u339?}}b \v x\v0 c \strike y\strike0 d \striked1 z\plain e", "ab c d e"),
        (r"\deleted old\deleted0 new {\strike x{\strike0 kept}}", "new kept"),
        (r"{\f2\'a8} a {\f2\'fe} b {\f2 o} c {\f2\u-3843?} d {\f3\'a3} e {\f3 R} f", "☐ a ☑ b ☐ c ☒ d ☐ e ☑ f"),
        (form_field("FORMCHECKBOX", r"\fftype1\ffres0\ffdefres1") + " a", "☐ a"),
        (form_field("FORMCHECKBOX", r"\fftype1\ffres25\ffdefres1{\*\ffname Box}", r"\u9746?") + " a", "☒ a"),
        (form_field("FORMDROPDOWN", r"\fftype2\ffres1{\*\ffl Has}{\*\ffl Denies}") + " fever", "Denies fever"),
        (form_field("FORMTEXT", r"\fftype0{\*\ffdeftext none}", "cough"), "cough"),
        (r'{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt{see here}}}', "see here"),
        (r"4 x 10{\super 9}/L on the 2{\super nd}, 10\super 1\b 2\nosupersub /L", "4 x 10^9/L on the 2nd, 10^12/L"),
        (r"a{\pict\bin3 }{}}b \{c\} \\", "ab {c} \\"),
    ],
)
def test_rtf(body, text):
    assert text_of(rf"{{\rtf1\ansi\deff0{FONTS}{body}}}") == text


def test_what_follows_an_rtf_document():
    assert text_of(rtf("Cough.") + "EXPORT-ID {4471}\0") == "Cough."
    assert text_of(rtf("Cough.") + "\r\n" + rtf("Addendum.")) == "Cough.\nAddendum."
    assert "goes on after" in cause(rtf("Cough.") + r"No fever.\par}", **FILLED)
    note, remark = read(r"{\rtf1 No {\b evidence}", **FILLED)
    assert (note.text, "cut short" in remark.reason) == ("No evidence", True)


def run(inner, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr>{inner if inner.startswith('<') else f'<w:t>{inner}</w:t>'}</w:r>"


def field_data(inner):
    return run(f"<w:fldChar><w:ffData>{inner}</w:ffData></w:fldChar>")


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g") + run('<w:sym w:font="Symbol" w:char="F0B3"/>'), "µg≥"),
        (run('<w:sym w:font="Wingdings" w:char="F0A8"/>') + run('<w:sym w:font="Wingdings" w:char="00FE"/>'), "☐☑"),
        (field_data('<w:checkBox><w:default w:val="0"/></w:checkBox>'), "☐"),
        (field_data('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), "☒"),
        (field_data('<w:ddList><w:result w:val="1"/><w:listEntry w:val="a"/><w:listEntry w:val="b"/></w:ddList>'), "b"),
        (run("10") + run("9", '<w:vertAlign w:val="superscript"/>'), "10^9"),
        (run("a", '<w:rStyle w:val="Hint"/>') + run("b", '<w:rStyle w:val="Hint"/><w:vanish w:val="0"/>'), "b"),
    ],
)
def test_docx(body, text):
    file = io.BytesIO(docx(f"<w:p>{body}</w:p>"))
    styles = '<style styleId="Hidden"><rPr><vanish/></rPr></style><style styleId="Hint"><basedOn val="Hidden"/></style>'
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("word/styles.xml", f"<styles>{styles}</styles>")
    assert text_of(file.getvalue()) == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("50 <font face=Symbol>m</font>g, <span style=\"font-family:'Wingdings'\">¨þ</span>", "50 µg, ☐☑"),
        ("<input type=checkbox>a<br><input type=radio checked>b", "☐ a\n☒ b"),
        (
            "<select><option>Has<option selected>Denies</select> <input value=fever><input type=hidden value=x>",
            "Denies fever",
        ),
        ("<i class='x hint'>a</i><i style='visibility:hidden'>b</i><i class=screen>c</i>", "c"),
    ],
)
def test_html(body, text):
    sheet = "<style><!-- i.hint, .y {display: none} @media print {.screen {display: none}} --></style>"
    assert text_of(f"<html><head>{sheet}</head><body>{body}</body></html>") == text


def test_pdf_with_a_symbol_font_under_private_characters():
    mapping = b"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <6D> <F06D> endbfchar"
    content = pdf(b"BT /F 10 Tf 20 700 Td (50 m) Tj ET")
    content = content.replace(b"Helvetica/Encoding/WinAnsiEncoding", b"SymbolMT/ToUnicode 9 0 R")
    stream = b"9 0 obj\n<</Length %d>>stream\n%s\nendstream\nendobj\ntrailer" % (len(mapping), mapping)
    assert text_of(content.replace(b"trailer", stream)) == "50 µ"


def test_a_pdf_form_is_pointed_out():
    content = pdf(b"BT /F 10 Tf 20 700 Td (Diabetes) Tj ET").replace(b"/Catalog", b"/Catalog/AcroForm<</Fields[]>>")
    assert "tick boxes were not read" in read(content, **FILLED)[1].reason


DOCUMENT = cda(
    f"<structuredBody><component><section><text>{TEXT.splitlines()[0]}</text></section></component></structuredBody>"
)
HEADER = 'MIME-Version: 1.0\r\nContent-Type: multipart/mixed;\r\n boundary="B"\r\n\r\n'
CDA_PART = f"--B\r\nContent-Type: text/xml\r\nContent-Transfer-Encoding: BASE64\r\n\r\n{b64(DOCUMENT)}\r\n"
PACKAGE = f"{HEADER}{CDA_PART}--B--"


def in_hl7(package, line_end="\\X0D0A\\"):
    return mdm("T02", "", obx("^multipart^x-hl7-cda-level-one^A^" + package.replace("\r\n", line_end), "ED"))


@pytest.mark.parametrize(
    "content",
    [
        in_hl7(PACKAGE),
        in_hl7(PACKAGE, "\\X0D\\"),
        in_hl7(PACKAGE, "\\.br\\"),
        in_hl7(PACKAGE.removeprefix(HEADER)),
        in_hl7(f"{HEADER}--B\r\nContent-Type: text/xml\r\n\r\n{DOCUMENT.replace(chr(10), '')}\r\n--B--"),
        mdm("T02", "", obx(f"^multipart^^Base64^{b64(PACKAGE)}", "ED")),
        PACKAGE,
    ],
    ids=["crlf", "cr", "br", "no header", "not encoded", "base64", "file"],
)
def test_cda_in_mime_gives_its_narrative(content):
    note = only(content)
    assert (note.patient_id, note.text) == ("007", TEXT.splitlines()[0])


def test_what_a_mime_package_holds_besides_is_reported():
    image = "--B\r\nContent-Type: image/png\r\nContent-Transfer-Encoding: base64\r\n\r\niVBORw0KGgo=\r\n"
    note, remark = read(in_hl7(f"{HEADER}{CDA_PART}{image}--B--"))
    assert (note.text, "image" in remark.reason) == (TEXT.splitlines()[0], True)
    assert "cut short" in cause(in_hl7(PACKAGE[:-40]))
