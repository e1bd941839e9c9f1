"""The template's stack in moto, with the Lambda's own code run in this process."""

import json
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from botocore.credentials import Credentials

from docflow.aws.clients import Clients
from docflow.client.stack import LOCAL_FUNCTIONS
from docflow.decoding.supervisor import Supervisor
from docflow.library.bucket import LibraryBucket
from docflow.library.table import LibraryTable
from docflow.library.uploads import encode_metadata
from docflow.local import resources, server, stages
from docflow.local.event_sources import EventSource, LambdaEvent, LocalContext
from docflow.local.invoke_api import invocable
from docflow.local.stages import Backends
from docflow.local.template import Template
from docflow.model import keys
from docflow.model.manifest import Manifest
from docflow.publishing.queues import Queue
from docflow.service.decoder.app import Decoder
from docflow.service.runtime import observability
from docflow.service.runtime.settings import Settings

DECODER = "DecoderFunction"

Handler = Callable[[LambdaEvent, LocalContext], LambdaEvent]


class LocalStack:
    def __init__(
        self,
        endpoint: str,
        aws: Clients,
        parameters: Mapping[str, object],
        supervisor: Supervisor,
        workspace: Path,
        parts: Backends | None = None,
    ) -> None:
        self.endpoint, self.aws, self._workspace = endpoint, aws, workspace
        self.template = template = Template(endpoint, parameters)
        self._functions = template.resources("AWS::Serverless::Function")
        self.environment = self._environment(DECODER)
        self.settings = Settings.from_environment(self.environment)
        resources.create(template, aws)
        self.input_bucket = template.name("InputBucket")
        self.objects = LibraryBucket(aws.s3, self.settings.stack.library_bucket)
        self.records = LibraryTable(aws.dynamodb, self.settings.stack.library_table)
        self.lifecycle_queue = template.queue_url(resources.LIFECYCLE_QUEUE)
        self.parts = cache(lambda: parts or Backends.local(template.reference("ModelUrl")))
        self.sources = {
            name: [self._source(event["Properties"]) for event in function["Events"].values()]
            for name, function in self._functions.items()
        }
        self._handlers = self.handlers(aws, supervisor)
        self._turns = {name: threading.Lock() for name in self._functions}

    def handlers(self, aws: Clients, supervisor: Supervisor) -> dict[str, Handler]:
        """Each function's, by its logical id."""
        decoder = Decoder(self.settings, aws, supervisor, self._workspace)
        return {DECODER: decoder.handle} | {
            name: stages.create_stage(
                name, self._environment(name), aws, self._workspace, self.parts
            ).handle
            for name in self._functions
            if name != DECODER
        }

    def invoke(self, name: str, event: LambdaEvent) -> LambdaEvent:
        """As on Lambda, a function has one event at a time."""
        with self._turns[name]:
            return self._handlers[name](event, self.context())

    def upload(self, path: Path, key: str, metadata: Mapping[str, str]) -> str:
        """Returns the document's id."""
        headers = {name: encode_metadata(value) for name, value in metadata.items()}
        with path.open("rb") as file:
            self.aws.s3.put_object(Bucket=self.input_bucket, Key=key, Body=file, Metadata=headers)
        return keys.upload_id(self.input_bucket, key)

    def context(self) -> LocalContext:
        decoder = self._functions[DECODER]
        return LocalContext(decoder["Timeout"], int(decoder["MemorySize"]))

    def step(self) -> bool:
        """Invoke a function once for each queue that has a message. False if none has."""
        worked = False
        for name, sources in self.sources.items():
            for source in sources:
                if event := source.receive():
                    source.acknowledge(event, self.invoke(name, event))
                    worked = True
        return worked

    def run_until_idle(self) -> None:
        while self.step():
            pass

    def manifest(self, document_id: str) -> Manifest | None:
        body = self.objects.read(keys.manifest_key(document_id))
        return Manifest.model_validate_json(body) if body else None

    def take(self, queue_url: str) -> list[dict[str, Any]]:
        """Empty a queue, and return its messages' bodies."""
        batches = Queue(self.aws.sqs, queue_url).receive_batches()
        return [json.loads(body) for bodies in batches for body in bodies]

    def _environment(self, function: str) -> dict[str, str]:
        return dict(self._functions[function]["Environment"]["Variables"])

    def _source(self, mapping: dict[str, Any]) -> EventSource:
        url = self.template.queue_url(mapping["Queue"].rpartition(":")[2])
        return EventSource(self.aws.sqs, url, mapping["Queue"], mapping["BatchSize"])


@contextmanager
def local_stack(
    parameters: Mapping[str, object], port: int = 0, credentials: Credentials | None = None
) -> Iterator[LocalStack]:
    """For a command: it takes this process's logging and network over, for good.

    A container is answered only if it signs its requests with `credentials`.
    """
    server.refuse_other_hosts()
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    observability.log_only_faults(sys.stderr)
    with tempfile.TemporaryDirectory(prefix="docflow-") as folder:
        supervisor = Supervisor(Path(folder))
        supervisor.warm_up()
        try:
            with server.moto_server(port, credentials=credentials) as endpoint:
                aws = Clients.local(endpoint)
                stack = LocalStack(endpoint, aws, parameters, supervisor, Path(folder))
                with invocable(partial(stack.invoke, stages.INDEXER)) as functions:
                    resources.describe(
                        stack.template.description() | {LOCAL_FUNCTIONS: functions}, aws
                    )
                    yield stack
        finally:
            supervisor.close()
