"""`docflow` as a user runs it."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "samples" / "report.pdf"
DOCFLOW = Path(sys.executable).with_name("docflow")


def docflow(*arguments, **how):
    return subprocess.run([DOCFLOW, *arguments], capture_output=True, text=True, **how)


@contextmanager
def serving(*arguments):
    """Yields the endpoint, and the process, whose next lines report on documents."""
    command = [DOCFLOW, "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://[\d.]+:\d+", process.stdout.readline())[0], process
        finally:
            process.terminate()
