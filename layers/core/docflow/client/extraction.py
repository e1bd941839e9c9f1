"""What the stages after the chunker have made of a document so far."""

from collections.abc import Mapping, Sequence

from docflow.client.stack import Stack
from docflow.model.manifest import FrozenModel, Problem
from docflow.model.record import Record


class Extraction(FrozenModel):
    facts: int
    rows: int
    discarded: int
    tokens: int
    """The language model's, which are what a flow's cap holds."""
    embedding_tokens: int
    problems: Mapping[str, Sequence[Problem]]
    """By chunk."""


def summarize_extraction(stack: Stack, record: Record) -> Extraction | None:
    if not (stack.has_extraction and (marks := stack.knowledge.list_progress(record))):
        return None
    problems: dict[str, list[Problem]] = {}
    for chunk_id, own in (pair for mark in marks for pair in mark.problems.items()):
        problems.setdefault(chunk_id, []).extend(own)
    return Extraction(
        facts=sum(mark.facts for mark in marks),
        rows=sum(mark.rows for mark in marks),
        discarded=sum(mark.discarded for mark in marks),
        tokens=stack.knowledge.get_token_count(record.id, record.readable_revision or 0),
        embedding_tokens=sum(mark.embedding_tokens for mark in marks),
        problems=problems,
    )
