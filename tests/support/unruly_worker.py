"""The real worker, with readers that misbehave on request, as native libraries and bugs can."""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time

from docflow.decoding import worker
from docflow.model.elements import Category, Element
from docflow.reading import plain
from docflow.reading.pdf import reader as pdf_reader

SWELL = "import time; held = bytearray(b'x') * 900_000_000; time.sleep(60)"


def read(source):
    order, _, argument = source.text().partition(" ")
    tempfile.mkstemp()
    print("Libraries print, too.")
    if order == "hang":
        with open(argument, "w") as file:  # noqa: PTH123
            file.write(str(subprocess.Popen(["sleep", "60"]).pid))
        time.sleep(60)
    elif order == "raise":
        raise KeyError(argument)
    elif order == "crash":
        ctypes.string_at(0)
    elif order == "swell":
        exec(SWELL)
    elif order == "hold":
        _held = bytearray(b"x") * int(argument)
        time.sleep(1)
    elif order == "start-what-swells":
        subprocess.run([sys.executable, "-c", SWELL])
    report = {"pid": os.getpid(), "environment": dict(os.environ)}
    yield Element(Category.NARRATIVE_TEXT, json.dumps(report))


def read_pdf(source, read_well=pdf_reader.read):
    for item in read_well(source):
        if isinstance(item, Element) and item.text.startswith("raise "):
            raise KeyError(item.text)
        yield item


if __name__ == "__main__":
    plain.read, pdf_reader.read = read, read_pdf
    worker.main(sys.argv[1])
