import base64
import zipfile
from io import BytesIO

import pytest
from msoffcrypto.format.ooxml import OOXMLFile

from docflow.model.errors import Rejected
from tests.support.office import workbook_file
from tests.support.reading import CASES, read

WORKBOOK = workbook_file(["Room", "Rate"], ["Attic", 95])


def encrypt(data, password):
    OOXMLFile(BytesIO(data)).encrypt(password, encrypted := BytesIO())
    return encrypted.getvalue()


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


def test_a_workbook_under_another_key_is_rejected():
    with pytest.raises(Rejected, match="without its password"):
        read("a.xlsx", encrypt(WORKBOOK, "secret"))


@pytest.mark.parametrize("name", ["docx-images-a.docx", "formats/slide-notes-unmarked-a.pptx"])
def test_a_package_saved_as_flat_xml_reads_as_the_package(name):
    assert read("a.xml", flat_package(CASES / name)) == read(CASES / name)


def test_flat_xml_that_is_cut_short_is_corrupt():
    with pytest.raises(Rejected, match="not well-formed"):
        read("a.xml", flat_package(CASES / "docx-images-a.docx")[:-99])
