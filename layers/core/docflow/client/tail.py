"""Lifecycle events as they come, through a rule and a queue that last as long as the watching."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from uuid import uuid4

from docflow.client.stack import Stack
from docflow.publishing.publisher import EVENT_SOURCE, library_arn
from docflow.publishing.queues import Queue

Event = dict[str, Any]

_POLL_SECONDS = 5


@contextmanager
def tail(stack: Stack) -> Iterator[Iterator[Event]]:
    sqs, events, name = stack.aws.sqs, stack.aws.events, f"docflow-tail-{uuid4().hex}"
    pattern = {"source": [EVENT_SOURCE], "resources": [library_arn(events, stack.objects.bucket)]}
    with ExitStack() as cleanup:
        url = sqs.create_queue(QueueName=name)["QueueUrl"]
        cleanup.callback(sqs.delete_queue, QueueUrl=url)
        rule = events.put_rule(Name=name, EventPattern=json.dumps(pattern))["RuleArn"]
        cleanup.callback(events.delete_rule, Name=name)
        attributes = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        arn = attributes["Attributes"]["QueueArn"]
        sqs.set_queue_attributes(QueueUrl=url, Attributes={"Policy": _queue_policy(rule, arn)})
        events.put_targets(Rule=name, Targets=[{"Id": "tail", "Arn": arn}])
        cleanup.callback(events.remove_targets, Rule=name, Ids=["tail"])
        yield _poll(Queue(sqs, url))


def _queue_policy(rule: str, queue: str) -> str:
    statement = {
        "Effect": "Allow",
        "Principal": {"Service": "events.amazonaws.com"},
        "Action": "sqs:SendMessage",
        "Resource": queue,
        "Condition": {"ArnEquals": {"aws:SourceArn": rule}},
    }
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def _poll(queue: Queue) -> Iterator[Event]:
    while True:
        for bodies in queue.receive_batches(_POLL_SECONDS):
            yield from map(json.loads, bodies)
