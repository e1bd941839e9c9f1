"""Two workers on one key, taking turns call by call, while it and its sidecar change."""

import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import docflow
from docflow.aws import batches
from tests.support.deployment import Killed, deployed

KEY = "a.txt"
SIDECAR = KEY + ".metadata.json"
OTHER_JSON, BAD = b'{"name": "x"}', b'{"metadataAttributes": '
SIDECARS = {
    b'{"metadataAttributes": {"acl": "hr"}}': {"acl": "hr"},
    b'{"metadataAttributes": {"acl": ["it"], "rank": 2.0}}': {"acl": ["it"], "rank": 2.0},
    BAD: None,
    OTHER_JSON: {"acl": "all"},
    None: {"acl": "all"},
}
"""The attributes that the file has with each object beside it."""


class Worker:
    """Handles one message in a thread, which stops before each AWS call until told to go on."""

    def __init__(self, stack, event):
        self.event, self.answer, self.is_done, self._is_killed = event, None, False, False
        self._may_go, self._has_stopped = threading.Semaphore(0), threading.Semaphore(0)
        function = stack.another_function(self._wait_for_a_turn)
        threading.Thread(target=self._run, args=(function,), daemon=True).start()
        self._has_stopped.acquire()

    def advance(self, calls):
        for _ in range(calls):
            if not self.is_done:
                self._may_go.release()
                self._has_stopped.acquire()

    def kill(self):
        self._is_killed = True
        self.advance(1000)

    def _run(self, function):
        try:
            self.answer = function.invoke(self.event)
        except Killed:
            pass
        finally:
            self.is_done = True
            self._has_stopped.release()

    def _wait_for_a_turn(self, call, proceed):
        if call.operation != "ChangeMessageVisibility":
            self._has_stopped.release()
            self._may_go.acquire()
        if self._is_killed:
            raise Killed
        return proceed(call.request)


class OneKey(RuleBasedStateMachine):
    def __init__(self, supervisor):
        super().__init__()
        self.cleanup = ExitStack()
        folder = self.cleanup.enter_context(tempfile.TemporaryDirectory())
        self.stack = self.cleanup.enter_context(deployed(supervisor, Path(folder)))
        self.id = docflow.document_id(self.stack.input_bucket, KEY)
        self.body, self.waiting, self.workers = None, [], [None, None]
        self.highest_manifest = self.removed = 0
        self.sidecar = None

    @rule(
        body=st.sampled_from([b"A.", b"B.", b"", None]),
        worker=st.integers(0, 1),
        calls=st.integers(0, 20),
    )
    def change(self, body, worker, calls):
        """An empty body is a bad file, and None a delete."""
        self.stack.delete(KEY) if body is None else self.stack.put(KEY, body, acl="all")
        self.body = body
        self._collect()
        self.work(worker, -1, calls)

    @rule(body=st.sampled_from(list(SIDECARS)), worker=st.integers(0, 1), calls=st.integers(0, 20))
    def change_sidecar(self, body, worker, calls):
        self.stack.delete(SIDECAR) if body is None else self.stack.put(SIDECAR, body)
        self.sidecar = body
        self._collect()
        self.work(worker, -1, calls)

    @rule(key=st.sampled_from([KEY, SIDECAR]))
    def duplicate(self, key):
        self.stack.send(self.stack.notification(key))
        self._collect()

    @rule(worker=st.integers(0, 1), pick=st.integers(0, 9), calls=st.integers(1, 20))
    def work(self, worker, pick, calls):
        if self.workers[worker] is None and self.waiting:
            self.workers[worker] = Worker(self.stack, self.waiting.pop(pick % len(self.waiting)))
        if running := self.workers[worker]:
            running.advance(calls)
            self._retire(worker)

    @rule(worker=st.integers(0, 1))
    def kill(self, worker):
        if running := self.workers[worker]:
            running.kill()
            self._retire(worker)

    @invariant()
    def the_manifest_is_whole_and_never_goes_back(self):
        record, manifest = self.stack.records.get(self.id), self.stack.manifest(self.id)
        if record and record.status == "removed":
            self.removed = record.revision
        if manifest and manifest.revision > self.removed:
            assert manifest.revision >= self.highest_manifest
            self.highest_manifest = manifest.revision
            assert all(self.stack.objects.read(child.key) for child in manifest.children)

    def teardown(self):
        with self.cleanup:
            for _ in range(200):
                self.work(0, 0, 7)
                self.work(1, 0, 5)
            assert (self.waiting, self.workers) == ([], [None, None])
            self._check_the_sidecars_key()
            self._check_the_end()

    def _check_the_sidecars_key(self):
        record = self.stack.records.get(docflow.document_id(self.stack.input_bucket, SIDECAR))
        status = record.status if record else "removed"
        assert status == ("decoded" if self.sidecar == OTHER_JSON else "removed")

    def _check_the_end(self):
        stack, record = self.stack, self.stack.records.get(self.id)
        if record is None:
            assert self.body is None
            return
        if_good = "rejected" if self.sidecar == BAD else "decoded"
        assert record.status == {None: "removed", b"": "rejected"}.get(self.body, if_good)
        assert not record.revision or stack.client.is_done(self.id)
        readable = {record.readable_revision} - {None}
        folders = {key.split("/")[2] for key in stack.objects.keys(f"doc/{self.id}/")}
        assert folders == set(map(str, readable)) | (
            {"manifest.json"} if self.body is not None else set()
        )
        assert not [key for key in stack.objects.keys("") if "/work/" in key]
        assert {
            int(item["revision"]["N"])
            for item in stack.items()
            if "child_id" in item and item["pk"]["S"] == self.id
        } == readable
        if record.status == "decoded":
            assert stack.text(self.id) == self.body.decode()
            assert stack.manifest(self.id).attributes == SIDECARS[self.sidecar]
        # What a consumer is left with once it has dropped all that the lifecycle events void.
        floors = [
            event["revision"] + (event["type"] == "Document Removed")
            for event in stack.lifecycle()
            if event["id"] == self.id and event["type"] != "Document Rejected"
        ]
        kept = {
            event["text"]
            for event in stack.text_events()
            if event["metadata"]["root"] == self.id and event["revision"] >= max(floors, default=0)
        }
        assert kept == ({stack.text(self.id)} if readable else set())

    def _collect(self):
        while event := self.stack.uploads.receive():
            self.waiting.append(event)

    def _retire(self, worker):
        running = self.workers[worker]
        if running.is_done:
            self.workers[worker] = None
            if running.answer != {"batchItemFailures": []}:
                self.waiting.append(running.event)


@pytest.mark.parametrize("steps", [12, pytest.param(30, marks=pytest.mark.slow)])
def test_any_interleaving_ends_with_what_the_key_holds(supervisor, monkeypatch, steps):
    monkeypatch.setattr(batches, "MAX_CONCURRENT_CALLS", 1)
    quick = settings(
        max_examples=12, stateful_step_count=steps, suppress_health_check=list(HealthCheck)
    )

    run_state_machine_as_test(lambda: OneKey(supervisor), settings=quick)
