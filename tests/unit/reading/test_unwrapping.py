import base64
import struct
import zipfile
from hashlib import sha1
from io import BytesIO

import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from msoffcrypto.method.rc4_cryptoapi import DocumentRC4CryptoAPI
from olefile import OleFileIO

from docflow.model.errors import Rejected
from docflow.reading import dispatch
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.source import Source
from docflow.reading.unwrapping import unwrap
from tests.support.archives import archive
from tests.support.office import workbook_file
from tests.support.reading import CASES, Reading, read

WORKBOOK = workbook_file(["Room", "Rate"], ["Attic", 95])
SALT = bytes(range(16))


def encrypt(data, password):
    OOXMLFile(BytesIO(data)).encrypt(password, encrypted := BytesIO())
    return encrypted.getvalue()


@pytest.fixture(scope="module")
def locked():
    return encrypt(WORKBOOK, "sésame")


@pytest.fixture
def identify(tmp_path):
    def identify(data, *passwords):
        (path := tmp_path / "upload").write_bytes(data)
        return dispatch.identify(Source(path, "a", tmp_path, passwords=passwords))

    return identify


def streams_of(data):
    file = OleFileIO(data)
    return {path[0]: file.openstream(path).read() for path in file.listdir() if len(path) == 1}


def rc4(data, block):
    """Encrypt with the password `open`, as Office XP does."""
    stream = BytesIO(data)
    return DocumentRC4CryptoAPI.decrypt("open", SALT, 128, stream, len(data), block).read()


def key_description():
    header = struct.pack("<8I", 4, 0, 0x6801, 0x8004, 128, 1, 0, 0) + bytes(2)
    check = rc4(bytes(16) + sha1(bytes(16)).digest(), 0)
    verifier = struct.pack("<I16s16sI20s", 16, SALT, check[:16], 20, check[16:])
    return struct.pack("<HHII", 2, 2, 4, len(header)) + header + verifier


def record(flags, kind, data):
    return struct.pack("<HHI", flags, kind, len(data)) + data


def encrypted_presentation(document, picture_fields):
    records = rc4(document, 1) + record(0xF, 0x2F14, key_description())
    directory = record(0, 0x1772, struct.pack("<3I", 2 << 20 | 1, 0, len(document)))
    edit = struct.pack("<IHBB4IHHI", 0, 0, 0, 3, 0, len(records), 1, 2, 1, 0, 2)
    user = struct.pack("<3I2H2BHI", 20, 0xF3D1C4DF, len(records + directory), 0, 1012, 3, 0, 0, 8)
    streams = {
        "Current User": record(0, 0xFF6, user),
        "PowerPoint Document": records + directory + record(0, 0xFF5, edit),
        "Pictures": b"".join(rc4(field, 0) for field in picture_fields),
        "EncryptedSummary": b"?",
    }
    return write_compound_file(streams)


def flat_package(path):
    def part(name, data):
        if name.endswith((".xml", ".rels")):
            content = f"<p:xmlData>{data.decode().rpartition('?>')[2]}</p:xmlData>"
        else:
            content = f"<p:binaryData>{base64.encodebytes(data).decode()}</p:binaryData>"
        return f'<p:part p:name="/{name}" p:contentType="application/xml">{content}</p:part>'

    with zipfile.ZipFile(path) as package:
        names = [name for name in package.namelist() if name != "[Content_Types].xml"]
        parts = "".join(part(name, package.read(name)) for name in names)
    return (
        '<?xml version="1.0"?><?mso-application progid="Word.Document"?>'
        f'<p:package xmlns:p="http://schemas.microsoft.com/office/2006/xmlPackage">{parts}</p:package>'
    )


def test_a_workbook_under_the_default_key_is_read():
    reading = read("a.xlsx", encrypt(WORKBOOK, "VelvetSweatshop"))

    assert (reading.format, reading.rows[1]) == ("XLSX", ["Attic", "95"])


def test_a_workbook_opens_with_the_password_that_fits(identify, locked):
    source, found = identify(locked, "wrong", "sésame")

    assert (found.name, source.path.read_bytes()) == ("XLSX", WORKBOOK)


def test_a_file_in_an_archive_opens_with_the_password(identify, locked):
    items = dispatch.read(*identify(archive({"rates.xlsx": locked}), "sésame"))

    assert "Attic" in Reading("ZIP", list(items)).text


def test_a_presentation_is_decrypted_with_its_pictures(identify):
    document = record(0xF, 1000, b"slides" * 200)
    picture = [struct.pack("<HHI", 0x6E00, 0xF01E, 21), bytes(16), b"\xff", b"\x89PNG"] * 2

    source, found = identify(encrypted_presentation(document, picture), "open")

    streams = streams_of(source.path)
    assert (found.name, streams["Pictures"]) == ("PPT", b"".join(picture))
    assert streams["PowerPoint Document"].startswith(document)
    assert "EncryptedSummary" not in streams
    assert unwrap(source) is source


@pytest.mark.parametrize(
    ("passwords", "cause"),
    [((), "no password was given"), (("hunter2",), "no password that was given opens it")],
)
def test_the_refusal_says_why_and_how_to_give_a_password(identify, passwords, cause):
    with pytest.raises(Rejected, match=f"{cause}.*--password.*PasswordsSecretArn") as refusal:
        identify(encrypted_presentation(record(0xF, 1000, b""), []), *passwords)

    assert refusal.value.code == "encrypted"
    assert "hunter2" not in refusal.value.message


def test_a_word_file_opens_with_its_password(identify):
    plain = streams_of(CASES.parent / "golden/inputs/rules.doc")
    key, text = key_description(), plain["WordDocument"]
    header = text[:11] + bytes([text[11] | 1]) + text[12:14] + struct.pack("<I", len(key))
    cipher = DocumentRC4CryptoAPI.decrypt("open", SALT, 128, BytesIO(text)).read()
    streams = {"WordDocument": header + text[18:68] + cipher[68:], "1Table": key}

    source, found = identify(write_compound_file(streams), "open")

    assert (found.name, streams_of(source.path)["WordDocument"]) == ("DOC", text)


def test_no_password_is_asked_for_a_scheme_that_is_not_read(identify):
    with pytest.raises(Rejected, match="encrypted in a way that is not read") as refusal:
        identify(write_compound_file({"EncryptedPackage": b"rights management"}), "open")

    assert "password" not in refusal.value.message


@pytest.mark.parametrize("name", ["docx-images-a.docx", "formats/slide-notes-unmarked-a.pptx"])
def test_a_package_saved_as_flat_xml_reads_as_the_package(name):
    assert read("a.xml", flat_package(CASES / name)) == read(CASES / name)


def test_flat_xml_that_is_cut_short_is_corrupt():
    with pytest.raises(Rejected, match="not well-formed"):
        read("a.xml", flat_package(CASES / "docx-images-a.docx")[:-99])
