import shutil
from pathlib import Path

import olefile
import pytest

from docflow.model.errors import Rejected
from docflow.reading.libreoffice import converted
from docflow.reading.source import Source
from tests.support.office import saved_as
from tests.support.open_document import open_document
from tests.support.reading import CASES, read


@pytest.fixture
def save_as(tmp_path):
    return lambda original, extension: saved_as(Path(shutil.copy(original, tmp_path)), extension)


@pytest.mark.parametrize(
    ("case", "extension", "shown"),
    [
        ("docx-tracked-changes-a.docx", "doc", "returned within fourteen days."),
        ("docx-footnotes-a.docx", "rtf", "[1] Windfall fruit is not counted."),
        ("docx-equations-a.docx", "odt", "9.81"),
        ("pptx-notes-a.pptx", "ppt", "Mention that the boardwalk closes in March."),
        ("pptx-chart-a.pptx", "odp", "<td>Summer</td><td>655</td><td>294</td>"),
    ],
)
def test_a_twin_reads_like_its_original(save_as, case, extension, shown):
    assert shown in read(save_as(CASES / case, extension)).text


@pytest.mark.parametrize(("name", "kind"), [("a.odt", "text"), ("a.odp", "presentation")])
def test_an_encrypted_open_document_is_rejected(name, kind):
    with pytest.raises(Rejected, match="encrypted"):
        read(name, open_document(kind, "", "<m:encryption-data/>"))


@pytest.mark.parametrize(
    ("case", "extension", "stream", "offset", "mark"),
    [
        ("docx-images-a.docx", "doc", "WordDocument", 11, b"\x13"),
        ("pptx-groups-a.pptx", "ppt", "Current User", 12, b"\xdf\xc4\xd1\xf3"),
    ],
)
def test_a_legacy_file_marked_as_encrypted_is_rejected(
    save_as, case, extension, stream, offset, mark
):
    path = save_as(CASES / case, extension)
    with olefile.OleFileIO(path, write_mode=True) as storage:
        data = storage.openstream(stream).read()
        storage.write_stream(stream, data[:offset] + mark + data[offset + len(mark) :])
    with pytest.raises(Rejected, match="encrypted"):
        read(path)


@pytest.mark.parametrize("data", [b"just some words", rb"{\rtf1 Cut {\field{\*\fldinst IN"])
def test_a_damaged_file_is_not_read_as_plain_text(tmp_path, data):
    (tmp_path / "upload").write_bytes(data)
    with pytest.raises(Rejected, match="damaged"):
        converted(Source(tmp_path / "upload", "a.doc", tmp_path), "docx")
