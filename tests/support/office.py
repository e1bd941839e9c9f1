"""Small office files for tests that go through the whole decoder."""

import subprocess
import tempfile
from io import BytesIO
from pathlib import Path

import docx
import openpyxl

from docflow.reading.programs import LIBREOFFICE

EXCEL_XML = "urn:schemas-microsoft-com:office:spreadsheet"
_PROFILE = tempfile.TemporaryDirectory(prefix="docflow-tests-")
"""One for the process, since LibreOffice starts twice when its profile is new."""


def word_file(*paragraphs):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(file := BytesIO())
    return file.getvalue()


def workbook_file(*rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(file := BytesIO())
    return file.getvalue()


def saved_as(path, extension):
    """What LibreOffice saves the file as, beside it."""
    profile = f"-env:UserInstallation={Path(_PROFILE.name).as_uri()}"
    command = [LIBREOFFICE.locate(), profile, "--headless", "--convert-to", extension]
    subprocess.run([*command, "--outdir", path.parent, path], check=True, capture_output=True)
    return path.with_suffix(f".{extension}")
