"""What a PDF holds besides its pages: the files of a portfolio, attachments, and XFA forms."""

from collections.abc import Iterator
from functools import partial

from pypdfium2 import PdfDocument, PdfiumError, raw

from docflow.model.elements import Item, Page, ReadWarning
from docflow.model.errors import Rejected
from docflow.reading import attachments
from docflow.reading.pdf.document import is_selected
from docflow.reading.pdf.syntax import FileSyntax
from docflow.reading.source import Source, corrupt_on_error

_MAX_PLACEHOLDER_CHARS = 1500
_PLACEHOLDER_LINK = "adobe.com/"
"""In every language, the page that stands in for a dynamic form says where to get Adobe Reader."""


def reject_dynamic_form(pdf: PdfDocument) -> None:
    """Reject an XFA form whose only page is a notice that asks for another viewer."""
    kind = pdf.get_formtype()
    if kind not in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND) or len(pdf) > 1:
        return
    try:
        page = pdf[0]
    except PdfiumError:
        return
    text = page.get_textpage().get_text_range()
    is_notice = (
        kind == raw.FORMTYPE_XFA_FULL or _PLACEHOLDER_LINK in text or text.startswith("Please wait")
    )
    if is_notice and len(text) < _MAX_PLACEHOLDER_CHARS and not raw.FPDFPage_GetAnnotCount(page):
        raise Rejected(
            "unsupported-format",
            "The file is a dynamic XFA form, whose pages only Adobe's programs can draw. "
            "Open it in one, print it to PDF, and upload that.",
        )


def count_portfolio_files(pdf: PdfDocument, syntax: FileSyntax) -> int:
    """Count the attached files that are read as further pages, which only a portfolio's are."""
    count: int = pdf.count_attachments()
    return count if count and syntax.is_portfolio else 0


def read_attachments(source: Source, pdf: PdfDocument, syntax: FileSyntax) -> Iterator[Item]:
    """Yield a portfolio's selected files, each as one more page, or a warning of attachments.

    The warning belongs to the last page.
    """
    count = count_portfolio_files(pdf, syntax)
    if not count and is_selected(source, len(pdf)) and (skipped := pdf.count_attachments()):
        advice = "Upload them separately."
        yield ReadWarning(
            "attachment-skipped", f"Files attached to the PDF ({skipped}) were not read. {advice}"
        )
    source.limits.enforce(max_pages=len(pdf) + count)
    unpacked = 0
    for index in range(count):
        if not is_selected(source, number := len(pdf) + index + 1):
            continue
        attachment = pdf.get_attachment(index)
        name = attachment.get_name() or f"unnamed {index + 1}"
        with corrupt_on_error("a file of its portfolio cannot be unpacked"):
            data = bytes(attachment.get_data())
        source.limits.enforce(max_unpacked_size=(unpacked := unpacked + len(data)))
        yield Page(number, name)
        yield from attachments.read_under_heading(
            name, source, partial(attachments.read_file, name, data)
        )
