"""A model's findings lie beside their chunk. It is asked once, since it never answers alike."""

from dataclasses import dataclass

from docflow.library.objects import JSON, Objects
from docflow.model.knowledge import Findings
from docflow.model.layout import findings_key
from docflow.model.manifest import Child


@dataclass(frozen=True)
class StoredFindings:
    objects: Objects

    def of(self, chunk: Child) -> Findings | None:
        body = self.objects.read(findings_key(chunk.key))
        return Findings.model_validate_json(body) if body else None

    def settled(self, chunk: Child, findings: Findings) -> Findings | None:
        """The first that were stored: these, or a duplicate's. None if those are gone again."""
        body = findings.model_dump_json().encode()
        is_first = self.objects.put_if_absent(findings_key(chunk.key), body, JSON)
        return findings if is_first else self.of(chunk)

    def discard(self, chunk: Child) -> None:
        self.objects.delete([findings_key(chunk.key)])
