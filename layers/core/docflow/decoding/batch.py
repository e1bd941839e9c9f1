"""Decode many local files at once, with a worker process for each core."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

from docflow.decoding.document import Document
from docflow.decoding.folder import FileDecoder
from docflow.decoding.supervisor import Supervisor
from docflow.model.errors import out_of_memory
from docflow.model.machine import core_count

Result = tuple[Path, Document | OSError]
"""A file and its document, or the error that kept it from being opened or written."""


def decode_files(decoder: FileDecoder, files: Sequence[Path]) -> Generator[Result, None, None]:
    """Yield each file's result, in order.

    The workers share the memory equally. A file that needs more is decoded last, by itself.
    """
    workers = min(core_count(), len(files))
    too_large = []
    for file, result in _decode_in_parallel(decoder, files, workers):
        error = result.error if isinstance(result, Document) else None
        if workers > 1 and error and error.code == out_of_memory().code:
            too_large.append(file)
        else:
            yield file, result
    yield from _decode_in_parallel(decoder, too_large, workers=1)


def _decode_in_parallel(
    decoder: FileDecoder, files: Sequence[Path], workers: int
) -> Iterator[Result]:
    if not files:
        return
    decoder = replace(decoder, memory_share=1 / workers)
    supervisors = [Supervisor() for _ in range(workers)]
    idle: SimpleQueue[Supervisor] = SimpleQueue()
    for supervisor in supervisors:
        idle.put(supervisor)

    def decode(file: Path) -> Result:
        supervisor = idle.get()
        try:
            return file, decoder.decode(file, supervisor)
        except OSError as error:
            return file, error
        finally:
            idle.put(supervisor)

    pool = ThreadPoolExecutor(workers)
    try:
        yield from pool.map(decode, files)
    finally:
        for supervisor in supervisors:
            supervisor.interrupt.set()
        pool.shutdown(cancel_futures=True)
        for supervisor in supervisors:
            supervisor.close()
