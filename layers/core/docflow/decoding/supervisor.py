"""Run tasks in a worker process, and report a hang, a crash or too much memory as a failure.

The process stays warm between documents. It is reached by plain pipes, since Lambda lacks the
/dev/shm that multiprocessing needs.
"""

import os
import pickle
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from docflow.decoding.tasks import Answer, Task
from docflow.model.errors import Failed, out_of_memory
from docflow.model.outcome import Outcome
from docflow.model.value import adapter

if TYPE_CHECKING:
    import psutil

TIMEOUT = "timeout"
"""The code of the failure of a task that ran out of time."""

_COMMAND = (sys.executable, "-P", "-m", "docflow.decoding.worker")
_SECONDS_BETWEEN_CHECKS = 0.1
_START_SECONDS = 0.3
"""Memory is not checked while the worker starts, which spares a small file the cost of psutil."""
_SECONDS_BETWEEN_PROCESS_SCANS = 0.5
"""Finding the programs that the worker started means a look at every process on the machine."""
# The worker inherits only variables with these prefixes, and so no credentials.
_INHERITED_VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_", "PYTHON", "LD_LIBRARY_PATH", "DYLD_", "XDG_", "MAGIC"),
    *("TESSDATA_", "UNSTRUCTURED_", "HF_HOME", "HF_HUB_", "NUMBA_", "OMP_", "OPENBLAS_", "MPL"),
    *("HF_ENDPOINT", "SSL_CERT_"),  # For the first download of PP-OCR's weights.
)


@dataclass(frozen=True)
class ResourceLimits:
    """The time and memory that one task may use."""

    seconds: float
    memory: int
    """Bytes, for the worker and the programs that it starts."""


class Supervisor:
    """Owns one worker process, and replaces it after a failure."""

    def __init__(self, workspace: Path | None = None, command: tuple[str, ...] = _COMMAND) -> None:
        self._workspace = workspace
        self._command = command
        self._worker: _Worker | None = None
        self.interrupt = threading.Event()
        """Another thread sets this to make `run` kill the worker and raise `KeyboardInterrupt`."""

    def run(self, task: Task, limits: ResourceLimits) -> Answer:
        """Return the worker's answer, or a failed outcome if it crashes or passes a limit."""
        if self._worker and self._worker.is_used and self._worker.memory() > limits.memory / 2:
            self.close()  # Memory that the last document left in use must not count against this.
        try:
            line = self.warm_up().ask(pickle.dumps(task), limits, self.interrupt)
            answer: Answer = adapter(Answer).validate_json(line)
        except BaseException as error:
            self.close()
            if isinstance(error, Failed):
                return Outcome.from_error(task.revision, error)
            raise
        return answer

    def warm_up(self) -> "_Worker":
        """Start the worker unless it is running, and return it."""
        if self._worker is None or not self._worker.is_alive():
            self._worker = _Worker(self._command, self._workspace)
        return self._worker

    def close(self) -> None:
        """Kill the worker. The next task starts another."""
        if self._worker:
            self._worker.stop()
        self._worker = None


class _Worker:
    """A worker process, with a temporary folder of its own and no credentials."""

    def __init__(self, command: tuple[str, ...], workspace: Path | None) -> None:
        folder = tempfile.mkdtemp(prefix="docflow-", dir=workspace)
        environment = {k: v for k, v in os.environ.items() if k.startswith(_INHERITED_VARIABLES)}
        self._process = subprocess.Popen(
            (*command, folder),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A library's messages can quote the document, and logs never do.
            stderr=None if os.environ.get("DOCFLOW_DEBUG") else subprocess.DEVNULL,
            env=environment
            | {"TMPDIR": folder, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            bufsize=0,
            start_new_session=True,
        )
        self.stop = weakref.finalize(self, _stop, self._process, folder, os.getpid())
        self.is_used = False
        self._started = time.monotonic()
        self._programs: list[psutil.Process] = []
        self._next_process_scan = 0.0

    def is_alive(self) -> bool:
        """Whether the process runs. It counts as dead in a fork of its parent."""
        return self._process.poll() is None

    def ask(self, task: bytes, limits: ResourceLimits, interrupt: threading.Event) -> bytes:
        """Send a task and return the answer. Raise `Failed` on a crash or at a limit."""
        tasks, answers = self._process.stdin, self._process.stdout
        assert tasks
        assert answers
        self.is_used = True
        deadline = time.monotonic() + limits.seconds
        with suppress(BrokenPipeError):
            tasks.write(task)
        answer = bytearray()
        while not answer.endswith(b"\n"):
            if select.select([answers], [], [], _SECONDS_BETWEEN_CHECKS)[0]:
                if not (received := answers.read(2**20)):
                    raise _crashed(self._process.wait())
                answer += received
            elif interrupt.is_set():
                raise KeyboardInterrupt
            elif time.monotonic() > deadline:
                raise _timeout(limits.seconds)
            elif (
                time.monotonic() > self._started + _START_SECONDS and self.memory() > limits.memory
            ):
                raise out_of_memory()
        return bytes(answer)

    def memory(self) -> int:
        """Return the resident bytes of the worker and of the programs that it started."""
        import psutil

        total = 0
        with suppress(psutil.Error):
            worker = psutil.Process(self._process.pid)
            if time.monotonic() > self._next_process_scan:
                self._programs = worker.children(recursive=True)
                self._next_process_scan = time.monotonic() + _SECONDS_BETWEEN_PROCESS_SCANS
            total = worker.memory_info().rss
        for program in self._programs:
            with suppress(psutil.Error):
                total += program.memory_info().rss
        return total


def _stop(process: "subprocess.Popen[bytes]", folder: str, owner: int) -> None:
    if os.getpid() != owner:
        return
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)  # The group: LibreOffice and Tesseract go too.
    process.communicate()
    shutil.rmtree(folder, ignore_errors=True)


def _timeout(seconds: float) -> Failed:
    return Failed(
        TIMEOUT,
        f"Reading the file did not finish in {seconds:.0f} seconds. "
        "Split it, or save a new copy from the program that made it.",
    )


def _crashed(exit_code: int) -> Failed:
    how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    return Failed(
        "crashed",
        f"The reader stopped on this file ({how}). "
        "Save a new copy from the program that made it and upload that.",
    )
