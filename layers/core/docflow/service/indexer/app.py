"""The indexer's Lambda function. It embeds, it alone writes to the stores, and it searches them."""

import os
from typing import Any, Self

from pydantic import TypeAdapter

from docflow.aws.clients import Clients, get_secret
from docflow.inference.bedrock import Titan
from docflow.library.revisions import RevisionStore
from docflow.model.flows import Flow
from docflow.model.knowledge import EMBEDDING_FAILED, SearchRequest
from docflow.model.llm import Embedder, Embeddings
from docflow.model.manifest import Problem, Revision
from docflow.model.stage_messages import ChunksCreated, IndexTask, RevisionChanged
from docflow.publishing import extracted
from docflow.publishing.queues import Queue
from docflow.service.indexer import updates
from docflow.service.indexer.search import Searcher, build_labels
from docflow.service.indexer.updates import IndexUpdate
from docflow.service.runtime import observability
from docflow.service.runtime.invocation import Context, Invocation
from docflow.service.runtime.settings import IndexerSettings
from docflow.service.runtime.stage import MAX_MODEL_DELIVERIES, Stage
from docflow.stores.knowledge import KnowledgeStore
from docflow.stores.vectors import S3VectorStore, VectorPoint, VectorStore


class Indexer(Stage[IndexTask]):
    def __init__(
        self, settings: IndexerSettings, aws: Clients, embed: Embedder, vectors: VectorStore
    ) -> None:
        super().__init__(settings, aws, settings.indexer_queue, TypeAdapter(IndexTask))
        self._embed, self._vectors = embed, vectors
        self._knowledge = KnowledgeStore(aws.dynamodb, settings.knowledge_table)
        self._knowledge_queue = Queue(aws.sqs, settings.knowledge_queue)
        self._searcher = Searcher(embed, vectors, self._knowledge, self.records)

    @classmethod
    def from_environment(cls) -> Self:
        settings = IndexerSettings.from_environment(os.environ)
        aws, embed = settings.connect(), Titan.connect()
        if not settings.qdrant_url:
            return cls(settings, aws, embed, S3VectorStore.connect(settings.vector_index))
        from docflow.stores.qdrant import QdrantStore  # It takes a second to load.

        server = settings.qdrant_url, get_secret(settings.qdrant_key)
        return cls(
            settings, aws, embed, QdrantStore(settings.knowledge_table, embed.dimensions, *server)
        )

    def handle(self, event: dict[str, Any], context: Context) -> dict[str, Any]:
        if "search" not in event:
            return super().handle(event, context)
        with observability.log_and_retry():
            hits = self._searcher.hits(SearchRequest.model_validate(event["search"]))
        observability.flush()
        return {"hits": [hit.model_dump(mode="json") for hit in hits]}

    def process(self, task: IndexTask, invocation: Invocation) -> None:
        of, flow = task.of, self.flows.get(task.of)
        if isinstance(task, RevisionChanged):
            self._sweep(of)
        if not flow.is_indexed:
            return
        before = self._knowledge.get_progress(of, task.name, task.publication)
        if before and not before.lacks_vectors:
            return
        more = self._additions(task, flow)
        self._knowledge.put(of, [*more.entries, *(each.entry for each in more.to_embed)])
        try:
            embedded = self._embedded(more)
        except Exception as error:
            if invocation.deliveries >= MAX_MODEL_DELIVERIES:
                self._mark_failure(task, more, error)
            raise  # Recorded or not, it goes on towards the dead letters, for a redrive to mend.
        self._add_vectors(task, more, embedded, flow)
        mark = more.progress.replace(embedding_tokens=embedded.tokens)
        self._knowledge.put_progress(of, task.name, task.publication, mark)

    def roll_back(self, task: IndexTask) -> None:
        if not isinstance(
            task, RevisionChanged
        ):  # A sweep may have taken the entries that named these.
            embedded = self._additions(task, self.flows.get(task.of)).to_embed
            self._vectors.delete([key for each in embedded for key in each.entry.vectors])
        self._sweep(task.of)

    def _additions(self, task: IndexTask, flow: Flow) -> IndexUpdate:
        if isinstance(task, RevisionChanged):
            contents = RevisionStore(self.objects, self.records)
            return updates.from_manifest(task, contents.manifest(task.of.id, task.of.revision))
        if isinstance(task, ChunksCreated):
            return updates.from_chunks(task, flow, self._embed.max_chars)
        return updates.from_findings(task, flow, self._embed.max_chars)

    def _embedded(self, more: IndexUpdate) -> Embeddings:
        if not (texts := [text for each in more.to_embed for text in each.texts]):
            return Embeddings([], 0)
        embedded = self._embed(texts)
        observability.count("EmbeddingTokens", embedded.tokens)
        return embedded

    def _mark_failure(self, task: IndexTask, more: IndexUpdate, error: Exception) -> None:
        problem = Problem(code=EMBEDDING_FAILED, message=observability.describe_error(error))
        chunk_ids = {each.hit.chunk_id for each in more.to_embed if each.hit.chunk_id}
        mark = more.progress.with_problem(problem, chunk_ids)
        self._knowledge.put_progress(task.of, task.name, task.publication, mark)
        observability.count("ChunksUnanswered", len(chunk_ids))

    def _add_vectors(
        self, task: IndexTask, more: IndexUpdate, embedded: Embeddings, flow: Flow
    ) -> None:
        if not embedded.vectors:
            return
        of, vectors, points, published = task.of, iter(embedded.vectors), [], []
        for hit, entry, _ in more.to_embed:
            for stretch, key in enumerate(entry.vectors):
                points.append(
                    VectorPoint(key, next(vectors), build_labels(of, hit, entry, stretch))
                )
                published.append((hit, points[-1].vector))
        self._vectors.put(points)
        self._knowledge_queue.send(extracted.embeddings(of, task.name, published, flow.row_schema))

    def _sweep(self, of: Revision) -> None:
        if record := self.records.get(of.id):
            self._knowledge.delete_superseded(record, self._vectors.delete)
