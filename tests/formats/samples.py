"""One note in every form that is read, and the means to read it."""

import base64
import csv
import io
import json
import zipfile

from chartline.formats.reading import Fault, ReadOptions, read_stream
from chartline.records.note import Note

TEXT = "Mme Dupré, 54 ans; cancer du sein gauche.\nBiopsie réalisée le 12/03/2024 à Lyon. Pas de fièvre."
FIELDS = {"patient_id": "007", "note_id": "n1", "created_at": "2024-06-15", "text": TEXT}
FILLED = {"patient_id": "p", "created_at": "2024-01-02"}


def read(content, **options):
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return list(read_stream(stream, "input", ReadOptions(**options)))


def only(content, kind=Note, **options):
    (item,) = read(content, **options)
    assert isinstance(item, kind), item
    return item


def cause(content, **options):
    return only(content, Fault, **options).cause


def core(note):
    return {name: getattr(note, name) for name in FIELDS}


def b64(content):
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def table(rows, separator=",", ending="\r\n", **dialect):
    output = io.StringIO()
    csv.writer(output, delimiter=separator, lineterminator=ending, **dialect).writerows(rows)
    return output.getvalue()


def workbook(*sheets, prepare=lambda book: None):
    import openpyxl

    book, output = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    prepare(book)
    book.save(output)
    return output.getvalue()


def segment(name, **fields):
    """`segment("PID", f3="7")` has 7 in PID-3."""
    values = {int(key[1:]): value for key, value in fields.items()}
    return "|".join([name, *(values.get(n, "") for n in range(2 if name == "MSH" else 1, max(values) + 1))])


def message(kind, *segments, patient="007^^^H^MR", sent="20240620120000", charset="", control="1"):
    header = segment("MSH", f2="^~\\&", f3="EHR", f7=sent, f9=kind, f10=control, f11="P", f12="2.5", f18=charset)
    return "\r".join([header, segment("PID", f3=patient), *segments]) + "\r"


def obx(value, kind="TX", **fields):
    return segment("OBX", f2=kind, f5=value, **fields)


def mdm(event="T02", text=TEXT, *more, txa=None, **header):
    lines = [obx(line) for line in text.split("\n")] if text else []
    document = segment("TXA", **{"f4": "20240615", "f12": "n1"} | (txa or {}))
    return message(f"MDM^{event}", document, *lines, *more, **header)


def framed(content):
    return b"\x0b" + (content.encode() if isinstance(content, str) else content) + b"\x1c\r"


def document_reference(text=TEXT, **fields):
    return {
        "resourceType": "DocumentReference",
        "id": "n1",
        "status": "current",
        "subject": {"reference": "Patient/007"},
        "date": "2024-06-15",
        "content": [{"attachment": {"contentType": "text/plain", "data": b64(text)}}],
    } | fields


def bundle(*resources, urls=()):
    entries = [{"resource": resource} for resource in resources]
    for entry, url in zip(entries, urls, strict=False):
        entry["fullUrl"] = url
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def cda(body, header=""):
    return f"""<?xml version="1.0"?>
<ClinicalDocument xmlns="urn:hl7-org:v3"><id root="1.2" extension="n1"/><effectiveTime value="20240615"/>{header}
<recordTarget><patientRole><id root="1.3" extension="007"/><id root="1.4" extension="other"/></patientRole>
</recordTarget><component>{body}</component></ClinicalDocument>"""


def docx(body):
    output = io.BytesIO()
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        member = zipfile.ZipInfo("word/document.xml")
        content = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return output.getvalue()


SCAN = b"q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q "


def page(text):
    lines = b"".join(b"(%s) ' " % line for line in text.encode("cp1252").split(b"\n"))
    return b"BT /F 10 Tf 14 TL 20 700 Td " + lines + b"ET"


def pdf(*pages):
    font = b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    kids = b" ".join(b"%d 0 R" % (3 + 2 * n) for n in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))]
    for content in pages:
        layout = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources%s/Contents %d 0 R>>"
        objects += [layout % (font, len(objects) + 2), b"<</Length %d>>stream\n%s\nendstream" % (len(content), content)]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def rtf(text):
    escaped = "".join(c if c.isascii() else f"\\'{c.encode('cp1252').hex()}" for c in text)
    return "{\\rtf1\\ansi\\ansicpg1252 " + escaped.replace("\n", "\\par ") + "}"


def attached(content, media_type=""):
    return json.dumps(document_reference(content=[{"attachment": {"contentType": media_type, "data": b64(content)}}]))


def every_form():
    rows, lines = [list(FIELDS), list(FIELDS.values())], TEXT.split("\n")
    french = [rows[0], ["007", "n1", "15/06/2024", TEXT]]
    narrative = "<br/>".join(lines)
    forms = {
        "json lines": json.dumps(FIELDS) + "\n",
        "json list": json.dumps([FIELDS], indent=2),
        "excel csv": table(french, ";").encode("cp1252"),
        "utf-16 tsv": table(rows, "\t").encode("utf-16"),
        "xlsx": workbook(rows),
        "latin-1 hl7": mdm(charset="8859/1").encode("latin-1"),
        "mllp hl7": framed(mdm()),
        "oru": message("ORU^R01", segment("OBR", f3="n1", f7="20240615"), obx("\\.br\\".join(lines), "FT")),
        "pdf in hl7": mdm("T02", "", obx(f"^AP^PDF^Base64^{b64(pdf(page(TEXT)))}", "ED")),
        "fhir": json.dumps(document_reference(), indent=2),
        "bundle": json.dumps(bundle(document_reference())),
        "rtf in fhir": attached(rtf(TEXT)),
        "html in fhir": attached(narrative, "text/html"),
        "docx in fhir": attached(docx("".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in lines))),
        "cda": cda(
            f"<structuredBody><component><section><text>{narrative}</text></section></component></structuredBody>"
        ),
    }
    return {name: form.encode() if isinstance(form, str) else form for name, form in forms.items()}
