"""Run tasks in a worker process, so that a file that hangs, crashes or swells ends with a reason.

The process stays warm between documents. Lambda has no /dev/shm, hence plain pipes.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from docflow.decoding.tasks import ANSWER, TASK, Answer, Task
from docflow.model.errors import Failed, out_of_memory
from docflow.model.manifest import Manifest

_COMMAND = (sys.executable, "-P", "-m", "docflow.decoding.worker")
_SECONDS_BETWEEN_CHECKS = 0.1
_SECONDS_BETWEEN_CENSUSES = 0.5
"""Finding the programs that the worker started means a look at every process on the machine."""
# What the readers' libraries need. Credentials are among everything else.
_INHERITED = (
    *("PATH", "HOME", "LANG", "LC_", "PYTHON", "LD_LIBRARY_PATH", "DYLD_", "XDG_", "MAGIC"),
    *("TESSDATA_", "UNSTRUCTURED_", "HF_HOME", "HF_HUB_", "NUMBA_", "OMP_", "OPENBLAS_", "MPL"),
)


@dataclass(frozen=True)
class ResourceLimits:
    seconds: float
    memory: int
    """Bytes, for the worker and the programs that it starts."""


class Supervisor:
    def __init__(self, workspace: Path | None = None, command: tuple[str, ...] = _COMMAND) -> None:
        self._workspace = workspace
        self._command = command
        self._worker: _Worker | None = None

    def run(self, task: Task, allowance: ResourceLimits) -> Answer:
        worker = self.warm_up()
        try:
            answer = ANSWER.validate_json(worker.ask(TASK.dump_json(task), allowance))
        except BaseException as error:
            self.close()
            if isinstance(error, Failed):
                return Manifest.from_error(task.revision, error)
            raise
        if worker.memory() > allowance.memory / 2:
            self.close()  # The next document gets a full allowance, whatever this one left behind.
        return answer

    def warm_up(self) -> "_Worker":
        if self._worker is None or not self._worker.is_alive():
            self._worker = _Worker(self._command, self._workspace)
        return self._worker

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker = None


class _Worker:
    def __init__(self, command: tuple[str, ...], workspace: Path | None) -> None:
        folder = tempfile.mkdtemp(prefix="docflow-", dir=workspace)
        environment = {k: v for k, v in os.environ.items() if k.startswith(_INHERITED)}
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A library's complaints can quote the document, and logs never do.
            stderr=None if os.environ.get("DOCFLOW_DEBUG") else subprocess.DEVNULL,
            env=environment
            | {"TMPDIR": folder, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            bufsize=0,
            start_new_session=True,
        )
        self.stop = weakref.finalize(self, _stop, self._process, folder, os.getpid())
        self._programs: list[psutil.Process] = []
        self._next_census = 0.0

    def is_alive(self) -> bool:
        """False in a forked copy of the parent too: the worker is not that one's child."""
        return self._process.poll() is None

    def ask(self, line: bytes, allowance: ResourceLimits) -> bytes:
        tasks, answers = self._process.stdin, self._process.stdout
        assert tasks
        assert answers
        deadline = time.monotonic() + allowance.seconds
        with suppress(BrokenPipeError):
            tasks.write(line + b"\n")
        answer = bytearray()
        while not answer.endswith(b"\n"):
            if select.select([answers], [], [], _SECONDS_BETWEEN_CHECKS)[0]:
                if not (received := answers.read(2**20)):
                    raise _crashed(self._process.wait())
                answer += received
            elif time.monotonic() > deadline:
                raise _timeout(allowance.seconds)
            elif self.memory() > allowance.memory:
                raise out_of_memory()
        return bytes(answer)

    def memory(self) -> int:
        total = 0
        with suppress(psutil.Error):
            worker = psutil.Process(self._process.pid)
            if time.monotonic() > self._next_census:
                self._programs = worker.children(recursive=True)
                self._next_census = time.monotonic() + _SECONDS_BETWEEN_CENSUSES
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
        "timeout",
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
