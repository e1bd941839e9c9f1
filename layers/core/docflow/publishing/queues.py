"""Send to SQS within its limits, and never leave out an entry that failed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Final, Self

from botocore.exceptions import BotoCoreError, ClientError

from docflow.aws.batches import retry_failed_entries, run_concurrently, split_batches
from docflow.publishing.messages import byte_size

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

_BATCH_SIZE = 2**20
_DEPTH: Final = "ApproximateNumberOfMessages"


class Queue:
    def __init__(self, sqs: "SQSClient", url: str) -> None:
        self._sqs = sqs
        self._url = url

    @classmethod
    def from_optional_url(cls, sqs: "SQSClient", url: str | None) -> Self | None:
        return cls(sqs, url) if url else None

    def has_arn(self, arn: str) -> bool:
        return arn.rpartition(":")[2] == self._url.rpartition("/")[2]

    def send(self, bodies: Iterable[str], delay: int = 0) -> None:
        send = partial(retry_failed_entries, partial(self._send, delay))
        run_concurrently(send, split_batches(bodies, 10, _BATCH_SIZE, byte_size))

    def receive_batches(self, seconds_to_wait: int = 0) -> Iterator[list[str]]:
        """Batches of bodies until none comes. Each is deleted when the next is asked for."""
        while messages := self._sqs.receive_message(
            QueueUrl=self._url, MaxNumberOfMessages=10, WaitTimeSeconds=seconds_to_wait
        ).get("Messages"):
            yield [message["Body"] for message in messages]
            handles: Any = [
                {"Id": m["MessageId"], "ReceiptHandle": m["ReceiptHandle"]} for m in messages
            ]
            self._sqs.delete_message_batch(QueueUrl=self._url, Entries=handles)

    def depth(self) -> int:
        answer = self._sqs.get_queue_attributes(QueueUrl=self._url, AttributeNames=[_DEPTH])
        return int(answer["Attributes"][_DEPTH])

    def redeliver_in(self, receipt_handle: str, seconds: int) -> None:
        """If this fails, the message still comes back after the queue's own time-out."""
        with suppress(BotoCoreError, ClientError):
            self._sqs.change_message_visibility(
                QueueUrl=self._url, ReceiptHandle=receipt_handle, VisibilityTimeout=seconds
            )

    def _send(self, delay: int, bodies: Sequence[str]) -> list[str]:
        entries: Any = [
            {"Id": str(index), "MessageBody": body, "DelaySeconds": delay}
            for index, body in enumerate(bodies)
        ]
        answer = self._sqs.send_message_batch(QueueUrl=self._url, Entries=entries)
        return [bodies[int(failure["Id"])] for failure in answer.get("Failed", [])]
