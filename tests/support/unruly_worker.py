"""The real worker, with a text reader that misbehaves on request, as native libraries can."""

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

SWELL = "import time; held = bytearray(b'x') * 900_000_000; time.sleep(60)"


def read(source):
    order, _, argument = source.text().partition(" ")
    tempfile.mkstemp()
    print("Libraries print, too.")
    if order == "hang":
        with open(argument, "w") as file:  # noqa: PTH123
            file.write(str(subprocess.Popen(["sleep", "60"]).pid))
        time.sleep(60)
    elif order == "crash":
        ctypes.string_at(0)
    elif order == "swell":
        exec(SWELL)
    elif order == "start-what-swells":
        subprocess.run([sys.executable, "-c", SWELL])
    yield Element(
        Category.NARRATIVE_TEXT, json.dumps({"pid": os.getpid(), "environment": dict(os.environ)})
    )


if __name__ == "__main__":
    plain.read = read
    worker.main()
