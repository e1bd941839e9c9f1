"""`docflow decode` on several files at once."""

import json
import sys
import time
from functools import partial

import psutil
import pytest

from docflow.decoding import batch, folder
from docflow.decoding.folder import FileDecoder
from docflow.decoding.supervisor import Supervisor
from docflow.model.options import Limits, Options

UNRULY = (sys.executable, "-m", "tests.support.unruly_worker")


@pytest.fixture
def decode(tmp_path, monkeypatch):
    """Decodes, on two cores, a text file for each order to the unruly worker."""
    monkeypatch.setattr(batch, "core_count", lambda: 2)
    monkeypatch.setattr(batch, "Supervisor", partial(Supervisor, command=UNRULY))

    def run(*orders):
        files = [tmp_path / f"{number}.txt" for number in range(len(orders))]
        for file, order in zip(files, orders, strict=True):
            file.write_text(order)
        return batch.decode_files(FileDecoder(tmp_path / "out", Options(), Limits()), files)

    return run


def test_each_core_has_a_worker_and_results_come_in_order(decode):
    results = list(decode(*["behave"] * 6))

    assert [file.stem for file, _ in results] == list("012345")
    workers = {json.loads(document.text)["pid"] for _, document in results}
    assert len(workers) == 2
    assert not any(map(psutil.pid_exists, workers))


def test_a_file_that_crashes_its_worker_does_not_stop_the_others(decode):
    statuses = [document.status for _, document in decode("behave", "crash", "behave", "behave")]

    assert statuses == ["decoded", "failed", "decoded", "decoded"]


def test_a_file_that_needs_more_than_its_share_of_memory_is_decoded_last(decode, monkeypatch):
    monkeypatch.setattr(folder, "usable_memory", lambda: 500_000_000)

    results = [(file.stem, result.status) for file, result in decode("hold 300000000", "behave")]

    assert results == [("1", "decoded"), ("0", "decoded")]


def test_stopping_early_ends_the_workers_and_records_no_failure(decode, tmp_path):
    note = tmp_path / "pid"
    results = decode("behave", f"hang {note}")
    next(results)
    while not note.exists():
        time.sleep(0.01)

    results.close()

    (manifest,) = (tmp_path / "out").glob("doc/*/manifest.json")
    assert json.loads(manifest.read_text())["file_name"] == "0.txt"
    assert list((tmp_path / "out").glob("doc/*/.work-*")) == []
