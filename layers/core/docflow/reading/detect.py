"""Decide a file's format.

The bytes decide every binary format, whatever the file is called. Text formats look alike, so among
them the declared type decides if the bytes agree, then the extension, and only then libmagic.
"""

import re
import zipfile
from pathlib import Path

import olefile

from docflow.model.errors import Rejected, corrupt, encrypted
from docflow.reading.formats import BY_MIME_TYPE, BY_NAME, FORMATS, Format, by_extension
from docflow.reading.programs import LIBMAGIC
from docflow.reading.source import Source, corrupt_on_error

# libmagic reads only the start of a container, and misses parts that are stored later.
_ZIP_FOLDERS = {"word": "DOCX", "ppt": "PPTX", "xl": "XLSX"}
_OLE_STREAMS = {
    "__properties_version1.0": "MSG",
    "WordDocument": "DOC",
    "PowerPoint Document": "PPT",
    "Workbook": "XLS",
    "Book": "XLS",
}
_FIRST_CHARACTERS = {"HTML": (b"<",), "XML": (b"<",), "JSON": (b"{", b"[")}
BLANK = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"
"""The bytes of white space and byte-order marks, which may precede a text's first character."""
_MAIL_HEADERS = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++\r?(?:\n|[^\n]*\Z)")
# An mbox separator has a sender and a `ctime` date. Some versions of Thunderbird write neither.
MAILBOX_MARK = re.compile(
    rb"From (?:.{0,300} [A-Z][a-z]{2},? [A-Z][a-z]{2} +\d\d? +\d\d?:\d\d.{0,20} \d{4}.*|-? ?\r?)\n"
)
_MAILBOX = re.compile(MAILBOX_MARK.pattern + rb"[!-9;-~]+:")
_EMLX = re.compile(rb"\d+ *\r?\n(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+){3}")
_SIGNED_DATA = re.compile(rb"\x30.{1,5}\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07", re.DOTALL)
_XML_PROLOG = rb"(?:<[?!][^>]*>\s*)*"
_FLAT_ODF = (
    rb'<office:document\s[^>]*mimetype="application/vnd.oasis.opendocument.%s(?:-template)?"'
)
_OFFICE_XML_ROOTS = {
    "Excel XML": rb"<(?:\w+:)?Workbook\s[^>]*urn:schemas-microsoft-com:office:spreadsheet",
    "Word XML": rb"<(?:\w+:)?wordDocument\s[^>]*schemas.microsoft.com/office/word/2003/wordml",
    "FODT": _FLAT_ODF % b"text",
    "FODS": _FLAT_ODF % b"spreadsheet",
    "FODP": _FLAT_ODF % b"presentation",
}
_MIME_VERSION = re.compile(rb"^mime-version: *1\.0", re.IGNORECASE | re.MULTILINE)
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_MAX_CONTROL_SHARE = 0.02
"""The largest share of control codes in a text. In compressed or random data it is 0.09."""
_PDF_START = re.compile(rb"%PDF-\d\.\d[^\r\n]{0,9}\s+(?:%.*\s+)*\d+ \d+ obj")
_MAX_PDF_OFFSET_BYTES = 1200
_UNKNOWN = "application/octet-stream"
_BAD_ZIP = "its zip archive cannot be opened"


def detect(source: Source) -> Format:
    """Return the file's format, or reject the file as unsupported, encrypted or corrupt."""
    with source.path.open("rb") as file:
        head = file.read(4096)
    sniffed, is_text = _sniff(source.path)
    if head.startswith(b"PK\x03\x04"):
        found = _zip_format(source)
    elif _SIGNED_DATA.match(head):
        found = BY_NAME["S/MIME"]
    elif _EMLX.match(head):
        found = BY_NAME["EMLX"]
    elif _is_pdf_after_junk(head, source.path):
        found = BY_NAME["PDF"]
    elif head.startswith(olefile.MAGIC):
        found = _ole_format(source.path)
    else:
        opening = head.lstrip(BLANK)
        found = _office_xml_format(opening) or _non_container_format(
            source, sniffed, is_text, opening
        )
    if found:
        return found
    named = by_extension(source.name)
    if named and sniffed == _UNKNOWN:
        raise corrupt(f"it is named as {named.name}, but its bytes are of no known type")
    raise _unsupported(sniffed)


def _is_pdf_after_junk(head: bytes, path: Path) -> bool:
    """Whether a PDF follows some stray bytes, such as HTTP headers. Viewers skip up to 1 kB."""
    if (
        not _PDF_START.search(head, 1, _MAX_PDF_OFFSET_BYTES)
        or _is_mime(head)
        or _MAILBOX.match(head)
    ):
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _MAX_PDF_OFFSET_BYTES))
        return b"%%EOF" in file.read()


def _sniff(path: Path) -> tuple[str, bool]:
    """Return the MIME type that libmagic finds, and whether it takes the file for text."""
    try:
        import magic
    except ImportError:
        raise LIBMAGIC.missing() from None
    with path.open("rb") as file:  # By descriptor, or libmagic would describe a link itself.
        found = magic.Magic(mime=True, mime_encoding=True).from_descriptor(file.fileno())
    kind, _, charset = found.partition(";")
    return kind, "binary" not in charset


def _is_text(source: Source) -> bool:
    with source.path.open("rb") as file:
        sample = file.read(2**16).replace(b"\0", b"")
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    is_plain = controls <= max(1, _MAX_CONTROL_SHARE * len(sample))
    return bool(sample) and (is_plain or source.encoding.startswith("utf-16"))


def _is_mime(opening: bytes) -> bool:
    """Whether the file starts with headers that include MIME-Version.

    libmagic knows mail only by its first header, and wikis export MHTML as `.doc`.
    """
    headers = _MAIL_HEADERS.match(opening)
    return bool(headers and _MIME_VERSION.search(headers[0]))


def unpacked_size(path: Path) -> int:
    """Return the bytes that a zip archive's members declare, in all."""
    with corrupt_on_error(_BAD_ZIP), zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _zip_format(source: Source) -> Format | None:
    with corrupt_on_error(_BAD_ZIP):
        is_whole = zipfile.is_zipfile(source.path)
    if not is_whole:
        raise corrupt("its zip archive is cut short")
    with corrupt_on_error(_BAD_ZIP), zipfile.ZipFile(source.path) as archive:
        names = archive.namelist()
        if "mimetype" in names:
            with archive.open("mimetype") as member:
                kind = member.read(200).decode("latin-1").strip()
            return BY_MIME_TYPE.get(kind.removesuffix("-template"))
    if "[Content_Types].xml" not in names:
        return None
    if "xl/workbook.bin" in names:
        return BY_NAME["XLSB"]
    folders = {name.partition("/")[0] for name in names}
    return next((BY_NAME[name] for key, name in _ZIP_FOLDERS.items() if key in folders), None)


def _ole_format(path: Path) -> Format | None:
    with (
        corrupt_on_error("its OLE container cannot be opened"),
        olefile.OleFileIO(str(path)) as container,
    ):
        is_encrypted = container.exists("EncryptedPackage")
        names = [name for stream, name in _OLE_STREAMS.items() if container.exists(stream)]
    if is_encrypted:
        raise encrypted()
    return BY_NAME[names[0]] if names else None


def _office_xml_format(opening: bytes) -> Format | None:
    narrow = opening.replace(b"\0", b"")
    names = (
        name for name, root in _OFFICE_XML_ROOTS.items() if re.match(_XML_PROLOG + root, narrow)
    )
    return next((BY_NAME[name] for name in names), None)


def _non_container_format(
    source: Source, sniffed: str, is_text: bool, opening: bytes
) -> Format | None:
    # To libmagic, any text that starts with the word "From" may be a mailbox.
    by_bytes = BY_MIME_TYPE.get(sniffed) if sniffed != "application/mbox" else None
    claimed = _claimed_text_format(source, opening)
    if by_bytes and not by_bytes.is_textual:
        # PDF and RTF can be all text, but so is a note that merely mentions "%PDF-".
        is_mention = claimed and is_text and not opening.startswith((b"%PDF-", b"{\\rtf"))
        return claimed if is_mention else by_bytes
    if _MAILBOX.match(opening) and claimed is not BY_NAME["EML"]:
        return BY_NAME["mbox"]
    if not is_text and not by_bytes:
        # libmagic takes UTF-16 without a mark, and text with a stray control code, for binary.
        return claimed if sniffed == _UNKNOWN and claimed and _is_text(source) else None
    if claimed and claimed.name not in ("CSV", "TSV"):
        return claimed
    if _is_mime(opening):
        return BY_NAME["EML"]
    if by_bytes and by_bytes.name in ("HTML", "XML") and opening.startswith(b"<"):
        return by_bytes  # Web applications export these under a spreadsheet's name.
    if claimed or sniffed.startswith(("image/", "application/postscript")):
        return claimed
    return by_bytes or BY_NAME["text"]


def _claimed_text_format(source: Source, opening: bytes) -> Format | None:
    """Return the text format that the declared type or the extension names."""
    declared = BY_MIME_TYPE.get(source.declared_type or "")
    if declared and not opening.startswith(_FIRST_CHARACTERS.get(declared.name, b"")):
        declared = None
    claims = [claim for claim in (declared, by_extension(source.name)) if claim]
    claims.sort(key=lambda claim: claim.name == "text")  # text/plain is not specific.
    if textual := [claim for claim in claims if claim.is_textual]:
        return textual[0]
    if BY_NAME["XLS"] in claims:
        return BY_NAME["HTML" if opening[:6].lower() == b"<table" else "CSV"]
    return None


def _unsupported(kind: str) -> Rejected:
    is_archive = any(word in kind for word in ("zip", "tar", "rar", "7z"))
    advice = "Unpack it and upload the files inside, each" if is_archive else "Save it"
    names = ", ".join(entry.name for entry in FORMATS)
    return Rejected(
        "unsupported-format", f"The file's type, {kind}, is not read. {advice} as one of: {names}."
    )
