"""A model's findings lie beside their chunk. It is asked once, since it never answers alike."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from docflow.library.bucket import JSON, LibraryBucket
from docflow.model.keys import findings_key, outcomes_key
from docflow.model.knowledge import Findings
from docflow.model.llm import LlmResults
from docflow.model.manifest import Child

_RESULTS = TypeAdapter(LlmResults)


@dataclass(frozen=True)
class StoredFindings:
    objects: LibraryBucket

    def get(self, chunk: Child) -> Findings | None:
        body = self.objects.read(findings_key(chunk.key))
        return Findings.model_validate_json(body) if body else None

    def put_if_absent(self, chunk: Child, findings: Findings) -> Findings | None:
        """The first that were stored: these, or a duplicate's. None if those are gone again."""
        body = findings.model_dump_json().encode()
        is_first = self.objects.put_if_absent(findings_key(chunk.key), body, JSON)
        return findings if is_first else self.get(chunk)

    def get_partial_results(self, chunk: Child) -> LlmResults:
        """Of the questions that earlier deliveries paid for, before they had to stop."""
        return _RESULTS.validate_json(self.objects.read(outcomes_key(chunk.key)) or "{}")

    def put_partial_results(self, chunk: Child, results: LlmResults) -> None:
        self.objects.put(outcomes_key(chunk.key), _RESULTS.dump_json(results), JSON)

    def discard_partial_results(self, chunk: Child) -> None:
        self.objects.delete([outcomes_key(chunk.key)])

    def discard(self, chunk: Child) -> None:
        self.objects.delete([findings_key(chunk.key), outcomes_key(chunk.key)])
