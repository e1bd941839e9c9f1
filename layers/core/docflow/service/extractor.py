"""The extractor's Lambda function: a chunk becomes findings, which are stored and published."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Self

from pydantic import TypeAdapter

from docflow import extraction
from docflow.aws import batches
from docflow.aws.clients import Clients, get_secret
from docflow.extraction.context import ExtractionContext
from docflow.extraction.llm_client import LlmClient
from docflow.inference import bedrock
from docflow.inference.openai import ChatCompletions
from docflow.library.findings import StoredFindings
from docflow.model.flows import Flow
from docflow.model.knowledge import Fact, Findings, Node
from docflow.model.llm import MAX_CALL_SECONDS, LlmError, LlmRequest, LlmResponse, LlmResults
from docflow.model.manifest import Revision
from docflow.model.ownership import Owner
from docflow.model.stage_messages import ExtractTask, FactsExtracted
from docflow.publishing import extracted, messages
from docflow.publishing.queues import Queue
from docflow.service.runtime import observability
from docflow.service.runtime.invocation import Invocation
from docflow.service.runtime.settings import ExtractorSettings
from docflow.service.runtime.stage import MAX_MODEL_DELIVERIES, Stage
from docflow.stores.knowledge import KnowledgeStore

_SECONDS_TO_FINISH = 30
_MOST_FACTS_LOOKED_UP = 200


class Extractor(Stage[ExtractTask]):
    def __init__(
        self,
        settings: ExtractorSettings,
        aws: Clients,
        complete: Callable[[LlmRequest], LlmResponse],
    ) -> None:
        super().__init__(settings, aws, settings.extractor_queue, TypeAdapter(ExtractTask))
        self._default_model, self._complete = settings.model, complete
        self._findings = StoredFindings(self.objects)
        self._knowledge = KnowledgeStore(aws.dynamodb, settings.knowledge_table)
        self._triples_queue = Queue(aws.sqs, settings.triples_queue)
        self._knowledge_queue = Queue(aws.sqs, settings.knowledge_queue)
        self._indexer_queue = Queue(aws.sqs, settings.indexer_queue)

    @classmethod
    def from_environment(cls) -> Self:
        settings = ExtractorSettings.from_environment(os.environ)
        aws = settings.connect()
        if settings.model_url:
            return cls(
                settings, aws, ChatCompletions(settings.model_url, get_secret(settings.model_key))
            )
        return cls(settings, aws, bedrock.Converse.connect())

    def process(self, task: ExtractTask, invocation: Invocation) -> None:
        of, chunk, flow = task.of, task.passage.chunk, self.flows.get(task.of)
        found = self._findings.get(chunk) or self._settle(task, flow, invocation)
        if found is None:
            raise batches.RetryLater("another delivery is storing the findings")
        self._triples_queue.send(messages.build_extracted_triples(of, chunk, found))
        self._knowledge_queue.send(extracted.entity_contexts(of, chunk, found))
        if flow.row_schema:
            self._knowledge_queue.send(extracted.rows(of, chunk, found, flow.row_schema))
        handover = FactsExtracted(of=of, publication=task.publication, chunk=chunk, findings=found)
        self._indexer_queue.send([handover.model_dump_json()])

    def roll_back(self, task: ExtractTask) -> None:
        self._findings.discard(task.passage.chunk)
        self._knowledge.delete_token_count(task.of)

    def _settle(self, task: ExtractTask, flow: Flow, invocation: Invocation) -> Findings | None:
        """A fault leaves what the model has said so far to the next delivery."""
        chunk = task.passage.chunk
        outcomes = dict(earlier := self._findings.get_partial_results(chunk))
        try:
            found = self._findings.put_if_absent(
                chunk, self._extract(task, flow, invocation, outcomes)
            )
        except Exception:
            if outcomes != earlier:
                self._findings.put_partial_results(chunk, outcomes)
            raise
        if earlier:
            self._findings.discard_partial_results(chunk)
        return found

    def _extract(
        self, task: ExtractTask, flow: Flow, invocation: Invocation, outcomes: LlmResults
    ) -> Findings:
        budget = _Budget(self._knowledge, task.of, flow.token_cap, invocation)
        assignment = ExtractionContext(
            task.passage.text,
            flow,
            LlmClient(flow.model or self._default_model, self._complete, budget, outcomes),
            partial(self._facts_about, Owner.from_model(task.of)),
            partial(self._chunk_beside, task),
        )
        can_wait = invocation.deliveries < MAX_MODEL_DELIVERIES
        found = extraction.extract(assignment, can_wait)
        observability.report_findings(found)
        return found

    def _facts_about(self, owner: Owner, name: str) -> list[Fact]:
        known = self._knowledge.find_facts(owner, Node.from_name(name).iri or "")
        return [
            each.fact for each in islice(self.records.filter_readable(known), _MOST_FACTS_LOOKED_UP)
        ]

    def _chunk_beside(self, task: ExtractTask, step: int) -> str | None:
        chunk = self.records.get_adjacent_chunk(task.of, task.position, task.passage.chunk, step)
        body = self.objects.read(chunk.key) if chunk else None
        return body.decode() if body else None


@dataclass(frozen=True)
class _Budget:
    """Chunks are read at once, so the cap is passed by at most one call for each."""

    store: KnowledgeStore
    of: Revision
    cap: int
    invocation: Invocation

    def check(self) -> None:
        if self.invocation.seconds_left < MAX_CALL_SECONDS + _SECONDS_TO_FINISH:
            raise LlmError("timeout", "The model was too slow. Use smaller chunks, or another one.")
        if self.store.get_token_count(self.of.id, self.of.revision) >= self.cap:
            advice = "Raise it with `docflow flow`, and reprocess the document."
            raise LlmError("token-cap", f"The token-cap of {self.cap:,} is spent. {advice}")

    def spend(self, reply: LlmResponse) -> None:
        observability.count("InputTokens", reply.input_tokens)
        observability.count("OutputTokens", reply.output_tokens)
        self.store.add_tokens(self.of, reply.tokens)

    def back_off(self, attempt: int) -> None:
        batches.back_off(attempt + 4)
