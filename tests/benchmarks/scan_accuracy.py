"""Score OCR on scans made from the labelled PDFs, and on real scanned receipts.

docs/formats/scans.md gives the method, and says where the receipts come from.
"""

import argparse
import html
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import pypdfium2
import regex
from PIL import Image

from tests.benchmarks import pdf_accuracy
from tests.benchmarks.pdf_accuracy import TABLE_TAG, Score, normalize, read_elements, summarize

DPI, JPEG_QUALITY, SKEWS = 200, 60, (-0.6, 0.4, 0.9)
MAX_TABLE_PAGES, HEADING_PAGES, MIN_HEADINGS, ORDER_STEP = 3, 12, 8, 4
WORD = regex.compile(r"[a-z0-9]+(?:[.,:/-][0-9]+)*")
ROW_SLACK_CHARS = 6


class Piece(NamedTuple):
    """A labelled piece of a receipt's print."""

    left: int
    top: int
    bottom: int
    text: str


def scan(pdf, folder, pages):
    """Write the PDF's first pages into the folder as a grey, slightly skewed JPEG scan."""
    images = [
        page.render(scale=DPI / 72, grayscale=True)
        .to_pil()
        .convert("L")
        .rotate(SKEWS[index % len(SKEWS)], Image.Resampling.BICUBIC, fillcolor=255)
        for index, page in zip(range(pages), pypdfium2.PdfDocument(pdf), strict=False)
    ]
    settings = {"resolution": DPI, "quality": JPEG_QUALITY}
    images[0].save(folder / pdf.name, save_all=True, append_images=images[1:], **settings)


def scan_set(measure, source, folder):
    """Copy a set's labels into the folder, with scans of about a third of its pages."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.pdf"), dirs_exist_ok=True)
    pdfs = sorted(source.glob("*.pdf"))
    if measure == "tables":
        chosen = [pdf for pdf in pdfs if len(pypdfium2.PdfDocument(pdf)) <= MAX_TABLE_PAGES]
    elif measure == "order":
        chosen = pdfs[::ORDER_STEP]
    else:
        whole = json.loads((source / "outlines.json").read_bytes())
        early = {name: [m for m in marks if m[2] <= HEADING_PAGES] for name, marks in whole.items()}
        outlines = {name: marks for name, marks in early.items() if len(marks) >= MIN_HEADINGS}
        (folder / "outlines.json").write_text(json.dumps(outlines))
        chosen = [source / name for name in outlines]
    for pdf in chosen:
        scan(pdf, folder, 1 if measure == "order" else HEADING_PAGES)


def score_receipts(folder):
    scores, rows = {}, []
    for picture in sorted(folder.glob("*.jpg")):
        text = "\n".join(text for _, text in read_elements(picture))
        lines = picture.with_suffix(".csv").read_text(encoding="utf-8").splitlines()
        fields = (line.split(",", 8) for line in lines)
        pieces = [Piece(int(f[0]), int(f[1]), int(f[7]), f[8]) for f in fields if len(f) == 9]
        found = Counter(WORD.findall(strip_tags(text).lower()))
        wanted = Counter(WORD.findall(" ".join(piece.text for piece in pieces).lower()))
        scores[picture.name] = Score.from_counts(
            (found & wanted).total(), found.total(), wanted.total()
        )
        rows += check_rows(text, pieces)
    return f"{summarize(scores)}; {mean(rows):.3f} of {len(rows)} amounts on their label's row"


def strip_tags(text):
    return html.unescape(TABLE_TAG.sub(" ", text))


def check_rows(text, pieces):
    """Yield, for each labelled amount, whether one row has it and its label and little else."""
    rows = [normalize(strip_tags(row)) for row in regex.split(r"\n|</tr>", text)]
    for amount in pieces:
        level = sorted(p for p in pieces if amount.top < (p.top + p.bottom) / 2 < amount.bottom)
        label = normalize(level[0].text) if level and level[0].left < amount.left else ""
        if regex.fullmatch(r"\d+\.\d\d", amount.text) and len(label) > 3 and label.isalpha():
            longest = sum(len(normalize(piece.text)) for piece in level) + ROW_SLACK_CHARS
            pattern = f"{label}.*{normalize(amount.text)}"
            yield any(len(row) <= longest and regex.search(pattern, row) for row in rows)


def main():
    measures = "tables", "headings", "order", "receipts"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one folder for each measure")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    arguments = parser.parse_args()
    for name in arguments.only:
        if name == "receipts":
            print(f"{name}: {score_receipts(arguments.folder / name)}")
            continue
        with tempfile.TemporaryDirectory() as folder:
            scan_set(name, arguments.folder / name, Path(folder))
            print(f"{name}: {pdf_accuracy.MEASURES[name](Path(folder))}")


if __name__ == "__main__":
    main()
