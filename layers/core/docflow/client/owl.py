"""An ontology's named classes and properties, from OWL or RDFS. What it imports is not fetched."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from xml.sax import SAXException

from rdflib import OWL, RDF, RDFS, XSD, Graph, Literal, URIRef
from rdflib.exceptions import Error
from rdflib.term import Node

from docflow.client.stack import LibraryError
from docflow.model.extraction_schemas import Class, Ontology, Property, name_key
from docflow.model.text import short_title

_CLASSES = (OWL.Class, RDFS.Class)
_LINKS = (
    *(OWL.ObjectProperty, OWL.SymmetricProperty, OWL.AsymmetricProperty, OWL.TransitiveProperty),
    *(OWL.InverseFunctionalProperty, OWL.ReflexiveProperty, OWL.IrreflexiveProperty),
)
_PROPERTIES = (*_LINKS, OWL.DatatypeProperty, OWL.FunctionalProperty, RDF.Property)
_NOT_IN_AN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_BASE = "https://docflow.invalid/ontology"
"""For a file that gives no base. Otherwise its path would become part of its names."""


def read(path: Path) -> Ontology:
    graph = _parsed(path)
    related = {end for pair in graph.subject_objects(RDFS.subClassOf) for end in pair}
    classes = _named(graph, _typed(graph, _CLASSES) | related)
    properties = _named(graph, _typed(graph, _PROPERTIES))
    classes.pop(OWL.Thing, None)
    if not classes:
        raise LibraryError(f"{path} declares no owl:Class or rdfs:Class. Save it as Turtle.")
    own = sorted(iri for iri in graph.subjects(RDF.type, OWL.Ontology) if isinstance(iri, URIRef))
    if bad := next(filter(_NOT_IN_AN_IRI.search, (*own, *classes, *properties)), None):
        raise LibraryError(f"In {path}, <{bad}> is no IRI. Write a space in one as %20.")
    return Ontology(
        iri=str(own[0]) if own else _BASE,
        classes=tuple(_class(graph, iri, name) for iri, name in classes.items()),
        properties=tuple(_property(graph, iri, name, classes) for iri, name in properties.items()),
    )


def _parsed(path: Path) -> Graph:
    """`.owl` may be either syntax, so the content decides."""
    data = path.read_bytes()
    markup = data.replace(b"\0", b"")  # So that tags are found in UTF-16 too.
    if b"<Ontology" in markup and b"<rdf:RDF" not in markup:
        raise LibraryError(f"{path} is OWL/XML. Save it as Turtle or RDF/XML.")
    syntax = "xml" if b"<rdf:RDF" in markup else "turtle"
    try:
        return Graph().parse(BytesIO(data), format=syntax, publicID=_BASE)
    except (Error, SAXException, SyntaxError, ValueError, LookupError, AssertionError) as error:
        reason = " ".join(str(error).split())[:200]
        raise LibraryError(f"{path} is not Turtle or RDF/XML: {reason}") from None


def _typed(graph: Graph, types: Collection[URIRef]) -> set[Node]:
    return {iri for kind in types for iri in graph.subjects(RDF.type, kind)}


def _named(graph: Graph, found: Collection[Node]) -> dict[URIRef, str]:
    """Each by its label, or else by the end of its IRI. Two of one name are told apart."""
    names, seen = {}, Counter[str]()
    for iri in sorted(iri for iri in found if isinstance(iri, URIRef)):
        name = _text(graph, iri, RDFS.label) or iri.replace("#", "/").rstrip("/").rpartition("/")[2]
        seen[key := name_key(name)] += 1
        names[iri] = name if seen[key] == 1 else f"{name} ({seen[key]})"
    return names


def _text(graph: Graph, iri: URIRef, predicate: URIRef) -> str:
    texts = [text for text in graph.objects(iri, predicate) if isinstance(text, Literal)]
    best = min(texts, key=lambda t: (not (t.language or "en").startswith("en"), str(t)), default="")
    return short_title(str(best))


def _class(graph: Graph, iri: URIRef, name: str) -> Class:
    above = graph.transitive_objects(iri, RDFS.subClassOf)
    ancestors = sorted(str(each) for each in above if isinstance(each, URIRef) and each != iri)
    about = _text(graph, iri, RDFS.comment)
    return Class(iri=str(iri), name=name, about=about, ancestors=tuple(ancestors))


def _property(graph: Graph, iri: URIRef, name: str, classes: Collection[URIRef]) -> Property:
    domain, range_ = (set(_ends(graph, iri, end)) for end in (RDFS.domain, RDFS.range))
    is_value = any(each == RDFS.Literal or str(each).startswith(str(XSD)) for each in range_)
    is_value = is_value or (iri, RDF.type, OWL.DatatypeProperty) in graph
    is_entity = any((iri, RDF.type, kind) in graph for kind in _LINKS) or not range_.isdisjoint(
        classes
    )
    return Property(
        iri=str(iri),
        name=name,
        about=_text(graph, iri, RDFS.comment),
        takes="value" if is_value else "entity" if is_entity else "either",
        domain=tuple(sorted(map(str, domain.intersection(classes)))),
        range=tuple(sorted(map(str, range_.intersection(classes)))),
    )


def _ends(graph: Graph, iri: URIRef, end: URIRef) -> Iterator[Node]:
    for each in graph.objects(iri, end):
        union = graph.value(each, OWL.unionOf)
        yield from graph.items(union) if union else [each]
