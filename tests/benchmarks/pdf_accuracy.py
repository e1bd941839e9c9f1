"""Score docflow's tables, headings, reading order and margins on public, labelled PDFs.

docs/formats/pdf.md says where each set comes from and how to lay out their folder. All text
is compared as lower-case letters and digits.
"""

import argparse
import html
import json
import tempfile
import unicodedata
from collections import Counter
from itertools import pairwise, product
from pathlib import Path
from statistics import harmonic_mean, mean
from typing import NamedTuple
from xml.etree import ElementTree

import lxml.html
import regex
from rapidfuzz import fuzz

import docflow

MARGINS = {"Header", "Footer", "PageNumber"}
TABLE_TAG = regex.compile(r"</?(table|thead|tbody|tr|td|th|br)\b[^>]*>")
HEADING_NUMBER = regex.compile(r"(?i)^\W*((chapter|appendix)\s+)?([\dIVX]+|[A-Z])(\.\d+)*[.:|]?\s+")
MIN_HEADING_SIMILARITY = 90


class Cell(NamedTuple):
    rows: range
    columns: range
    text: str


class Score(NamedTuple):
    precision: float
    recall: float

    @classmethod
    def from_counts(cls, right, found, wanted):
        return cls(right / max(found, 1), right / wanted)

    @property
    def f1(self):
        return harmonic_mean(self)


def normalize(text):
    return "".join(c for c in unicodedata.normalize("NFKC", text).lower() if c.isalnum())


def read_elements(pdf):
    """Return the category and the stored text of each element, or none if decoding fails."""
    with tempfile.TemporaryDirectory() as out:
        document = docflow.decode(pdf, out)
        if document.error:
            return []
        texts = {child.id: document.read(child).decode() for child in document.published}
        records = map(json.loads, Path(out, document.elements_key).read_bytes().splitlines())
    return [
        (each["category"], texts[each["child_id"]][each["char_offset"] :][: each["char_length"]])
        for each in records
        if each["category"] != "Image"
    ]


def score_tables(folder):
    """Score each PDF by the adjacency relations between its cells, as ICDAR 2013 does."""
    scores = {}
    for pdf in sorted(folder.glob("*.pdf")):
        tables = [text for category, text in read_elements(pdf) if category == "Table"]
        found = count_relations(map(parse_html_table, tables))
        # Some documents have two valid labellings, such as eu-009a and eu-009b. The better counts.
        labellings = folder.glob(f"{pdf.stem.rstrip('ab')}*-str.xml")
        truths = [count_relations(parse_labelled_tables(path)) for path in labellings]
        own = [Score.from_counts((t & found).total(), found.total(), t.total()) for t in truths]
        scores[pdf.name] = max(own, key=lambda score: score.f1)
    return summarize(scores)


def count_relations(tables):
    """Count each non-empty cell paired with its nearest one to the right, and below."""
    relations = Counter()
    for cells in tables:
        filled = (cell for cell in cells if normalize(cell.text))
        grid = {place: cell for cell in filled for place in product(cell.rows, cell.columns)}
        pairs = {
            (grid[a], grid[b], axis)
            for axis in (0, 1)
            for a, b in pairwise(sorted(grid, key=lambda place: (place[axis], place[1 - axis])))
            if a[axis] == b[axis] and grid[a] != grid[b]
        }
        relations.update((normalize(a.text), normalize(b.text), axis) for a, b, axis in pairs)
    return relations


def parse_labelled_tables(path):
    def span(cell, axis):
        start = int(cell.get(f"start-{axis}"))
        return range(start, int(cell.get(f"end-{axis}", start)) + 1)

    for region in ElementTree.parse(path).iter("region"):
        cells = region.iter("cell")
        yield [Cell(span(c, "row"), span(c, "col"), c.findtext("content", "")) for c in cells]


def parse_html_table(markup):
    taken = set()
    for row, tr in enumerate(lxml.html.fromstring(markup).iter("tr")):
        column = 0
        for td in tr:
            while (row, column) in taken:
                column += 1
            rows = range(row, row + int(td.get("rowspan", 1)))
            columns = range(column, column + int(td.get("colspan", 1)))
            taken.update(product(rows, columns))
            yield Cell(rows, columns, td.text_content())


def score_headings(folder):
    """Score each PDF's Title elements against its author's bookmarks, ignoring their numbers."""
    scores = {}
    for name, bookmarks in json.loads((folder / "outlines.json").read_bytes()).items():
        titles = [text for category, text in read_elements(folder / name) if category == "Title"]
        unmatched = list(map(strip_number, titles))
        for wanted in (strip_number(title) for _level, title, _page in bookmarks):
            best = max(unmatched, key=lambda title: fuzz.ratio(title, wanted), default=None)
            if best is not None and fuzz.ratio(best, wanted) >= MIN_HEADING_SIMILARITY:
                unmatched.remove(best)
        scores[name] = Score.from_counts(len(titles) - len(unmatched), len(titles), len(bookmarks))
    return summarize(scores)


def strip_number(title):
    return normalize(HEADING_NUMBER.sub("", title.strip())).lstrip("0123456789")


def summarize(scores):
    """Report the F1 of the precision and recall averaged over documents, and the worst of them."""
    average = Score(*map(mean, zip(*scores.values(), strict=True)))
    worst = min(scores, key=lambda name: scores[name].f1)
    return f"F1 {average.f1:.3f} on {len(scores)} files; lowest {scores[worst].f1:.2f}, {worst}"


def score_order(folder):
    """Report how many "this passage comes before that one" tests hold in the body text."""
    bodies = {pdf.name: read_body(pdf) for pdf in sorted(folder.glob("*.pdf"))}
    tests = map(json.loads, (folder / "tests.jsonl").read_bytes().splitlines())
    outcomes = Counter(check_order(t, bodies[t["pdf"]]) for t in tests if t["pdf"] in bodies)
    shares = (f"{count / outcomes.total():.3f} {name}" for name, count in outcomes.most_common())
    return f"{', '.join(shares)} of {outcomes.total()} tests"


def read_body(pdf):
    body = " ".join(text for category, text in read_elements(pdf) if category not in MARGINS)
    return normalize(html.unescape(TABLE_TAG.sub(" ", body)))


def check_order(test, body):
    """The passages have errors of transcription, so each may differ by `max_diffs` characters."""
    errors = f"{{e<={test['max_diffs']}}}"
    first = regex.search(f"(?:{normalize(test['before'])}){errors}", body)
    last = regex.search(f"(?r)(?:{normalize(test['after'])}){errors}", body)
    if not (first and last):
        return "not found"
    return "right" if first.start() < last.start() else "wrong"


def score_margins(folder):
    """Report how many running heads, footers and page numbers are kept out of the body text."""
    bodies = {pdf.name: read_body(pdf) for pdf in sorted(folder.glob("*.pdf"))}
    tests = map(json.loads, (folder / "tests.jsonl").read_bytes().splitlines())
    outcomes = [check_margin(t, bodies[t["pdf"]]) for t in tests if normalize(t["text"])]
    return f"{mean(outcomes):.3f} of {len(outcomes)} tests"


def check_margin(test, body):
    """A test may name the characters at either end of the body in which its text must not be."""
    wanted, first, last = normalize(test["text"]), test.get("first_n"), test.get("last_n")
    if len(wanted) < 4:  # A page number's digits are somewhere in most bodies.
        return bool(body) and not (body.startswith(wanted) or body.endswith(wanted))
    part = body[: first or 0] + (body[-last:] if last else "") if first or last else body
    errors = min(test["max_diffs"], len(wanted) // 8)
    return bool(body) and not regex.search(f"(?:{wanted}){{e<={errors}}}", part)


MEASURES = {
    "tables": score_tables,
    "headings": score_headings,
    "order": score_order,
    "margins": score_margins,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one folder for each measure")
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=MEASURES)
    arguments = parser.parse_args()
    for name in arguments.only:
        print(f"{name}: {MEASURES[name](arguments.folder / name)}")


if __name__ == "__main__":
    main()
