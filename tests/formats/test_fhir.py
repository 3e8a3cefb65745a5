import json

import pytest

from chartline.formats.reading import PassedOver, ReadOptions, read_notes
from chartline.records.note import Note
from tests.formats.samples import FIELDS, TEXT, b64, bundle, cause, core, document_reference, only, read


def note(**fields):
    return only(json.dumps(document_reference(**fields)))


def report(**fields):
    base = {"resourceType": "DiagnosticReport", "id": "n1", "subject": {"reference": "Patient/007"}}
    return json.dumps(base | {"effectiveDateTime": "2024-06-15", "issued": "2024-06-20T10:00:00Z"} | fields)


def content(*attachments):
    return [{"attachment": attachment} for attachment in attachments]


@pytest.mark.parametrize(
    "subject",
    [
        {"reference": "https://example.org/fhir/Patient/007/_history/2"},
        {"reference": "Patient?identifier=urn:mrn%7C007"},
        {"reference": "#p"},
        {"identifier": {"value": "007"}},
    ],
)
def test_ways_to_name_the_patient(subject):
    contained = [{"resourceType": "Patient", "id": "p", "identifier": [{"value": "007"}]}]
    assert note(subject=subject, contained=contained).patient_id == "007"


def test_a_subject_that_is_no_patient_is_refused():
    assert "not a Patient" in cause(json.dumps(document_reference(subject={"reference": "Group/007"})))


def test_references_within_a_bundle_are_followed_and_a_bad_entry_spoils_nothing():
    document = document_reference(subject={"reference": "urn:uuid:a"}, content=content({"url": "Binary/b"}))
    patient = {"resourceType": "Patient", "id": "007", "birthDate": "1970-02-03"}
    binary = {"resourceType": "Binary", "id": "b", "contentType": "text/plain", "data": b64(TEXT)}
    outside = document_reference(content=content({"url": "https://example.org/Binary/c"}))
    _, found, fault = read(json.dumps(bundle(patient, outside, document, binary, urls=["urn:uuid:a"])))
    assert (core(found), found.birth_date) == (FIELDS, "1970-02-03")
    assert (fault.place, "never fetched" in fault.cause) == ("input, line 1, entry 2", True)


def test_statuses():
    superseded, remark = read(json.dumps(document_reference(status="superseded")))
    assert (superseded.status, "superseded" in remark.reason) == ("retracted", True)
    assert note(status="entered-in-error", content=[], date=None).status == "retracted"
    assert note(docStatus="entered-in-error").status == "retracted"
    assert only(report(status="cancelled")).status == "retracted"


def test_versions_and_relations():
    def related(code, *targets):
        relations = [{"code": code, "target": {"reference": f"DocumentReference/{target}"}} for target in targets]
        return read(json.dumps(document_reference(relatesTo=relations)))

    assert note(meta={"versionId": "10"}).version == 10
    assert related("appends", "a")[0].replaces is None
    (new,) = related("replaces", "a", "b")
    assert (new.replaces, new.feed.replaces) == ("a", ("a", "b"))


@pytest.mark.parametrize(
    ("code", "expected"), [("R", "restricted"), ("V", "restricted"), ("PSY", "restricted"), ("N", "normal")]
)
def test_security_labels(code, expected):
    assert note(securityLabel=[{"coding": [{"code": code}]}]).confidentiality == expected
    assert note(meta={"security": [{"code": code}]}).confidentiality == expected


def test_labels_that_are_not_listed():
    def labelled(system, code):
        return [{"coding": [{"system": f"http://terminology.hl7.org/CodeSystem/{system}", "code": code}]}]

    assert note(securityLabel=labelled("v3-ActCode", "NOPAT")).confidentiality == "restricted"
    assert (
        note(securityLabel=labelled("v3-ActCode", "ENCRYPT") + labelled("v3-ActReason", "TREAT")).confidentiality == ""
    )
    assert note(meta={"security": [{"system": "urn:tenant", "code": "east"}]}).confidentiality == ""
    local, remark = read(json.dumps(document_reference(securityLabel=[{"text": "Break the glass"}])))
    assert (local.confidentiality, "not one of HL7's" in remark.reason) == ("restricted", True)


@pytest.mark.parametrize(
    ("period", "creation", "day"),
    [
        ({}, None, "2024-03-02"),
        ({"start": "2019-05-01"}, None, "2019-05-01"),
        ({"start": "2024-03-01T20:00:00-06:00", "end": "2024-03-02T01:00:00-06:00"}, None, "2024-03-01"),
        ({"start": "2024-02-20T09:00:00-06:00", "end": "2024-03-05T09:00:00-06:00"}, None, "2024-03-01"),
        ({"start": "2024-02-20", "end": "2024-02-25"}, None, "2024-02-25"),
        ({"start": "2024-02-20T09:00:00-06:00"}, "2024-02-23T01:00:00Z", "2024-02-22"),
    ],
)
def test_today_is_the_local_day_of_the_care(period, creation, day):
    attached = content({"data": b64(TEXT), "creation": creation})
    assert str(note(date="2024-03-02T02:30:00Z", context={"period": period}, content=attached).day) == day


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_binary_may_be_in_another_file(tmp_path, names):
    binaries = [{"resourceType": "Binary", "id": name, "contentType": "text/plain", "data": b64(TEXT)} for name in "bc"]
    document = document_reference(content=content({"url": "https://example.org/Binary/b"}))
    for name, resources in zip(names, (binaries, [document]), strict=True):
        (tmp_path / f"{name}.ndjson").write_text("\n".join(map(json.dumps, resources)))
    found, unused = read_notes([tmp_path], ReadOptions())
    assert (core(found), "no note" in unused.reason) == (FIELDS, True)


def test_a_page_is_reported_unless_the_next_is_read_too():
    first = json.dumps(bundle(document_reference()) | {"link": [{"relation": "next", "url": "page2"}]})
    second = json.dumps(bundle(document_reference()) | {"link": [{"relation": "self", "url": "page2"}]})
    assert "only one page" in read(first)[-1].reason
    assert [type(item) for item in read(f"{first}\n{second}")] == [Note, Note]


def test_one_rendition_is_enough_and_parts_are_joined():
    html = {"contentType": "text/html", "data": b64("<p>as HTML</p>")}
    plain = [{"contentType": "text/plain; charset=iso-8859-2", "data": b64(part.encode("latin2"))} for part in "řb"]
    assert note(content=content(html, *plain)).text == "ř\n\nb"
    assert note(content=content({"contentType": "text/plain", "url": "https://example.org/a"}, html)).text == "as HTML"


def test_diagnostic_reports():
    presented = [{"data": b64(TEXT)}]
    assert core(only(report(presentedForm=presented, conclusion="Pas de fièvre."))) == FIELDS
    assert only(report(presentedForm=presented, conclusion="Bénin.")).text == f"{TEXT}\n\nBénin."
    assert only(report(conclusion="Bénin.")).source != note().source
    only(report(), PassedOver)


def test_bad_attachments_and_nesting():
    assert "not Base64" in cause(json.dumps(document_reference(content=content({"data": "Fever, no cough!"}))))
    nested = document_reference()
    for depth in range(1, 10):
        nested = bundle(nested)
        (item,) = read(json.dumps(nested))
        assert isinstance(item, Note) if depth <= 8 else "nested beyond" in item.cause


@pytest.mark.parametrize("kind", ["BUNDLE", "Documentreference", "bundle"])
def test_a_misspelled_type_is_an_error_and_not_some_other_resource(kind):
    assert "names no FHIR resource" in cause(json.dumps(document_reference(resourceType=kind)))
