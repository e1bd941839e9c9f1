"""Where each child came from, as W3C PROV-O statements in TrustGraph's shape."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from docflow.model import layout
from docflow.model.manifest import Child, Manifest

GRAPH = "urn:graph:source"
AGENT = "urn:docflow:agent:decoder"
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


def statements(manifest: Manifest) -> Iterator[dict[str, Any]]:
    for subject, types, description in _subjects(manifest):
        pairs = [*(("rdf:type", _named(name)) for name in types), *description.items()]
        for predicate, value in pairs:
            if value is not None:
                yield {
                    "s": _term(subject),
                    "p": _term(_named(predicate)),
                    "o": _term(value),
                    "g": GRAPH,
                }


def _subjects(manifest: Manifest) -> Iterator[tuple[Iri, list[str], Description]]:
    document = Iri(f"urn:uuid:{manifest.id}")
    activity = Iri(layout.child_id(manifest.id, manifest.revision, "activity", 1))
    yield document, ["prov:Entity", "tg:Document"], _document(manifest)
    yield Iri(AGENT), ["prov:Agent"], {"rdfs:label": "docflow decoder"}
    yield activity, ["prov:Activity"], _activity(manifest, document)
    for child in manifest.children:
        parent = document if child.parent_id == manifest.id else Iri(child.parent_id)
        lineage: Description = {
            "rdfs:label": child.title,
            "prov:wasDerivedFrom": parent,
            "prov:wasGeneratedBy": activity,
            "tg:pageNumber": child.page_number,
        }
        details = _image(child) if child.document_type == "image" else _text(child, manifest)
        yield Iri(child.id), ["prov:Entity", f"tg:{child.document_type.title()}"], lineage | details


def _document(manifest: Manifest) -> Description:
    page_count = sum(child.document_type == "page" for child in manifest.children)
    return {
        "rdfs:label": manifest.title,
        "dc:title": manifest.title,
        "dc:source": Iri(f"s3://{manifest.source.bucket}/{quote(manifest.source.key)}"),
        "tg:mimeType": manifest.kind,
        "tg:pageCount": page_count or None,
    }


def _activity(manifest: Manifest, document: Iri) -> Description:
    return {
        "rdfs:label": f"Decoding, revision {manifest.revision}",
        "prov:used": document,
        "prov:startedAtTime": manifest.started_at,
        "prov:wasAssociatedWith": Iri(AGENT),
        "tg:componentVersion": manifest.component_version,
    }


def _text(child: Child, manifest: Manifest) -> Description:
    return {
        "tg:charOffset": child.char_offset,
        "tg:charLength": child.char_length,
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


def _term(value: object) -> dict[str, str]:
    if isinstance(value, Iri):
        return {"type": "i", "iri": value}
    return {"type": "l", "value": str(value)}
