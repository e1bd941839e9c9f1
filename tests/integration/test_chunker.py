"""The chunker keeps the decoder's promises."""

import json

import pytest
from rdflib import RDF, Literal, URIRef
from rdflib.namespace import PROV
from trustgraph.base.serialization import dict_to_dataclass
from trustgraph.schema import Chunk, TextDocument

from docflow.library.chunks import StoredTokenizer
from docflow.model.errors import Rejected
from docflow.model.options import Options
from docflow.service import chunker
from tests.integration.test_consumers import TG, parsed
from tests.support.chunking import TOKENIZER_JSON

LEASE = b"# Lease\n\n## Pets\n\nPets are not allowed.\n\n## Rent\n\nIt is due on Monday."


@pytest.fixture
def stack(deploy):
    return deploy(Flow="chunk")


def decoded_but_not_chunked(stack, body=LEASE):
    document_id = stack.put("a.md", body)
    event = stack.uploads.receive()
    stack.uploads.acknowledge(event, stack.function.invoke(event))
    return document_id, stack.source("Chunker").receive()


def chunks_in(stack):
    """Objects, and records or marks."""
    keys = [key for key in stack.objects.keys("") if "chunk" in key]
    return keys, [item for item in stack.items() if {"chunk_index", "chunk_count"} & item.keys()]


def test_a_chunk_is_stored_recorded_and_published_as_trustgraph_loads_it(stack):
    manifest = stack.decode("a.md", LEASE, section_strategy="heading", collection="deeds")

    event = stack.chunk_events()[-1]

    loaded, child = dict_to_dataclass(event, Chunk), stack.records.child(event["document_id"]).child
    assert loaded.chunk == stack.objects.read(child.key) == b"Rent\n\nIt is due on Monday."
    assert (loaded.metadata.root, loaded.metadata.collection) == (manifest.id, "deeds")
    assert (child.parent_id, event["heading_path"]) == (manifest.children[2].id, ["Lease", "Rent"])
    assert stack.text(manifest.id)[child.char_offset :][: child.char_length] == event["chunk"]
    kinds = [child.document_type for child in stack.client.children("a.md")]
    assert (kinds, len(stack.text_events())) == (["section", "chunk"] * 3, 3)


def test_a_chunks_provenance_has_its_offsets_and_leads_to_the_document(stack):
    manifest = stack.decode("a.md", LEASE, chunk_size="500")
    graph, event = parsed(stack.triples_events()), stack.chunk_events()[1]
    chunk = URIRef(event["document_id"])

    facts = [graph.value(chunk, name) for name in (TG.chunkIndex, TG.charOffset, TG.charLength)]

    assert facts == [Literal("1"), Literal("36"), Literal("26")]
    assert (chunk, RDF.type, TG.Chunk) in graph
    assert graph.value(graph.value(chunk, PROV.wasGeneratedBy), TG.chunkSize) == Literal("500")
    *_, last = graph.transitive_objects(chunk, PROV.wasDerivedFrom)
    assert last == URIRef(f"urn:uuid:{manifest.id}")


def test_only_a_document_whose_flow_says_so_is_chunked(deploy):
    stack = deploy(Chunker="true")

    stack.decode("a.md", b"Left whole.")
    stack.decode("b.md", b"Cut.", flow="chunk")

    assert [event["chunk"] for event in stack.chunk_events()] == ["Cut."]


def test_a_stack_without_the_chunker_says_how_to_get_it(deploy):
    assert "Chunker=true" in deploy().decode("a.md", LEASE, flow="chunk").error.message


def test_a_flow_or_an_upload_counts_tokens_with_the_stacks_tokenizer(deploy):
    stack = deploy(Flow="chunk", Tokenizer="s3://docflow-library-bucket/tokenizer.json")
    stack.objects.put("tokenizer.json", TOKENIZER_JSON, "application/json")
    stack.client.define_flow("short", like="chunk", chunk_unit="tokens", chunk_size=4)

    for metadata in ({"flow": "short"}, {"chunk_unit": "tokens", "chunk_size": "4"}):
        stack.decode("a.txt", b"Ada keeps Mill. Tom keeps Tannery.", **metadata)

        texts = [event["chunk"] for event in stack.chunk_events()]
        assert texts == ["Ada keeps Mill.", "Tom keeps Tannery."]


@pytest.mark.parametrize(
    ("uri", "reason"),
    [
        (None, "deploy the stack with Tokenizer="),
        ("s3://docflow-library-bucket/absent.json", "S3 answers NoSuchKey"),
        ("s3://absent/tokenizer.json", "S3 answers NoSuchBucket"),
        ("s3://docflow-library-bucket/config.json", "not a Hugging Face tokenizer.json"),
    ],
)
def test_an_unusable_tokenizer_is_refused_only_where_tokens_are_counted(stack, uri, reason):
    stack.objects.put("config.json", b"{}", "application/json")
    stored = StoredTokenizer(stack.aws.s3, uri)

    assert stored.get_for(Options(flow="chunk")) is None
    assert stored.get_for(Options(chunk_unit="tokens")) is None
    with pytest.raises(Rejected, match=reason):
        stored.get_for(Options(flow="chunk", chunk_unit="tokens"))


def test_a_duplicate_changes_and_publishes_nothing(stack):
    _, event = decoded_but_not_chunked(stack)
    stack.function.invoke(event)
    before = chunks_in(stack), len(stack.chunk_events())

    stack.function.invoke(event)

    assert (chunks_in(stack), 2, stack.chunk_events()) == (*before, [])
    assert dict_to_dataclass(json.loads(event["Records"][0]["body"]), TextDocument).document_id


def test_an_event_for_a_replaced_revision_is_dropped(stack):
    _, late = decoded_but_not_chunked(stack)
    stack.decode("a.md", b"New.")

    assert stack.function.invoke(late) == {"batchItemFailures": []}

    assert [(e["revision"], e["chunk"]) for e in stack.chunk_events()] == [(2, "New.")]
    assert [key.split("/")[2] for key in chunks_in(stack)[0]] == ["2"]


@pytest.mark.parametrize("overtaken_at", ["PutObject", "BatchWriteItem", "PutItem", None])
def test_chunks_go_with_their_document_even_while_they_are_being_written(stack, overtaken_at):
    _, event = decoded_but_not_chunked(stack)

    def delete():
        stack.delete("a.md")
        stack.another_function().invoke(stack.uploads.receive())

    stack.function.before_first(overtaken_at, delete)
    stack.function.invoke(event)
    if not overtaken_at:
        delete()

    assert (list(stack.objects.keys("")), len(stack.items())) == ([], 1)


def test_a_long_section_is_shared_out_and_ends_as_a_short_one_would(deploy, monkeypatch, tmp_path):
    stack = deploy(Flow="chunk", ChunkSize=30)
    body = "".join(f"Rule {n} is not a hard one.\n\n" for n in range(20)).encode()
    monkeypatch.setattr(chunker, "_MAX_CHUNKS_PER_INVOCATION", 5)
    monkeypatch.setattr(chunker, "_MAX_BATCH_CHUNKS", 5)
    _, event = decoded_but_not_chunked(stack, body)

    stack.source("Chunker").acknowledge(event, stack.function.invoke(event))

    assert len(chunks_in(stack)[0]) == 5
    assert not stack.client.is_done("a.md")
    stack.run_until_idle()
    assert stack.client.is_done("a.md")
    chunks = [(e["chunk_index"], e["chunk"]) for e in stack.chunk_events()]
    assert chunks == list(enumerate(body.decode().split("\n\n")[:-1]))


def test_a_row_too_long_for_a_message_is_stored_and_read_by_its_location(stack, monkeypatch):
    monkeypatch.setattr(chunker, "_MAX_CHUNKS_PER_INVOCATION", 0)
    stack.decode("a.html", f"<table><tr><th>A<th>B<tr><td>1<td>{'é' * 600_000}</table>".encode())

    (event,) = stack.chunk_events()

    assert (event["chunk"], stack.client.text_of(event).count("é")) == ("", 600_000)


def test_a_slow_worker_does_not_undo_a_later_publication(stack):
    _, event = decoded_but_not_chunked(stack)
    slow = stack.another_function()
    slow.before_first("PutItem", lambda: (stack.client.republish("a.md"), stack.run_until_idle()))

    slow.invoke(event)

    assert stack.client.is_done("a.md")
