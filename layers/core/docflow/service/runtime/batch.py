"""Handle an SQS batch, so that only the messages that failed are delivered again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from aws_lambda_powertools.utilities.batch import (
    BatchProcessor,
    EventType,
    process_partial_response,
)
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from docflow.aws.batches import RetryLater
from docflow.publishing.queues import Queue
from docflow.service.runtime.invocation import Invocation

_FIRST_RETRY_SECONDS = 15
_MAX_RETRY_SECONDS = 900


def is_sqs_event(event: dict[str, Any]) -> bool:
    return any(record.get("eventSource") == "aws:sqs" for record in event.get("Records", []))


@dataclass(frozen=True)
class SqsBatchHandler:
    """Processes each message of a batch, and sets its visibility timeout for a quick retry."""

    process: Callable[[str, Invocation], object]
    """Takes a message's body, and raises `RetryLater` to have it delivered again."""
    queues: Sequence[Queue]
    dead_letters: Queue | None = None

    def handle(self, event: dict[str, Any], invocation: Invocation) -> dict[str, Any]:
        processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
        return dict(
            process_partial_response(event, partial(self._handle_message, invocation), processor)
        )

    def _handle_message(self, invocation: Invocation, record: SQSRecord) -> None:
        arn = record.event_source_arn
        invocation = replace(
            invocation,
            message_id=record.message_id,
            sent_at=int(record.attributes.sent_timestamp),
            deliveries=int(record.attributes.approximate_receive_count),
            is_dead_letter=bool(self.dead_letters and self.dead_letters.has_arn(arn)),
        )

        def redeliver_in(seconds: float) -> None:
            for queue in (*self.queues, self.dead_letters):
                if queue and queue.has_arn(arn):
                    queue.redeliver_in(record.receipt_handle, int(seconds))

        if invocation.is_late:
            redeliver_in(0)
            raise RetryLater("the rest of the batch is left to an invocation with more time")
        redeliver_in(invocation.seconds_left + _FIRST_RETRY_SECONDS)  # In case this one is killed.
        try:
            self.process(record.body, invocation)
        except RetryLater:
            backoff = _FIRST_RETRY_SECONDS * 3 ** (invocation.deliveries - 1)
            redeliver_in(min(backoff, _MAX_RETRY_SECONDS))
            raise
