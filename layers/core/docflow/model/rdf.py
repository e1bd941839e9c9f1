"""Facts as TrustGraph's triples, and those as N-Quads."""

import json
from typing import Any

from docflow.model.knowledge import Fact, Node

Triple = dict[str, Any]


def to_triple(fact: Fact) -> Triple:
    terms = {"s": to_term(fact.subject), "p": to_term(fact.predicate), "o": to_term(fact.object)}
    return terms | ({"g": fact.graph} if fact.graph else {})


def to_nquad(statement: Triple) -> str:
    graph = f" <{statement['g']}>" if "g" in statement else ""
    return f"{_written(statement)}{graph} ."


def to_term(value: Node | Fact) -> dict[str, Any]:
    if isinstance(value, Fact):
        return {"type": "t", "triple": to_triple(value)}
    return {"type": "i", "iri": value.iri} if value.iri else {"type": "l", "value": value.label}


def _written(statement: Triple) -> str:
    return " ".join(_written_term(statement[place]) for place in "spo")


def _written_term(part: dict[str, Any]) -> str:
    """A quoted triple is written as in RDF 1.2. JSON's escapes are all among those of N-Quads."""
    if part["type"] == "t":
        return f"<<( {_written(part['triple'])} )>>"
    return (
        f"<{part['iri']}>" if part["type"] == "i" else json.dumps(part["value"], ensure_ascii=False)
    )
