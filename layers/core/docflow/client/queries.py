"""Query a stack's stores for search hits, an entity's facts or a schema's rows."""

import json
from collections.abc import Iterator

from docflow.client.stack import LibraryError, Stack
from docflow.model.knowledge import Hit, Node, SearchRequest, SourcedFact, SourcedRow
from docflow.model.ownership import Owner

_MAX_HITS = 100
_IRI_SCHEMES = ("http://", "https://", "urn:")


def check_search(question: str, limit: int) -> None:
    """Raise `LibraryError` if the question is blank or the limit is out of range."""
    if not question.strip():
        raise LibraryError("Give a question to search for.")
    if not 1 <= limit <= _MAX_HITS:
        raise LibraryError(f"Give a limit from 1 to {_MAX_HITS}.")


def search(stack: Stack, request: SearchRequest) -> list[Hit]:
    """Run a search by invoking the indexer, which has the embedder and the vector store."""
    check_search(request.question, request.limit)
    indexer = stack.get_extraction_output("IndexerFunctionArn")
    event = {"search": request.model_dump()}
    answer = stack.create_lambda_client().invoke(FunctionName=indexer, Payload=json.dumps(event))
    body = json.load(answer["Payload"])
    if "FunctionError" in answer:
        raise LibraryError(f"The search failed: {body.get('errorMessage')}")
    return [Hit.model_validate(hit) for hit in body["hits"]]


def facts(stack: Stack, entity: str, owner: Owner) -> Iterator[SourcedFact]:
    """Yield an entity's facts, from current revisions only."""
    iri = entity if entity.startswith(_IRI_SCHEMES) else Node.from_name(entity).iri
    return stack.records.filter_readable(stack.knowledge.find_facts(owner, iri or ""))


def rows(stack: Stack, schema: str, owner: Owner) -> Iterator[SourcedRow]:
    """Yield a schema's rows, from current revisions only."""
    return stack.records.filter_readable(stack.knowledge.find_rows(owner, schema))
