import pytest

from docflow.model.errors import DecodeError
from docflow.reading import plain
from docflow.reading.partitioning import reader
from tests.support.reading import read
from tests.unit.reading.test_damage import INPUTS, rewritten


@pytest.mark.parametrize(
    ("fault", "status", "code"),
    [
        (KeyError("a secret"), "failed", "reader-error"),
        (ImportError("a secret", name="docflow.reading.moved"), "failed", "reader-error"),
        (ImportError("No module named 'xlrd'", name="xlrd"), "failed", "missing-program"),
        (RecursionError(), "rejected", "too-large"),
    ],
)
def test_an_exception_that_a_reader_does_not_explain_gets_a_code(monkeypatch, fault, status, code):
    def faulty(source):
        raise fault

    monkeypatch.setattr(plain, "read", faulty)

    with pytest.raises(DecodeError) as raised:
        read("a.txt", "Text.")

    assert (raised.value.status, raised.value.code) == (status, code)
    assert "secret" not in raised.value.message


def test_a_reader_error_names_the_fault_and_the_other_reader(monkeypatch):
    monkeypatch.setattr(plain, "read", lambda source: source.misspelt)

    with pytest.raises(DecodeError, match=r"as text \(AttributeError at docflow/") as raised:
        read("a.txt", "Text.")

    assert "`docflow reprocess --failed --reader unstructured`" in raised.value.message


@pytest.mark.parametrize(
    ("name", "member", "content"),
    [
        ("rules.docx", "word/fontTable.xml", None),
        ("rules.docx", "word/_rels/document.xml.rels", None),
        ("rules.pptx", "ppt/slides/slide2.xml", None),
        ("rules.pptx", "ppt/slides/_rels/slide3.xml.rels", None),
        ("rents.xlsx", "docProps/core.xml", b"<cut"),
        ("rules.epub", "EPUB/text/title_page.xhtml", None),
    ],
)
def test_damage_that_stops_only_unstructured_is_corrupt_under_it(name, member, content):
    data = rewritten(INPUTS / name, member, lambda _: content)

    with pytest.raises(DecodeError, match="reader option to native") as raised:
        read(name, data, reader="unstructured")

    assert (raised.value.status, raised.value.code) == ("rejected", "corrupt")
    assert "Tenant" in read(name, data).text


@pytest.mark.parametrize("name", ["rules.docx", "rules.pptx", "rents.xlsx", "rules.epub"])
def test_a_fault_of_unstructured_on_a_whole_archive_is_a_reader_error(monkeypatch, name):
    monkeypatch.setattr(reader, "read", lambda source, found: source.misspelt)

    with pytest.raises(DecodeError, match="--reader native") as raised:
        read(INPUTS / name, reader="unstructured")

    assert raised.value.code == "reader-error"
