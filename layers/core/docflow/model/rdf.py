"""Convert facts to TrustGraph's JSON triples, and those triples to N-Quads."""

import json
from typing import Any

from docflow.model.knowledge import Fact, Node

Triple = dict[str, Any]


def to_triple(fact: Fact) -> Triple:
    """Return a fact as a TrustGraph triple."""
    terms = {"s": to_term(fact.subject), "p": to_term(fact.predicate), "o": to_term(fact.object)}
    return terms | ({"g": fact.graph} if fact.graph else {})


def to_nquad(statement: Triple) -> str:
    """Return a TrustGraph triple as one line of N-Quads."""
    graph = f" <{statement['g']}>" if "g" in statement else ""
    return f"{_format_triple(statement)}{graph} ."


def to_term(value: Node | Fact) -> dict[str, Any]:
    """Return a node as a TrustGraph IRI or literal, or a fact as a quoted triple."""
    if isinstance(value, Fact):
        return {"type": "t", "triple": to_triple(value)}
    return {"type": "i", "iri": value.iri} if value.iri else {"type": "l", "value": value.label}


def _format_triple(statement: Triple) -> str:
    return " ".join(_format_term(statement[position]) for position in "spo")


def _format_term(term: dict[str, Any]) -> str:
    # A quoted triple is written as in RDF 1.2. Every JSON escape is valid in N-Quads too.
    if term["type"] == "t":
        return f"<<( {_format_triple(term['triple'])} )>>"
    return (
        f"<{term['iri']}>" if term["type"] == "i" else json.dumps(term["value"], ensure_ascii=False)
    )
