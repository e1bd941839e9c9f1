"""The Lambda function: take an event apart, and see that a fault brings its message back soon."""

import json
import os
import shutil
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Self

from aws_lambda_powertools.utilities.batch import (
    BatchProcessor,
    EventType,
    process_partial_response,
)
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from docflow.aws.batches import Unfinished
from docflow.aws.clients import Clients
from docflow.decoding.supervisor import Supervisor
from docflow.model.manifest import Manifest
from docflow.model.record import Record
from docflow.publishing.queues import Queue
from docflow.service import reporting, triggers
from docflow.service.documents import process_by_id, process_inline
from docflow.service.invocation import Invocation
from docflow.service.pipeline import process_upload
from docflow.service.ranges import process_range
from docflow.service.settings import Settings
from docflow.service.work import Services, Work

_FIRST_RETRY_SECONDS = 15
_LONGEST_RETRY_SECONDS = 900
_SUMMARY = {"id", "revision", "status", "error"}


class Context(Protocol):
    """The part of Lambda's context that is used."""

    @property
    def memory_limit_in_mb(self) -> int | str: ...

    def get_remaining_time_in_millis(self) -> int: ...


class Decoder:
    def __init__(self, settings: Settings, aws: Clients, supervisor: Supervisor, workspace: Path):
        stack = settings.stack
        self._services = Services.of(settings, aws, supervisor)
        self._workspace = workspace
        self._dead_letters = Queue(aws.sqs, stack.dead_letter_queue)
        self._queues = (
            Queue(aws.sqs, stack.ingest_queue),
            self._services.range_queue,
            self._dead_letters,
        )

    @classmethod
    def in_lambda(cls) -> Self:
        # /tmp outlives an invocation that was killed, and this runs again after each such.
        workspace = Path(tempfile.gettempdir(), "docflow")
        shutil.rmtree(workspace, ignore_errors=True)
        workspace.mkdir()
        supervisor = Supervisor(workspace)
        supervisor.warm_up()
        settings = Settings.from_environment(os.environ)
        return cls(settings, Clients.connect(settings.stack.endpoint_url), supervisor, workspace)

    def handle(self, event: dict[str, Any], context: Context) -> dict[str, Any]:
        seconds, now = context.get_remaining_time_in_millis() / 1000, time.time()
        memory = int(context.memory_limit_in_mb) * 2**20
        invocation = Invocation(seconds, now + seconds, memory, sent_at=int(now * 1000))
        try:
            if any(record.get("eventSource") == "aws:sqs" for record in event.get("Records", [])):
                processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
                handle_message = partial(self._handle_message, invocation)
                return dict(process_partial_response(event, handle_message, processor))
            outcomes = filter(None, self._process(json.dumps(event), invocation))
            return {
                "documents": [each.model_dump(mode="json", include=_SUMMARY) for each in outcomes]
            }
        finally:
            reporting.flush()

    def _handle_message(self, invocation: Invocation, record: SQSRecord) -> None:
        arn = record.event_source_arn
        invocation = replace(
            invocation,
            message_id=record.message_id,
            sent_at=int(record.attributes.sent_timestamp),
            deliveries=int(record.attributes.approximate_receive_count),
            is_dead_letter=self._dead_letters.is_named_by(arn),
        )

        def redeliver_in(seconds: float) -> None:
            for queue in self._queues:
                if queue.is_named_by(arn):
                    queue.redeliver_in(record.receipt_handle, int(seconds))

        if invocation.is_late:
            redeliver_in(0)
            raise Unfinished("the rest of the batch is left to an invocation with more time")
        redeliver_in(invocation.seconds_left + _FIRST_RETRY_SECONDS)  # In case this one is killed.
        try:
            self._process(record.body, invocation)
        except Unfinished:
            backoff = _FIRST_RETRY_SECONDS * 3 ** (invocation.deliveries - 1)
            redeliver_in(min(backoff, _LONGEST_RETRY_SECONDS))
            raise

    def _process(self, body: str, invocation: Invocation) -> list[Record | Manifest | None]:
        with reporting.faults_logged():
            asked = triggers.parse(body)
        outcomes = []
        for trigger in asked:
            with (
                reporting.about(trigger.document_id),
                reporting.faults_logged(),
                tempfile.TemporaryDirectory(dir=self._workspace) as folder,
            ):
                work = Work(**vars(self._services), invocation=invocation, folder=Path(folder))
                outcomes.append(_dispatch(work, trigger))
        return outcomes


def _dispatch(work: Work, trigger: triggers.Trigger) -> Record | Manifest | None:
    match trigger:
        case triggers.Changed():
            return process_upload(work, trigger.location)
        case triggers.RangeToRead():
            return process_range(work, trigger)
        case triggers.Inline():
            return process_inline(work, trigger)
        case triggers.ById():
            return process_by_id(work, trigger)
