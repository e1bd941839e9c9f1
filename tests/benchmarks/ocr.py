"""docflow's pages a second on a scanned TIFF, beside bare tesseract processes on the same file.

One process on each core is the most that the machine can do. The readers take turns, and each
figure is the median of the rounds.
"""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from rapidfuzz.distance import Levenshtein

import docflow
from docflow.reading.programs import TESSERACT
from tests.benchmarks import documents

PAGES, ROUNDS, CORES = 8, 3, os.cpu_count()
ALONE = "one tesseract process"


def tesseract(path):
    command = [TESSERACT.locate(), path, "stdout"]
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    return subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL, text=True)


def on_every_core(path):
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(tesseract, [path] * CORES))


READERS = {
    ALONE: lambda path: [tesseract(path)],
    "docflow": lambda path: [docflow.decode(path).text],
    "one tesseract process on each core": on_every_core,
}


def main(path):
    printed = documents.scan(path, PAGES).split()
    rates, wrong = {name: [] for name in READERS}, {}
    for _ in range(ROUNDS):
        for name, read in READERS.items():
            started, texts = time.perf_counter(), read(path)
            rates[name].append(PAGES * len(texts) / (time.perf_counter() - started))
            wrong[name] = Levenshtein.distance(texts[0].split(), printed)
    print(f"| Reader | Pages a second | One process = 1 | Wrong words of {len(printed):,} |")
    for name, own in rates.items():
        ratio = median(a / b for a, b in zip(own, rates[ALONE], strict=True))
        print(f"| {name} | {median(own):.2f} | {ratio:.2f} | {wrong[name]} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "scan.tiff"))
