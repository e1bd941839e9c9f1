"""Ask the stores: by meaning, by entity, or for a schema's rows."""

import json
from collections.abc import Iterator

from docflow.client.stack import LibraryError, Stack
from docflow.model.knowledge import Hit, Node, SearchRequest, SourcedFact, SourcedRow
from docflow.model.ownership import Owner

_MAX_HITS = 100
_IRI_SCHEMES = ("http://", "https://", "urn:")


def check_search(question: str, limit: int) -> None:
    if not question.strip():
        raise LibraryError("Give a question to search for.")
    if not 1 <= limit <= _MAX_HITS:
        raise LibraryError(f"Give a limit from 1 to {_MAX_HITS}.")


def search(stack: Stack, asked: SearchRequest) -> list[Hit]:
    check_search(asked.question, asked.limit)
    indexer, event = (
        stack.get_extraction_output("IndexerFunctionArn"),
        {"search": asked.model_dump()},
    )
    answer = stack.functions().invoke(FunctionName=indexer, Payload=json.dumps(event))
    body = json.load(answer["Payload"])
    if "FunctionError" in answer:
        raise LibraryError(f"The search failed: {body.get('errorMessage')}")
    return [Hit.model_validate(hit) for hit in body["hits"]]


def facts(stack: Stack, entity: str, owner: Owner) -> Iterator[SourcedFact]:
    iri = entity if entity.startswith(_IRI_SCHEMES) else Node.from_name(entity).iri
    return stack.records.filter_readable(stack.knowledge.find_facts(owner, iri or ""))


def rows(stack: Stack, schema: str, owner: Owner) -> Iterator[SourcedRow]:
    return stack.records.filter_readable(stack.knowledge.find_rows(owner, schema))
