"""What a process and the programs that it starts use, together."""

import threading
from contextlib import suppress

import psutil


class Meter(threading.Thread):
    """Samples resident memory until it is `stopped`."""

    def __init__(self, pid=None):
        super().__init__(daemon=True)
        self.process, self.peak, self.stopped = psutil.Process(pid), 0, threading.Event()
        self.start()

    def run(self):
        while not self.stopped.wait(0.05):
            self._sample()

    def cpu_seconds(self):
        return sum(sum(process.cpu_times()[:4]) for process in self._family())

    def peak_megabytes(self):
        self._sample()
        return self.peak / 2**20

    def _sample(self):
        with suppress(psutil.Error):
            self.peak = max(self.peak, sum(p.memory_info().rss for p in self._family()))

    def _family(self):
        return self.process, *self.process.children(recursive=True)
