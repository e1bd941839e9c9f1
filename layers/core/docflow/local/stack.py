"""The template's stack in moto, with the Lambda's own code run in this process."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from docflow.aws.clients import Clients
from docflow.decoding.supervisor import Supervisor
from docflow.library.objects import Objects
from docflow.library.records import Records
from docflow.library.uploads import metadata_value
from docflow.local import resources, server
from docflow.local.event_sources import Event, EventSource, LocalContext
from docflow.local.template import Template
from docflow.model import layout
from docflow.model.manifest import Manifest
from docflow.publishing.queues import Queue
from docflow.service import reporting
from docflow.service.chunker import Chunker
from docflow.service.decoder import Decoder
from docflow.service.settings import ChunkerSettings, Settings

FUNCTION = "DecoderFunction"

Handler = Callable[[Event, LocalContext], Event]


class LocalStack:
    def __init__(
        self,
        endpoint: str,
        aws: Clients,
        parameters: Mapping[str, object],
        supervisor: Supervisor,
        workspace: Path,
    ) -> None:
        self.endpoint, self.aws = endpoint, aws
        self.template = template = Template(endpoint, parameters)
        functions = template.resources("AWS::Serverless::Function")
        self._function = functions[FUNCTION]
        self.environment: dict[str, str] = self._function["Environment"]["Variables"]
        self.settings = Settings.from_environment(self.environment)
        resources.create(template, aws)
        self.input_bucket = template.name("InputBucket")
        self.objects = Objects(aws.s3, self.settings.stack.library_bucket)
        self.records = Records(aws.dynamodb, self.settings.stack.library_table)
        self.lifecycle_queue = template.queue_url(resources.LIFECYCLE_QUEUE)
        self.decoder = Decoder(self.settings, aws, supervisor, workspace)
        self.event_sources = [
            self._source(e["Properties"]) for e in self._function["Events"].values()
        ]
        self.consumers: list[tuple[EventSource, Handler]] = [
            (source, self.decoder.handle) for source in self.event_sources
        ]
        self.chunker_settings = None
        if chunker := functions.get("ChunkerFunction"):
            settings = ChunkerSettings.from_environment(chunker["Environment"]["Variables"])
            self.chunker_settings = settings
            source = self._source(chunker["Events"]["Texts"]["Properties"])
            self.consumers.append((source, Chunker(settings, aws, workspace).handle))

    def upload(self, path: Path, key: str, metadata: Mapping[str, str]) -> str:
        """Returns the document's id."""
        headers = {name: metadata_value(value) for name, value in metadata.items()}
        with path.open("rb") as file:
            self.aws.s3.put_object(Bucket=self.input_bucket, Key=key, Body=file, Metadata=headers)
        return layout.upload_id(self.input_bucket, key)

    def context(self) -> LocalContext:
        return LocalContext(self._function["Timeout"], int(self._function["MemorySize"]))

    def step(self) -> bool:
        """Invoke a function once for each queue that has a message. False if none has."""
        worked = False
        for source, handle in self.consumers:
            if event := source.receive():
                source.acknowledge(event, handle(event, self.context()))
                worked = True
        return worked

    def run_until_idle(self) -> None:
        while self.step():
            pass

    def manifest(self, document_id: str) -> Manifest | None:
        body = self.objects.read(layout.manifest_key(document_id))
        return Manifest.model_validate_json(body) if body else None

    def take(self, queue_url: str) -> list[dict[str, Any]]:
        """Empty a queue, and return its messages' bodies."""
        batches = Queue(self.aws.sqs, queue_url).taken()
        return [json.loads(body) for bodies in batches for body in bodies]

    def _source(self, mapping: dict[str, Any]) -> EventSource:
        url = self.template.queue_url(mapping["Queue"].rpartition(":")[2])
        return EventSource(self.aws.sqs, url, mapping["Queue"], mapping["BatchSize"])


@contextmanager
def local_stack(parameters: Mapping[str, object], port: int = 0) -> Iterator[LocalStack]:
    """For a command: it takes this process's logging and network over, for good."""
    server.refuse_other_hosts()
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    reporting.log_only_faults(sys.stderr)
    with tempfile.TemporaryDirectory(prefix="docflow-") as folder:
        supervisor = Supervisor(Path(folder))
        supervisor.warm_up()
        try:
            with server.moto_server(port) as endpoint:
                aws = Clients.local(endpoint)
                yield LocalStack(endpoint, aws, parameters, supervisor, Path(folder))
        finally:
            supervisor.close()
