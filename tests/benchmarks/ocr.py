"""docflow's pages a second on a scanned TIFF, beside one tesseract process on the same file."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import docflow
from docflow.reading.programs import TESSERACT
from tests.benchmarks import documents

PAGES = 24


def tesseract(path, **settings):
    command = [TESSERACT.locate(), path, "stdout"]
    environment = os.environ | settings
    return subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL, text=True)


READERS = {
    "docflow": lambda path: docflow.decode(path).text,
    "tesseract, one thread": lambda path: tesseract(path, OMP_THREAD_LIMIT="1"),
    "tesseract, its own threads": tesseract,
}

if __name__ == "__main__":
    print("| Reader | Pages a second | docflow is faster by | Same words |\n|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        documents.scan(path := Path(folder, "scan.tiff"), PAGES)
        results = {}
        for name, read in READERS.items():
            started = time.perf_counter()
            words, seconds = results[name] = read(path).split(), time.perf_counter() - started
            our_words, our_seconds = results["docflow"]
            same = "yes" if words == our_words else "no"
            print(f"| {name} | {PAGES / seconds:.2f} | {seconds / our_seconds:.2f} | {same} |")
