"""docflow against its targets: its cost beside kreuzberg's, and its rate on two cores.

Each time is that of a new process, from its start to its end, with all that it starts. The two
sides take turns, and the median of their ratios counts.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from tests.benchmarks import documents
from tests.support.office import word_file

TOOLS = Path(__file__).with_name("tools.py")
KREUZBERG = ".tools/peers/kreuzberg/bin/python"
DOCFLOW = Path(sys.executable).with_name("docflow")
INPUTS = Path(__file__).parents[1] / "golden/inputs"
SMALL_FILES = (
    *("rules.docx", "rules.pptx", "rents.xlsx", "rents.xls", "rents.tsv", "guide.html"),
    *("rules.md", "rules.txt", "notices.mbox", "../../../samples/report.pdf"),
)
FOLDER_FILES = 200


def cpu_seconds(command, path=""):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, input=os.fsencode(path), capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def show(work, pairs, target, is_met):
    ratio = median(first / second for first, second in pairs)
    seconds = " | ".join(f"{median(side):.2f}" for side in zip(*pairs, strict=True))
    print(f"| {work} | {seconds} | {ratio:.2f} | {target} | {'yes' if is_met(ratio) else 'NO'} |")


def compare(work, path, target, turns):
    def turn():
        sides = {"docflow": sys.executable, "kreuzberg": KREUZBERG}
        return [
            cpu_seconds([python, "-P", TOOLS, tool, os.devnull], path)
            for tool, python in sides.items()
        ]

    show(work, [turn() for _ in range(turns)], target, lambda ratio: ratio <= target)


def compare_cores(folder, target, turns):
    (files := folder / "mixed").mkdir()
    for number, name in enumerate(islice(cycle(SMALL_FILES), FOLDER_FILES)):
        shutil.copy(INPUTS / name, files / f"{number}-{Path(name).name}")

    def wall_seconds(cores):
        command = [DOCFLOW, "decode", files, "--out", tempfile.mkdtemp(dir=folder)]
        allowed, started = sorted(os.sched_getaffinity(0))[:cores], time.perf_counter()
        subprocess.run(
            command,
            capture_output=True,
            check=True,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        return time.perf_counter() - started

    pairs = [(wall_seconds(1), wall_seconds(2)) for _ in range(turns)]
    print("\n| Wall seconds | One core | Two cores | Ratio | At least | Met |")
    print("|---|--:|--:|--:|--:|---|")
    show(f"{FOLDER_FILES} small mixed files", pairs, target, lambda ratio: ratio >= target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder, whose largest DOCX is timed")
    long_documents = list(parser.parse_args().corpus.rglob("*.docx"))
    print("| CPU seconds | docflow | kreuzberg | Ratio | At most | Met |")
    print("|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if not long_documents:
            documents.word(folder / "generated.docx", paragraphs=10_000, pictures=0)
        longest = max(long_documents or folder.iterdir(), key=lambda path: path.stat().st_size)
        compare(f"`{longest.name}`", longest, 3.5, turns=9)
        (page := folder / "page.docx").write_bytes(word_file(*["Pets are not allowed."] * 30))
        compare("a one-page DOCX", page, 4, turns=15)
        compare("a small PPTX", INPUTS / "rules.pptx", 4, turns=15)
        documents.workbook(workbook := folder / "orders.xlsx", 200_000)
        compare("200,000 rows of XLSX", workbook, 2, turns=3)
        if hasattr(os, "sched_setaffinity"):
            compare_cores(folder, 1.7, turns=5)


if __name__ == "__main__":
    main()
