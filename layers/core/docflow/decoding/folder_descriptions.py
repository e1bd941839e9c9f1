"""Describe a local file's pictures, with the answers that its folder holds from the last time."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from docflow.decoding.describing import Run, describe_pictures, read_first
from docflow.decoding.tasks import Answer, Decode
from docflow.inference.vision import VisionModel
from docflow.model import keys
from docflow.model.descriptions import Descriptions
from docflow.model.llm import LlmError


@dataclass(frozen=True)
class FolderDescriber:
    """Decodes one file with descriptions, and asks only about the pictures that have none yet."""

    model: VisionModel
    out: Path | None
    seconds: float
    """The time that the model has for all the pictures."""
    interrupt: threading.Event

    def decode(self, task: Decode, run: Run) -> Answer:
        """Carry out the task, and write `descriptions.json` beside the children."""
        if not isinstance(writing := read_first(task, run), Decode):
            return writing
        known = self._read_earlier(task.revision.id)

        def ask(pictures: Sequence[Path]) -> dict[str, str | LlmError]:
            new = [each for each in pictures if each.name not in known]
            replies = self.model.describe(new, self.seconds, self.interrupt)
            answers = {**known, **{reply.picture.name: reply.result for reply in replies}}
            return {each.name: answers[each.name] for each in pictures}

        descriptions = describe_pictures(writing, run, self.model.name, ask)
        file = task.root / keys.descriptions_key(task.revision.id, task.revision.revision)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(descriptions.model_dump_json(), "utf-8")
        return run(writing.replace(descriptions=descriptions))

    def _read_earlier(self, document_id: str) -> dict[str, str]:
        """Return this model's descriptions in whichever revision the folder holds."""
        known: dict[str, str] = {}
        for file in self.out.glob(keys.descriptions_key(document_id, "*")) if self.out else ():
            with suppress(ValidationError):
                earlier = Descriptions.model_validate_json(file.read_bytes())
                known |= earlier.texts if earlier.model == self.model.name else {}
        return known
