"""The steps of `describe-images`, which run between reading a document and writing it.

1. The worker reads the document, and saves its items.
2. The worker turns its pictures into small JPEG files.
3. This process, which alone has credentials, sends those files to the model. It never opens one.
4. The worker writes the children from the saved items and the model's answers.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from docflow.decoding.tasks import (
    Answer,
    Decode,
    PreparedPictures,
    PreparePictures,
    ReadWhole,
    Split,
    Task,
)
from docflow.model.descriptions import UNDESCRIBED, Descriptions
from docflow.model.llm import LlmError
from docflow.model.outcome import Outcome, Problem

Run = Callable[[Task], Answer]
"""Has the worker carry out a task."""
Ask = Callable[[Sequence[Path]], Mapping[str, str | LlmError]]
"""Returns each file's description or error, by the file's name."""


def read_first(task: Decode, run: Run) -> Decode | Outcome | Split:
    """Read the document, and return the task that writes it. Or return its error or its ranges."""
    if task.parts:
        return task
    part = task.root / "items.jsonl"
    answer = run(ReadWhole.for_file_of(task, part=part, split_above=task.split_above))
    if isinstance(answer, Split) or (isinstance(answer, Outcome) and answer.error):
        return answer
    return task.replace(parts=(part,), split_above=None)


def describe_pictures(task: Decode, run: Run, model: str, ask: Ask) -> Descriptions:
    """Describe the pictures of a document that has been read. Whatever fails becomes a warning."""
    folder = task.root / "pictures"
    prepared = run(PreparePictures.for_file_of(task, parts=task.parts, folder=folder))
    if not isinstance(prepared, PreparedPictures):
        code = prepared.error.code if isinstance(prepared, Outcome) and prepared.error else ""
        message = f"No picture was described, since they could not be converted ({code})."
        return Descriptions(model=model, warnings=(Problem(code=UNDESCRIBED, message=message),))
    limit = task.limits.max_described_images
    results = sorted(ask([folder / digest for digest in prepared.ready[:limit]]).items())
    errors = {digest: str(result) for digest, result in results if isinstance(result, LlmError)}
    return Descriptions(
        model=model,
        texts={digest: result for digest, result in results if isinstance(result, str)},
        faults={**prepared.faults, **errors},
        warnings=(_past_limit(limit, prepared.past_limit),) if prepared.past_limit else (),
    )


def _past_limit(limit: int, others: int) -> Problem:
    return Problem(
        code="too-many-images",
        message=f"Only the first {limit:,} of {limit + others:,} pictures were described. "
        "Raise the max-described-images limit for the others.",
    )
