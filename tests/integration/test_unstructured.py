"""`reader=unstructured`, from an upload to its events."""

import json
from importlib.util import find_spec

import lxml.html
import pytest

from docflow.decoding.tasks import ReadRange
from docflow.model.elements import ElementRecord
from docflow.reading.formats import FORMATS
from tests.support.office import word_file
from tests.support.reading import CASES

INPUTS = CASES.parent / "golden/inputs"
HAS_EXTRA = bool(find_spec("unstructured_inference"))
needs_extra = pytest.mark.skipif(not HAS_EXTRA, reason="needs the hi-res extra")

RULE, NOTICE = "may not keep hens", "Hens are not allowed."
# A file, a passage of it, whether it has the table of rents, and how many pictures are stored.
FILES = [
    *((f"rules.{e}", RULE, True, 1) for e in ("docx", "doc", "odt", "fodt")),
    *((f"rules.{e}", RULE, True, 1) for e in ("pptx", "ppt", "odp", "fodp")),
    *((f"rules.{e}", RULE, True, 0) for e in ("rtf", "html", "md", "rst", "org", "epub")),
    *((f"rents.{e}", "Tenant", True, 0) for e in ("xlsx", "xls", "ods", "fods", "tsv")),
    ("rules.txt", RULE, False, 0),
    ("plots.json", '"tenant": "A & B"', False, 0),
    ("plots.xml", "A & B", False, 0),
    ("item.msg", "Please clear the corridor", False, 0),
    ("eml-subject-a.eml", "Please use the stairs.", False, 0),
    ("csv-codes-and-quotes-a.csv", "<td>Nuts, mixed</td>", False, 0),
]
PICTURES = [f"notice.{e}" for e in ("png", "jpg", "tiff", "bmp", "webp", "heic")]
UNREAD = [
    *("notices.mbox", "rents-2003.xml", "rules-2003.xml", "sowing.xlsb", "papers.zip"),
    *("notice.emlx", "notice.tnef", "notice.p7m", "diary.ics", "members.vcf"),
    *(f"weir.{e}" for e in ("adoc", "tex", "nxml", "dbk", "ipynb", "atom", "srt")),
]


def decode(stack, name, **options):
    file = INPUTS / name if (INPUTS / name).exists() else CASES / name
    return stack.decode(name, file.read_bytes(), reader="unstructured", **options)


def elements_and_texts(stack, manifest):
    """Return each stored element with its text, after checking the events and the offsets."""
    assert (manifest.status, manifest.error) == ("decoded", None)
    events = stack.text_events()
    texts = {child.id: stack.objects.read(child.key).decode() for child in manifest.published}
    assert {event["metadata"]["id"]: event["text"] for event in events} == texts
    assert stack.announced() == [("Decoded", 1)]
    records = map(ElementRecord.model_validate_json, stack.objects.lines(manifest.elements_key))
    found = [(each, each.text_in(texts[each.child_id])) for each in records if each.char_length]
    for child_id, text in texts.items():
        assert "\n\n".join(own for each, own in found if each.child_id == child_id) == text
    return found


def test_these_tests_cover_every_format():
    names = [name for name, *_ in FILES] + PICTURES + ["handbook.pdf"] + UNREAD
    golden = (INPUTS.parent / "expected" / f"{name}.txt" for name in names)

    kinds = {json.loads(path.read_text("utf-8").splitlines()[1])["kind"] for path in golden}

    assert kinds == {each.kind for each in FORMATS}


@pytest.mark.parametrize(("name", "passage", "has_rents", "pictures"), FILES)
def test_a_file_goes_from_upload_to_events(stack, name, passage, has_rents, pictures):
    manifest = decode(stack, name)

    found = elements_and_texts(stack, manifest)

    assert manifest.options.reader == "unstructured"
    assert passage in stack.text(manifest.id)
    tables = [lxml.html.fromstring(text) for each, text in found if each.category == "Table"]
    rows = [[cell.text for cell in row][:2] for table in tables for row in table.iter("tr")]
    assert (["Plot", "Tenant"] in rows and ["1", "A & B"] in rows) == has_rents
    images = [child for child in manifest.children if child.document_type == "image"]
    assert [stack.objects.read(child.key)[:4] for child in images] == [b"\x89PNG"] * pictures


@needs_extra
@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_goes_from_upload_to_events(stack, name):
    manifest = decode(stack, name, strategy="ocr_only")

    assert any(NOTICE in text for _, text in elements_and_texts(stack, manifest))


@needs_extra
@pytest.mark.usefixtures("two_pages_a_range")
def test_a_pdf_is_read_whole_and_keeps_its_pages_and_boxes(stack):
    native = stack.decode("a.pdf", (INPUTS / "handbook.pdf").read_bytes())
    stack.text_events(), stack.lifecycle(), stack.function.tasks.clear()

    manifest = decode(stack, "handbook.pdf")

    assert all(each.bbox for each, _ in elements_and_texts(stack, manifest))
    assert [c.page_number for c in manifest.published] == [c.page_number for c in native.published]
    assert not any(isinstance(task, ReadRange) for task in stack.function.tasks)


@pytest.mark.skipif(HAS_EXTRA, reason="the hi-res extra is installed")
@pytest.mark.parametrize("name", ["handbook.pdf", "notice.png"])
def test_without_the_extra_a_pdf_or_a_picture_says_how_to_get_it(stack, name):
    error = decode(stack, name).error

    assert error.code == "missing-program"
    assert "deploy the full image" in error.message


@pytest.mark.parametrize("name", UNREAD)
def test_a_format_that_it_lacks_names_the_other_reader(stack, name):
    error = decode(stack, name).error

    assert error.code == "unsupported-format"
    assert "Set the reader option to native" in error.message


def test_its_headings_start_sections(stack):
    manifest = decode(stack, "rules.html", section_strategy="heading")

    assert [child.heading_path for child in manifest.published][:2] == [
        ("Allotment rules",),
        ("Allotment rules", "Plots"),
    ]


def test_its_numbered_items_are_a_numbered_list_in_markdown(stack):
    manifest = decode(stack, "rules.docx", text_format="markdown")

    assert "\n1. Keep paths clear\n2. Water early\n" in stack.text(manifest.id)


def test_slides_and_sheets_are_pages(stack):
    assert [child.page_number for child in decode(stack, "rules.pptx").published] == [1, 2, 3]
    assert decode(stack, "rents.xlsx").published[0].title == "Rents"


def test_attachments_are_counted_in_a_warning(stack):
    (warning,) = decode(stack, "eml-attachments-a.eml").warnings

    assert (warning.code, "(2)" in warning.message) == ("attachment-skipped", True)


def test_a_parameter_chooses_it_and_an_upload_can_choose_ours(deploy):
    stack, body = deploy(Reader="unstructured"), (CASES / "docx-footnotes-a.docx").read_bytes()

    theirs, ours = stack.decode("a.docx", body), stack.decode("b.docx", body, reader="native")

    assert ("[1]" in stack.text(theirs.id), "[1]" in stack.text(ours.id)) == (False, True)


def test_damage_is_the_files_fault_and_anything_else_is_the_readers(stack):
    damaged = word_file("Text.").replace(b"word/document.xml", b"word/missing0.xml")

    assert stack.decode("a.docx", damaged, reader="unstructured").error.code == "corrupt"
    error = decode(stack, "csv-ragged-rows-a.csv").error
    assert (error.code, "--reader native" in error.message) == ("reader-error", True)
