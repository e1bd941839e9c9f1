"""Decoded folders, made without a worker process."""

import threading

from docflow.decoding import worker
from docflow.decoding.folder import FileDecoder
from docflow.model.options import Limits, Options


class InProcess:
    """Takes a supervisor's place."""

    def __init__(self, scratch):
        self.scratch, self.interrupt = scratch, threading.Event()

    def run(self, task, limits):
        return worker.perform(task, self.scratch)


def decode_into(out, file, content, attributes=None, user="default", **options):
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    decoder = FileDecoder(
        out, Options.from_values(options), Limits(), user=user, attributes=attributes or {}
    )
    return decoder.decode(file, InProcess(file.parent))
