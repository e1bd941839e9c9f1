"""A republish reaches every readable document, and sends exactly what is stored."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from docflow.chunking import chunks as chunking
from docflow.model.errors import Failed
from docflow.model.outcome import Outcome
from docflow.service import chunker
from tests.integration.test_faults import throttle
from tests.integration.test_knowledge import facts_about, intercept

LOCKS = b"Tom keeps Tannery.\n\nAda keeps Mill.\n\nSam keeps Weir."


@pytest.fixture
def stack(deploy):
    return deploy(Flow="graph-rag", ChunkSize=20, ChunkOverlap=0)


@pytest.fixture
def another_chunker(monkeypatch):
    """Call it to stand for a later release, which cuts the same text elsewhere."""
    pack = chunking.pack
    return lambda: monkeypatch.setattr(
        chunking, "pack", lambda topic, size: pack(topic, replace(size, size=2 * size.size))
    )


def overwrite_with_a_failure(stack):
    def crash(task, allowance):
        return Outcome.from_error(task.revision, Failed("crashed", "It crashed."))

    stack.function.supervisor = SimpleNamespace(run=crash)
    stack.decode("a.txt", b"Crashes.")


def empty_the_stores(stack):
    stack.backends().vectors.delete(stack.backends().vectors.keys())
    for item in stack.items("KnowledgeTable"):
        key = {name: item[name] for name in ("pk", "sk")}
        stack.aws.dynamodb.delete_item(TableName=stack.template.name("KnowledgeTable"), Key=key)


@pytest.mark.parametrize(
    ("status", "overwrite"),
    [
        ("rejected", lambda stack: stack.decode("a.txt", b"")),
        ("stored", lambda stack: stack.decode("a.txt", b"Later.", process="false", flow="decode")),
        ("failed", overwrite_with_a_failure),
    ],
)
def test_refilling_the_stores_reaches_a_good_revision_under_a_later_upload(
    stack, docflow, status, overwrite
):
    stack.decode("a.txt", b"Ada keeps Mill.")
    stack.decode("never.txt", b"Not yet.", process="false")
    overwrite(stack)
    empty_the_stores(stack)
    stack.lifecycle()

    docflow("republish", "--status", "decoded")

    stack.step()
    assert not stack.client.is_done("a.txt")
    stack.run_until_idle()
    assert facts_about(stack, "Ada") == [("Ada · keeps · Mill", "a.txt")]
    assert stack.client.search("Ada", kind="chunk")[0].text == "Ada keeps Mill."
    assert stack.client.wait("a.txt", timeout=0).status == status
    assert stack.announced() == [("Decoded", 1), (status.title(), 2)][: 1 + (status != "stored")]
    assert "Ada" in docflow("export", "--status", "decoded")
    assert "never.txt" not in docflow("republish", "--collection", "default")


def test_a_republish_during_a_new_revision_sends_the_readable_one_and_lets_that_finish(stack):
    stack.decode("a.txt", b"Old.")
    stack.text_events()

    def republish():
        stack.client.republish("a.txt")
        stack.another_function().invoke(stack.uploads.receive())

    stack.function.before_first("PutObject", republish)
    stack.decode("a.txt", b"New.")

    assert [event["text"] for event in stack.text_events()] == ["Old.", "New."]
    assert stack.client.wait("a.txt", timeout=0).status == "decoded"


def test_a_republish_mends_a_document_whose_events_could_not_be_sent(stack):
    stack.function.around = lambda call, proceed: (
        throttle(call)
        if "text-queue" in call.request.get("QueueUrl", "")
        else proceed(call.request)
    )
    stack.decode("a.txt", b"Unlucky.")
    stack.client.republish("a.txt")
    stack.run_until_idle()
    assert stack.client.wait("a.txt", timeout=0).error.code == "publish-failed"
    stack.function = stack.another_function()

    stack.client.republish("a.txt")
    stack.run_until_idle()

    entry = stack.client.wait("a.txt", timeout=0)
    assert (entry.status, entry.revision, stack.text_events()[0]["text"]) == (
        "decoded",
        1,
        "Unlucky.",
    )


@pytest.mark.parametrize("in_one_invocation", [2000, 1])
def test_a_republish_sends_the_stored_chunks_and_only_a_new_revision_cuts_again(
    stack, another_chunker, monkeypatch, in_one_invocation
):
    monkeypatch.setattr(chunker, "_MAX_CHUNKS_PER_INVOCATION", in_one_invocation)
    monkeypatch.setattr(chunker, "_MAX_BATCH_CHUNKS", 1)
    stack.decode("a.txt", LOCKS)
    first, vectors = stack.chunk_events(), stack.backends().vectors.keys()
    another_chunker()

    stack.client.republish("a.txt")
    stack.run_until_idle()

    assert (stack.chunk_events(), stack.backends().vectors.keys()) == (first, vectors)
    assert stack.client.trace(next(stack.client.facts("Ada")).id).text == "Ada keeps Mill."
    assert stack.client.is_done("a.txt")
    stack.client.reprocess("a.txt")
    stack.run_until_idle()
    assert (len(first), len(stack.chunk_events())) == (3, 2)


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_republish_cuts_the_missing_chunks_but_never_changes_a_stored_one(
    stack, another_chunker, monkeypatch, is_upgraded
):
    monkeypatch.setattr(chunker, "_MAX_CHUNKS_PER_INVOCATION", 2)
    monkeypatch.setattr(chunker, "_MAX_BATCH_CHUNKS", 1)
    stack.put("a.txt", LOCKS)
    stack.source("Chunker").acknowledge(intercept(stack, "Chunker", lambda b: "chunks" in b), {})
    if is_upgraded:
        another_chunker()

    stack.client.republish("a.txt")
    stack.run_until_idle()

    chunks = [child for child in stack.client.children("a.txt") if child.document_type == "chunk"]
    texts = LOCKS.decode().split("\n\n")
    assert [stack.client.text(chunk.id) for chunk in chunks] == texts[: 2 if is_upgraded else 3]
    assert stack.client.is_done("a.txt") != is_upgraded
