import socketserver
import subprocess
import threading
from io import BytesIO
from zipfile import ZipFile

import olefile
import pytest
from PIL import Image

from docflow.model.elements import Category
from docflow.model.errors import Rejected
from docflow.reading.libreoffice import converted
from docflow.reading.programs import LIBREOFFICE
from docflow.reading.source import Source
from tests.support.reading import CASES, read

ODF = "urn:oasis:names:tc:opendocument:xmlns"
FRAME = '<draw:frame svg:width="9cm" svg:height="2cm">{}</draw:frame>'.format


def open_document(kind, body, manifest=""):
    mime_type = f"application/vnd.oasis.opendocument.{kind}"
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        archive.writestr("mimetype", mime_type)
        archive.writestr(
            "META-INF/manifest.xml",
            f'<m:manifest xmlns:m="{ODF}:manifest:1.0">'
            f'<m:file-entry m:full-path="/" m:media-type="{mime_type}"/>'
            f'<m:file-entry m:full-path="content.xml" m:media-type="text/xml">{manifest}'
            "</m:file-entry></m:manifest>",
        )
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{ODF}:office:1.0" xmlns:text="{ODF}:text:1.0" '
            f'xmlns:draw="{ODF}:drawing:1.0" xmlns:svg="{ODF}:svg-compatible:1.0" '
            'xmlns:xlink="http://www.w3.org/1999/xlink">'
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
            "</office:document-content>",
        )
    return file.getvalue()


@pytest.fixture(scope="module")
def save_as(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")

    def save(original, extension):
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [LIBREOFFICE.locate(), profile, "--headless", "--convert-to", extension]
        subprocess.run([*command, "--outdir", folder, original], check=True, capture_output=True)
        return folder / f"{original.stem}.{extension}"

    return save


@pytest.fixture
def links(tmp_path):
    """The addresses of a listener and of a picture, and the calls that the listener got."""
    Image.new("RGB", (3, 2)).save(tmp_path / "own.png")
    calls = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *call: calls.append(call)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_address[1]}/a.png"
        yield (url, (tmp_path / "own.png").as_uri()), calls
        server.shutdown()


def linked_pictures(addresses):
    return "".join(FRAME(f'<draw:image xlink:href="{address}"/>') for address in addresses)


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


def test_links_in_slides_are_not_followed(links):
    addresses, calls = links
    text = FRAME("<draw:text-box><text:p>Hello</text:p></draw:text-box>")
    page = f"<draw:page>{text}{linked_pictures(addresses)}</draw:page>"
    reading = read("a.odp", open_document("presentation", page))
    assert (reading.texts, reading.pictures, calls) == (["Hello"], [], [])


def test_links_in_rtf_are_not_followed_and_field_results_stay(links):
    addresses, calls = links
    codes = [*(f'INCLUDEPICTURE "{address}"' for address in addresses), "DATE"]
    fields = "".join(rf"{{\field{{\*\fldinst {code}}}{{\fldrslt x}}}}" for code in codes)
    reading = read("a.rtf", rf"{{\rtf1 {fields}\par}}")
    assert (reading.texts, reading.pictures, calls) == (["xxx"], [], [])


def test_links_in_a_legacy_document_bring_nothing_in(links, save_as, tmp_path):
    addresses, calls = links
    original = tmp_path / "linked.odt"
    original.write_bytes(open_document("text", f"<text:p>{linked_pictures(addresses)}</text:p>"))
    legacy = save_as(original, "doc")
    calls.clear()
    assert (read(legacy).of(Category.IMAGE), calls) == ([], [])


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
