"""Find a stack's parts, on AWS or in `docflow serve`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from docflow.aws.clients import Clients, error_code
from docflow.library.contents import Contents
from docflow.library.objects import Objects
from docflow.library.records import Records
from docflow.library.uploads import Uploads
from docflow.publishing.queues import Queue

LOCAL_ENDPOINT = "http://127.0.0.1:4577"
LOCAL_DESCRIPTION = "docflow-local", "stack.json"
"""The bucket and the key that stand in for CloudFormation."""


class LibraryError(Exception):
    """What was asked cannot be done. The message says what to do instead."""


@dataclass(frozen=True)
class Stack:
    aws: Clients
    described: Mapping[str, str]
    """Its parameters and its outputs."""

    @classmethod
    def deployed(cls, name: str, session: boto3.Session, aws: Clients) -> Self:
        try:
            (found,) = session.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
        except ClientError as error:
            if error_code(error) != "ValidationError":
                raise
            advice = "Check its name, the AWS profile and the region."
            raise LibraryError(f"{session.region_name} has no stack {name}. {advice}") from None
        described = {p["ParameterKey"]: p["ParameterValue"] for p in found.get("Parameters", [])}
        described |= {each["OutputKey"]: each["OutputValue"] for each in found.get("Outputs", [])}
        if "LibraryTable" not in described:
            raise LibraryError(f"{name} is not a docflow stack, or is not deployed yet.")
        return cls(aws, described)

    @classmethod
    def served(cls, endpoint: str, aws: Clients) -> Self:
        bucket, key = LOCAL_DESCRIPTION
        once = Clients.local(endpoint, Config(retries={"total_max_attempts": 1}))
        try:
            return cls(aws, json.loads(Objects(once.s3, bucket).read(key) or b""))
        except (BotoCoreError, ClientError, ValueError):
            advice = "Start `docflow serve`, or name a deployed stack with --stack."
            raise LibraryError(f"docflow is not serving at {endpoint}. {advice}") from None

    @property
    def input_bucket(self) -> str:
        return self.described["InputBucket"]

    @property
    def key_pattern(self) -> str:
        return self.described["KeyPattern"]

    @property
    def objects(self) -> Objects:
        return Objects(self.aws.s3, self.described["LibraryBucket"])

    @property
    def records(self) -> Records:
        return Records(self.aws.dynamodb, self.described["LibraryTable"])

    @property
    def contents(self) -> Contents:
        return Contents(self.objects, self.records)

    @property
    def uploads(self) -> Uploads:
        return Uploads(self.aws.s3)

    @property
    def ingest_queue(self) -> Queue:
        return Queue(self.aws.sqs, self.described["IngestQueueUrl"])
