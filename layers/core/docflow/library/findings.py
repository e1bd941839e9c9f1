"""Store what a model extracted from a chunk, next to that chunk.

A model never answers the same way twice, so a retry uses the stored findings and does not ask
again.
"""

from dataclasses import dataclass

from pydantic import TypeAdapter

from docflow.library.bucket import JSON, LibraryBucket
from docflow.model.keys import findings_key, partial_results_key
from docflow.model.knowledge import Findings
from docflow.model.llm import LlmResults
from docflow.model.outcome import Child

_RESULTS = TypeAdapter(LlmResults)


@dataclass(frozen=True)
class StoredFindings:
    """The findings of each chunk, and the partial results of an interrupted extraction."""

    objects: LibraryBucket

    def get(self, chunk: Child) -> Findings | None:
        body = self.objects.read(findings_key(chunk.key))
        return Findings.model_validate_json(body) if body else None

    def put_if_absent(self, chunk: Child, findings: Findings) -> Findings | None:
        """Store the findings unless some exist. Return the stored ones, or None if just deleted."""
        body = findings.model_dump_json().encode()
        is_first = self.objects.put_if_absent(findings_key(chunk.key), body, JSON)
        return findings if is_first else self.get(chunk)

    def get_partial_results(self, chunk: Child) -> LlmResults:
        """Return the model's answers that earlier deliveries of the task have paid for."""
        return _RESULTS.validate_json(self.objects.read(partial_results_key(chunk.key)) or "{}")

    def put_partial_results(self, chunk: Child, results: LlmResults) -> None:
        self.objects.put(partial_results_key(chunk.key), _RESULTS.dump_json(results), JSON)

    def discard_partial_results(self, chunk: Child) -> None:
        self.objects.delete([partial_results_key(chunk.key)])

    def discard(self, chunk: Child) -> None:
        self.objects.delete([findings_key(chunk.key), partial_results_key(chunk.key)])
