"""Convert a legacy, OpenDocument or RTF file to OOXML with LibreOffice.

The file is checked first: LibreOffice opens what it does not recognise as plain text, reports an
encrypted file just like a damaged one, and never returns from some truncated RTF. It is then given
a repaired copy with the links cut, and a new profile that forbids macros and links.
"""

import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import olefile

from docflow.model.errors import corrupt, encrypted
from docflow.reading.office import doc_repair, odf_repair, odt_repair, rtf_repair, strip_links
from docflow.reading.office.binary_shapes import with_members_hidden
from docflow.reading.office.compound_file import PPT_STREAM, CompoundFile
from docflow.reading.ooxml.package import Package
from docflow.reading.programs import LIBREOFFICE
from docflow.reading.source import Source

Extension = Literal["docx", "pptx", "xlsx"]

_SETTINGS = {
    "Office.Common/Security/Scripting/DisableMacrosExecution": "true",
    "Office.Common/Security/Scripting/BlockUntrustedRefererLinks": "true",
    "Office.Writer/Content/Update/Link": "0",  # never
    "Office.Calc/Content/Update/Link": "1",  # never
    "Office.Calc/Formula/Load/OOXMLRecalcMode": "0",  # always: the one reason to convert an XLSX
}
# The handlers of http, https, WebDAV, FTP, CMIS and GIO addresses. With no service, none opens.
_PROVIDERS = "ucb.Configuration/ContentProviders/Local/SecondaryKeys/Office/ProviderData/Provider"
_SETTINGS |= {
    f"{_PROVIDERS}{name}/ServiceName": ""
    for name in ("3", "4", "4a", "6", "12", "12a", "12b", "43", "999")
}

_MAIN_PARTS = {"content.xml", "xl/workbook.xml", "xl/workbook.bin"}
_FLAT_KINDS = {"docx": "Text", "pptx": "Presentation", "xlsx": "Spreadsheet"}
_BARE_EXCEL = (b"\x09\x00", b"\x09\x02", b"\x09\x04", b"\x09\x08")
_WORD_SIGNATURES = (b"\xec\xa5", b"\xdc\xa5", b"\x97\xa6", b"\x98\xa6", b"\x99\xa6")
"""Word 97 and later, Word 6 and 95, and the East Asian editions of those two."""
_WORD_IS_ENCRYPTED = 0x0100
_POWERPOINT_IS_ENCRYPTED = bytes.fromhex("dfc4d1f3")
_SPACES_AND_BYTE_ORDER_MARKS = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"


def convert_to_ooxml(source: Source, extension: Extension, xml_filter: str | None = None) -> Source:
    """Return the same document as a DOCX, PPTX or XLSX file in the scratch folder.

    It raises `corrupt`, `encrypted` or `missing-program`. A file that is bare XML is opened with
    the LibreOffice filter named by `xml_filter`, or else as flat OpenDocument.
    """
    folder = Path(tempfile.mkdtemp(dir=source.scratch)).resolve()
    copy = folder / "document"
    options = _write_safe_copy(source, copy, extension, xml_filter)
    command = [
        LIBREOFFICE.locate(),
        f"-env:UserInstallation={_write_profile(folder).as_uri()}",
        *("--headless", "--norestore", *options, "--convert-to", extension),
        *("--outdir", str(folder / "out"), str(copy)),
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
    subprocess.run(command, env=environment | {"LC_ALL": "C.UTF-8"}, capture_output=True)
    result = next(folder.glob(f"out/*.{extension}"), None)
    if result is None:
        raise corrupt("LibreOffice could not open it")
    return replace(source, path=result)


def _write_profile(folder: Path) -> Path:
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}">'
        f'<prop oor:name="{name}"><value>{value}</value></prop></item>'
        for setting, value in _SETTINGS.items()
        for path, name in [setting.rsplit("/", 1)]
    )
    user = folder / "profile" / "user"
    user.mkdir(parents=True)
    (user / "registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    )
    return user.parent


def _write_safe_copy(
    source: Source, copy: Path, extension: Extension, xml_filter: str | None
) -> list[str]:
    """Write a repaired copy without links, and return the options that LibreOffice needs for it."""
    path, repairs = source.path, _xml_repairs(source, extension)
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"PK"):
        with Package(source) as package:
            check_package(package)
            strip_links.copy_package(package, copy, repairs)
    elif start.startswith(b"{\\rtf"):
        repaired = rtf_repair.repair(path.read_bytes(), source.keeps_hidden)
        copy.write_bytes(strip_links.strip_rtf(repaired))
    elif start.startswith(olefile.MAGIC):
        with CompoundFile(shutil.copyfile(path, copy)) as storage:
            _check_compound_file(storage, extension)
            if extension == "docx":
                doc_repair.repair(storage, source.keeps_hidden)
            elif extension == "pptx" and not source.keeps_hidden:
                _hide_group_members(storage)
            strip_links.strip_compound_file(storage)
    elif start.startswith(_BARE_EXCEL) and extension == "xlsx":
        copy.symlink_to(path.resolve())
    elif start.lstrip(_SPACES_AND_BYTE_ORDER_MARKS).startswith(b"<"):
        copy.write_bytes(strip_links.strip_xml(path.read_bytes(), repairs.get("content.xml")))
        # Left to guess, LibreOffice might take it for a format whose links were not cut.
        return [f"--infilter={xml_filter or f'OpenDocument {_FLAT_KINDS[extension]} Flat XML'}"]
    else:
        raise corrupt("it does not begin as an office document does")
    return []


def _hide_group_members(storage: CompoundFile) -> None:
    """LibreOffice forgets that a group in a PPT file is hidden, but not that a shape is."""
    if slides := storage.read_if_present(PPT_STREAM):
        storage.write(PPT_STREAM, with_members_hidden(slides))


def _xml_repairs(source: Source, extension: Extension) -> dict[str, strip_links.Repair]:
    """Return the repair of each part. A field of a master slide or a sheet stores only a prompt."""
    if extension == "docx":
        repair = partial(odt_repair.repair, keeps_hidden=source.keeps_hidden)
        return {"content.xml": repair, "styles.xml": repair}
    return {"content.xml": odf_repair.repair} if extension == "pptx" else {}


def check_package(package: Package) -> None:
    """Reject an OpenDocument or XLSX package that is encrypted or lacks its main part."""
    manifest = package.get("META-INF/manifest.xml")
    if manifest and b"encryption-data" in manifest.read():
        raise encrypted()
    if _MAIN_PARTS.isdisjoint(package.archive.namelist()):
        raise corrupt("its main part is missing")


def _check_compound_file(storage: CompoundFile, extension: Extension) -> None:
    if extension == "pptx":
        # Without this stream the last edit is unknown. PowerPoint 4 has neither of the two.
        has_edits = [PPT_STREAM] in storage.streams()
        if has_edits and storage.read("Current User")[12:16] == _POWERPOINT_IS_ENCRYPTED:
            raise encrypted()
    elif extension == "docx":
        header = storage.read("WordDocument")[:12]
        if not header.startswith(_WORD_SIGNATURES):
            raise corrupt("its header is not Word's")
        if int.from_bytes(header[10:], "little") & _WORD_IS_ENCRYPTED:
            raise encrypted()
