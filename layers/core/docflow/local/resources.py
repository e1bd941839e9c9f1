"""Create the template's buckets, tables, queues and rules in moto.

Each is created through its service's API, since moto's CloudFormation silently drops bucket
notifications.
"""

import json
from collections.abc import Mapping
from typing import Any

from docflow.aws.clients import Clients
from docflow.client.stack import LOCAL_DESCRIPTION
from docflow.local.template import ACCOUNT, REGION, Template
from docflow.publishing.publisher import EVENT_SOURCE

LIFECYCLE_QUEUE = "docflow-lifecycle-events"
"""A queue that only a local stack has. It stands in for a user's own EventBridge target."""

_TABLE_PROPERTIES = ("AttributeDefinitions", "BillingMode", "GlobalSecondaryIndexes", "KeySchema")


def create(template: Template, aws: Clients) -> None:
    """Create the template's resources, and a queue that receives the lifecycle events."""
    _create_queues(template, aws)
    for logical_id, bucket in template.resources("AWS::S3::Bucket").items():
        _create_bucket(template.name(logical_id), bucket, aws)
    for logical_id, table in template.resources("AWS::DynamoDB::Table").items():
        properties = {name: table[name] for name in _TABLE_PROPERTIES}
        aws.dynamodb.create_table(TableName=template.name(logical_id), **properties)
    for logical_id, rule in template.resources("AWS::Events::Rule").items():
        _create_rule(template.name(logical_id), rule["EventPattern"], rule["Targets"], aws)
    aws.sqs.create_queue(QueueName=LIFECYCLE_QUEUE)
    target = {"Id": "queue", "Arn": f"arn:aws:sqs:{REGION}:{ACCOUNT}:{LIFECYCLE_QUEUE}"}
    _create_rule(LIFECYCLE_QUEUE, {"source": [EVENT_SOURCE]}, [target], aws)


def put_description(description: Mapping[str, str], aws: Clients) -> None:
    """Store the stack's parameters and outputs in S3, where a local stack's client reads them."""
    bucket, key = LOCAL_DESCRIPTION
    aws.s3.create_bucket(Bucket=bucket)
    aws.s3.put_object(Bucket=bucket, Key=key, Body=json.dumps(description))


def _create_queues(template: Template, aws: Clients) -> None:
    queues = template.resources("AWS::SQS::Queue")
    for logical_id in queues:  # Create all first, since a redrive policy names another queue.
        aws.sqs.create_queue(QueueName=template.name(logical_id))
    for logical_id, queue in queues.items():
        attributes: Any = {name: json.dumps(value) for name, value in queue.items()}
        url = template.queue_url(template.name(logical_id))
        aws.sqs.set_queue_attributes(QueueUrl=url, Attributes=attributes)


def _create_bucket(name: str, bucket: dict[str, Any], aws: Clients) -> None:
    aws.s3.create_bucket(Bucket=name)
    if targets := bucket.get("NotificationConfiguration", {}).get("QueueConfigurations"):
        queues: Any = [{"QueueArn": each["Queue"], "Events": [each["Event"]]} for each in targets]
        aws.s3.put_bucket_notification_configuration(
            Bucket=name, NotificationConfiguration={"QueueConfigurations": queues}
        )


def _create_rule(name: str, pattern: object, targets: Any, aws: Clients) -> None:
    aws.events.put_rule(Name=name, EventPattern=json.dumps(pattern))
    aws.events.put_targets(Rule=name, Targets=targets)
