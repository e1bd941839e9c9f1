"""docflow beside its peers, on the same files in one run. `make bench` installs the peers.

Each tool gets a new process for each file, and warms up on the smallest file of that extension.
"""

import argparse
import html
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pypdfium2

from tests.benchmarks import chart, documents
from tests.benchmarks.meter import Meter
from tests.support.office import word_file

PEERS = ("unstructured", "markitdown", "kreuzberg")
FLOOR = "pypdfium2"
TOOLS = ("docflow", *PEERS, FLOOR)
MIN_SECONDS = 2
"""Quick work is repeated for this long, since CPU time is counted in hundredths of a second."""
STARTS = 3
ROWS = 200_000


@dataclass(frozen=True)
class Result:
    cpu: float
    wall: float
    megabytes: float
    letters: int

    @classmethod
    def total(cls, results):
        cpu, wall, megabytes, letters = zip(*(vars(each).values() for each in results), strict=True)
        return cls(sum(cpu), sum(wall), max(megabytes), sum(letters))


class Run:
    def __init__(self, tool, text_file):
        python = f".tools/peers/{tool}/bin/python" if tool in PEERS else sys.executable
        self.text_file, self.started = text_file, time.perf_counter()
        self.process = subprocess.Popen(
            [python, "-P", Path(__file__).with_name("tools.py"), tool, text_file],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self.meter = Meter(self.process.pid)

    def decode(self, path):
        self.process.stdin.write(os.fsencode(path) + b"\n")
        if not self.process.stdout.readline():
            raise ChildProcessError

    def result(self, cpu_before, wall_before, times):
        wall, cpu = time.perf_counter() - wall_before, self.meter.cpu_seconds() - cpu_before
        megabytes = self.meter.peak_megabytes()
        self.process.communicate()
        text = html.unescape(re.sub(r"</?(t[dhr]|table|thead|tbody|br)\b[^>]*>", "", self.text()))
        return Result(cpu / times, wall / times, megabytes, sum(map(str.isalnum, text)))

    def text(self):
        return self.text_file.read_text()


@contextmanager
def running(tool):
    with tempfile.TemporaryDirectory() as folder:
        run = Run(tool, Path(folder, "text"))
        try:
            yield run
        finally:
            run.meter.stopped.set()
            run.process.kill()


def warm(tool, path, first):
    with running(tool) as run:
        run.decode(first)
        cpu, wall, times = run.meter.cpu_seconds(), time.perf_counter(), 0
        while time.perf_counter() - wall < MIN_SECONDS:
            run.decode(path)
            times += 1
        return run.result(cpu, wall, times)


def cold(tool, path):
    def once():
        with running(tool) as run:
            run.decode(path)
            return run.result(0, run.started, 1)

    return sorted((once() for _ in range(STARTS)), key=lambda result: result.wall)[STARTS // 2]


def measured(tools, name, measure, path, *more):
    """By tool. One that fails on the file is left out."""
    results = {}
    for tool in tools:
        if tool != FLOOR or path.suffix.lower() == ".pdf":
            try:
                results[tool] = measure(tool, path, *more)
            except (ChildProcessError, BrokenPipeError):
                print(f"| {name} | {tool} | failed | | | | |")
    show(name, results)
    return results


def show(name, results):
    for tool, result in results.items():
        ratio = f"{result.cpu / results['docflow'].cpu:.3g}" if "docflow" in results else ""
        cells = f"{result.cpu:.3f}", f"{result.wall:.3f}", f"{result.megabytes:.0f}"
        print(
            f"| {name} | {tool} | {' | '.join(cells)} | {result.letters:,} | {ratio} |", flush=True
        )


def totals(files):
    """For the tools that read every one of the files."""
    tools = [tool for tool in TOOLS if files and all(tool in results for results in files)]
    return {tool: Result.total(results[tool] for results in files) for tool in tools}


def on_corpus(tools, folder):
    files = sorted((p for p in folder.rglob("*") if p.is_file()), key=lambda p: p.stat().st_size)
    smallest = {path.suffix: path for path in reversed(files)}
    rows = {path: measured(tools, path.name, warm, path, smallest[path.suffix]) for path in files}
    pdfs = [path for path in files if FLOOR in rows[path] or path.suffix == ".pdf"]
    pages = sum(len(pypdfium2.PdfDocument(path)) for path in pdfs if rows[path])
    sums = {
        f"all PDFs, {pages} pages": totals([rows[path] for path in pdfs if rows[path]]),
        "the whole set": totals(list(rows.values())),
    }
    for name, results in sums.items():
        show(name, results)
    return sums | {path.name: rows[path] for path in reversed(files) if path not in pdfs}


def on_generated(tools, folder):
    rows = {}
    for make, suffix in ((documents.workbook, "xlsx"), (documents.csv, "csv")):
        make(first := folder / f"first.{suffix}", 10)
        make(path := folder / f"orders.{suffix}", ROWS)
        name = f"{ROWS:,} rows, {suffix.upper()}"
        rows[name] = measured(tools, name, warm, path, first)
    documents.digital_pdf(folder / "page.pdf", 1)
    (folder / "page.docx").write_bytes(word_file(*["Pets are not allowed on the stairs."] * 30))
    for suffix in ("pdf", "docx"):
        name = f"new process to first {suffix.upper()}"
        rows[name] = measured(tools, name, cold, folder / f"page.{suffix}")
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of documents")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--chart", type=Path, default=Path("out/speed.svg"))
    asked = parser.parse_args()
    if not asked.corpus.is_dir():
        parser.error(f"{asked.corpus} is not a folder")
    print("| Work | Tool | CPU s | Wall s | Peak MB | Letters and digits | CPU, docflow = 1 |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        rows = on_corpus(asked.tools, asked.corpus) | on_generated(asked.tools, Path(folder))
    seconds = {name: {t: r.cpu for t, r in results.items()} for name, results in rows.items()}
    chart.draw(seconds, asked.chart)
    print(f"\nThe chart is {asked.chart}")


if __name__ == "__main__":
    main()
