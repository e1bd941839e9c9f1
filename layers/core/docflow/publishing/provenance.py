"""Where each child and each fact came from, as W3C PROV-O statements."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from urllib.parse import quote

from docflow.model import keys
from docflow.model.knowledge import Fact, Findings, Node
from docflow.model.manifest import Child, Manifest, Revision

GRAPH = "urn:graph:source"
_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "prov": "http://www.w3.org/ns/prov#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "tg": "https://trustgraph.ai/ns/",
    "docflow": "urn:docflow:ns:",
}


class Iri(str):
    """Any other value is a literal, so users' text is never taken for a name."""


Description = dict[str, object]
Subject = tuple[Iri, list[str], Description]
"""Its name, its types, and what else is said of it."""


def describe_document(manifest: Manifest) -> Iterator[Fact]:
    return _statements(_subjects(manifest))


def describe_chunks(of: Revision, chunks: Sequence[Child]) -> Iterator[Fact]:
    """For chunks of one parent."""
    return _statements(_chunk_subjects(of, chunks))


def extracted_statements(of: Revision, chunk: Child, found: Findings) -> Iterator[Fact]:
    """The facts themselves, and then their subgraph."""
    yield from found.labelled_facts
    yield from describe_extraction(of, chunk, found)


def describe_extraction(of: Revision, chunk: Child, found: Findings) -> Iterator[Fact]:
    """A chunk with no facts has no subgraph."""
    if not found.facts:
        return
    name, parent = Iri(keys.subgraph_id(chunk.id)), Iri(chunk.id)
    activity = Iri(f"urn:activity:{keys.derived_id(parent, 'extraction')}")
    ontology = found.ontology and Iri(found.ontology)
    settings: Description = {
        "prov:used": parent,
        "tg:llmModel": found.model,
        "tg:ontology": ontology,
    }
    yield from _statements(_activity(activity, "extractor", "Extraction", of, settings))
    lineage: Description = {
        "rdfs:label": f"Facts of {chunk.title.lower()}",
        "prov:wasDerivedFrom": parent,
        "prov:wasGeneratedBy": activity,
    }
    yield from _statements([(name, ["prov:Entity", "tg:Subgraph"], lineage)])
    yield from _statements((name, [], {"tg:contains": fact}) for fact in found.labelled_facts)


def _statements(subjects: Iterable[Subject]) -> Iterator[Fact]:
    for subject, types, description in subjects:
        pairs = [*(("rdf:type", _named(name)) for name in types), *description.items()]
        node = _node(subject)
        for predicate, value in pairs:
            if value is not None:
                yield Fact(
                    subject=node,
                    predicate=_predicate(predicate),
                    object=value if isinstance(value, Fact) else _node(value),
                    graph=GRAPH,
                )


def _subjects(manifest: Manifest) -> Iterator[Subject]:
    document = Iri(f"urn:uuid:{manifest.id}")
    activity = Iri(keys.child_id(manifest.id, manifest.revision, "activity", 1))
    yield document, ["prov:Entity", "tg:Document"], _document(manifest)
    yield from _activity(activity, "decoder", "Decoding", manifest, {"prov:used": document})
    for child in manifest.children:
        parent = document if child.parent_id == manifest.id else Iri(child.parent_id)
        details = _image(child) if child.document_type == "image" else _text(child, manifest)
        yield _child(child, parent, activity, details)


def _chunk_subjects(of: Revision, chunks: Sequence[Child]) -> Iterator[Subject]:
    parent = Iri(chunks[0].parent_id)
    activity = Iri(f"urn:activity:{keys.derived_id(parent, 'chunking')}")
    settings = {"tg:chunkSize": of.options.chunk_size, "tg:chunkOverlap": of.options.chunk_overlap}
    yield from _activity(activity, "chunker", "Chunking", of, {"prov:used": parent, **settings})
    for chunk in chunks:
        yield _child(chunk, parent, activity, {"tg:chunkIndex": chunk.chunk_index, **_span(chunk)})


def _child(child: Child, parent: Iri, activity: Iri, details: Description) -> Subject:
    lineage: Description = {
        "rdfs:label": child.title,
        "prov:wasDerivedFrom": parent,
        "prov:wasGeneratedBy": activity,
        "tg:pageNumber": child.page_number,
    }
    return Iri(child.id), ["prov:Entity", f"tg:{child.document_type.title()}"], lineage | details


def _document(manifest: Manifest) -> Description:
    page_count = sum(child.document_type == "page" for child in manifest.children)
    return {
        "rdfs:label": manifest.title,
        "dc:title": manifest.title,
        "dc:source": Iri(f"s3://{manifest.source.bucket}/{quote(manifest.source.key)}"),
        "tg:mimeType": manifest.kind,
        "tg:pageCount": page_count or None,
    }


def _activity(
    name: Iri, stage: str, doing: str, of: Revision, details: Description
) -> Iterator[Subject]:
    agent = Iri(f"urn:docflow:agent:{stage}")
    description: Description = {
        "rdfs:label": f"{doing}, revision {of.revision}",
        "prov:startedAtTime": of.started_at,
        "prov:wasAssociatedWith": agent,
        "tg:componentVersion": of.component_version,
    }
    yield agent, ["prov:Agent"], {"rdfs:label": f"docflow {stage}"}
    yield name, ["prov:Activity"], description | details


def _span(child: Child) -> Description:
    return {"tg:charOffset": child.char_offset, "tg:charLength": child.char_length}


def _text(child: Child, manifest: Manifest) -> Description:
    return {
        **_span(child),
        "tg:mimeType": manifest.kind,
        "tg:elementTypes": ",".join(child.element_types or ()) or None,
        "tg:tableCount": child.table_count,
        "tg:imageCount": child.image_count,
    }


def _image(child: Child) -> Description:
    return {
        "tg:mimeType": child.kind,
        "docflow:coordinates": ",".join(map(str, child.bbox)) if child.bbox else None,
        "docflow:width": child.width,
        "docflow:height": child.height,
        "docflow:elementId": child.element_id,
    }


def _named(short_name: str) -> Iri:
    prefix, _, name = short_name.partition(":")
    return Iri(_NAMESPACES[prefix] + name)


@cache
def _predicate(short_name: str) -> Node:
    return Node(label=short_name, iri=_named(short_name))


def _node(value: object) -> Node:
    return Node(label=str(value), iri=value if isinstance(value, Iri) else None)
