"""Convert legacy and OpenDocument files to their OOXML twins.

A file is checked first: LibreOffice opens what it does not recognise as plain text, reports an
encrypted file just like a damaged one, and never returns from some truncated RTF. It then gets a
copy with the links cut, and a new profile in the scratch folder that forbids macros and links.
"""

import os
import re
import subprocess
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import olefile

from docflow.model.errors import corrupt, encrypted
from docflow.reading.detect import BLANK
from docflow.reading.office import strip_links
from docflow.reading.programs import LIBREOFFICE
from docflow.reading.source import Source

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

_MAIN_PARTS = {"content.xml", "xl/workbook.xml"}
# The fields of a master slide or a printed sheet store only a prompt.
_REPAIRED = {"docx": ("content.xml", "styles.xml"), "pptx": ("content.xml",), "xlsx": ()}
_FLAT_KINDS = {"docx": "Text", "pptx": "Presentation", "xlsx": "Spreadsheet"}
_BARE_EXCEL = (b"\x09\x00", b"\x09\x02", b"\x09\x04", b"\x09\x08")
_RTF_TOKEN = re.compile(rb"\\bin(\d+) ?|\\[\\{}]|[{}]")
_WORD_SIGNATURES = (b"\xec\xa5", b"\xdc\xa5")
_WORD_IS_ENCRYPTED = 0x0100
_POWERPOINT_IS_ENCRYPTED = bytes.fromhex("dfc4d1f3")


def converted(source: Source, extension: str, xml_filter: str | None = None) -> Source:
    """The same document as a `docx`, `pptx` or `xlsx` in the scratch folder.

    A file that is bare XML is opened with `xml_filter`, or else as flat OpenDocument.
    """
    folder = Path(tempfile.mkdtemp(dir=source.scratch)).resolve()
    original = folder / "document"
    options = _prepare(source.path, original, extension, xml_filter)
    command = [
        LIBREOFFICE.locate(),
        f"-env:UserInstallation={_profile(folder).as_uri()}",
        *("--headless", "--norestore", *options, "--convert-to", extension),
        *("--outdir", str(folder / "out"), str(original)),
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
    subprocess.run(command, env=environment | {"LC_ALL": "C.UTF-8"}, capture_output=True)
    result = next(folder.glob(f"out/*.{extension}"), None)
    if result is None:
        raise corrupt("LibreOffice could not open it")
    return replace(source, path=result)


def _profile(folder: Path) -> Path:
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


def _prepare(path: Path, copy: Path, extension: str, xml_filter: str | None) -> list[str]:
    """Write the copy, and give the options that open it."""
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"PK"):
        check_package(path)
        strip_links.copy_package(path, copy, _REPAIRED[extension])
    elif start.startswith(b"{\\rtf"):
        _check_rtf(path.read_bytes())
        strip_links.copy_rtf(path, copy)
    elif start.startswith(olefile.MAGIC):
        _check_legacy(path, extension)
        strip_links.copy_legacy(path, copy)
    elif start.startswith(_BARE_EXCEL) and extension == "xlsx":
        copy.symlink_to(path.resolve())
    elif start.lstrip(BLANK).startswith(b"<"):
        strip_links.copy_xml(path, copy, is_to_repair=bool(_REPAIRED[extension]))
        # Left to guess, LibreOffice might take it for a format whose links were not cut.
        return [f"--infilter={xml_filter or f'OpenDocument {_FLAT_KINDS[extension]} Flat XML'}"]
    else:
        raise corrupt("it does not begin as an office document does")
    return []


def check_package(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist())
        manifest = "META-INF/manifest.xml"
        if manifest in names and b"encryption-data" in archive.read(manifest):
            raise encrypted()
    if not names & _MAIN_PARTS:
        raise corrupt("its main part is missing")


def _check_rtf(data: bytes) -> None:
    depth = position = 0
    while token := _RTF_TOKEN.search(data, position):
        position = token.end() + int(token[1] or 0)
        depth += (token[0] == b"{") - (token[0] == b"}")
        if depth == 0:
            return
    raise corrupt("it ends in the middle")


def _check_legacy(path: Path, extension: str) -> None:
    with olefile.OleFileIO(path) as storage:
        if extension == "pptx":
            if storage.openstream("Current User").read(16)[12:] == _POWERPOINT_IS_ENCRYPTED:
                raise encrypted()
        elif extension == "docx":
            header = storage.openstream("WordDocument").read(12)
            if not header.startswith(_WORD_SIGNATURES):
                raise corrupt("its header is not Word's")
            if int.from_bytes(header[10:], "little") & _WORD_IS_ENCRYPTED:
                raise encrypted()
