"""Each tool as its users call it. This file runs in the tool's own environment.

It decodes every path on standard input and answers with a line. The text of the last one is saved
at the end, outside the time that is measured.
"""

import os
import sys
from pathlib import Path


def docflow():
    from docflow import decode

    return lambda path: decode(path).text


def unstructured():
    os.environ |= {"DO_NOT_TRACK": "1", "UNSTRUCTURED_DISABLE_NOTICE": "1"}
    from unstructured.partition.auto import partition

    return lambda path: "\n\n".join(e.text for e in partition(path, strategy="fast"))


def markitdown():
    from markitdown import ArchiveLimits, MarkItDown, PdfLimits

    # Its defaults refuse a PDF of 600 pages, and a large workbook.
    limits = {
        "pdf_limits": PdfLimits(max_total_chars=10**9),
        "archive_limits": ArchiveLimits(max_member_bytes=2**30, max_total_bytes=2**32),
    }
    converter = MarkItDown()
    return lambda path: converter.convert(path, **limits).text_content


def kreuzberg():
    from kreuzberg import ExtractionConfig, extract_file_sync

    return lambda path: extract_file_sync(path, config=ExtractionConfig(use_cache=False)).content


def pypdfium2():
    from pypdfium2 import PdfDocument

    return lambda path: "\n".join(p.get_textpage().get_text_bounded() for p in PdfDocument(path))


if __name__ == "__main__":
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Whatever a tool prints.
    read, text = globals()[sys.argv[1]](), ""
    for line in sys.stdin:
        text = read(line.removesuffix("\n"))
        print(file=answers)
    Path(sys.argv[2]).write_text(text, errors="replace")
