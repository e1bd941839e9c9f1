"""What was removed or replaced does not come back."""

import time

import pytest
from botocore.exceptions import ClientError

from docflow.model import keys
from tests.integration.test_triggers import inline


def removed_for_good(stack, name):
    stack.run_until_idle()
    texts = [stack.objects.read(key) for key in stack.objects.keys("")]
    return (stack.client.wait(name, timeout=0).status, any(texts)) == ("removed", False)


@pytest.mark.parametrize("inline_size", [0, 200_000])
@pytest.mark.parametrize(
    ("change", "text"),
    [
        (lambda stack: stack.client.remove("a.txt"), None),
        (lambda stack: stack.delete("a.txt"), None),
        (lambda stack: stack.put("a.txt", b"New."), None),
        (lambda stack: stack.put("a.txt", b""), "Secret."),
    ],
    ids=["rm", "delete", "overwrite", "bad overwrite"],
)
def test_a_message_gives_its_text_only_while_that_is_current(deploy, inline_size, change, text):
    stack = deploy(InlineTextSize=inline_size, Flow="chunk")
    stack.decode("a.txt", b"Secret.")
    messages = *stack.text_events(), *stack.chunk_events()

    change(stack)
    stack.run_until_idle()

    assert [stack.client.text_of(message) for message in messages] == [text, text]


def test_replaced_text_is_void_before_it_is_deleted_and_asking_takes_only_the_bucket(stack):
    stack.decode("a.txt", b"Old.")
    (message,), answers, calls = stack.text_events(), [], []

    def ask():
        def record(model, params, **_):
            calls.append((model.name, params["Bucket"]))

        stack.aws.s3.meta.events.register("provide-client-params", record)
        answers.append(stack.client.text_of(message))
        stack.aws.s3.meta.events.unregister("provide-client-params", record)

    stack.client._stack = None
    stack.function.before_first("SendMessageBatch", ask)
    stack.decode("a.txt", b"New.")

    assert answers == [None]
    assert ("GetObject", stack.objects.bucket) in calls
    assert {bucket for _, bucket in calls} == {stack.objects.bucket}


@pytest.mark.parametrize("flags", [(), ("--delete-upload",)])
def test_rm_removes_a_file_that_is_still_queued(stack, docflow, flags):
    stack.put("a.txt", b"Secret.", user="ann")

    docflow("rm", "a.txt", "--no-wait", *flags)

    assert removed_for_good(stack, "a.txt")
    assert [(e["type"], e["user"]) for e in stack.lifecycle()] == [("Document Removed", "ann")]
    assert (stack.function.decodings, stack.text_events()) == (0, [])
    assert stack.decode("a.txt", b"Wanted.").status == "decoded"


def test_rm_wins_over_a_decoder_that_has_begun_to_fetch_the_file(stack):
    stack.function.before_first("GetObject", lambda: stack.client.remove("a.txt"))

    stack.put("a.txt", b"Secret.")

    assert removed_for_good(stack, "a.txt")


def test_rm_of_an_unknown_name_removes_none_of_the_others(stack, docflow):
    stack.decode("a.txt", b"Kept.")

    assert "has no typo.txt" in docflow("rm", "a.txt", "typo.txt", code=2)
    assert stack.client.status("a.txt").status == "decoded"


def test_rm_covers_an_inline_overwrite_that_is_still_queued(stack):
    name = keys.inline_id("default", "a.txt")
    stack.send(inline(b"Old.", id="a.txt"))
    stack.run_until_idle()
    stack.send(inline(b"Queued.", id="a.txt"))
    time.sleep(0.002)  # Messages are ordered by the millisecond.

    stack.client.remove(name)

    assert removed_for_good(stack, name)
    stack.send(inline(b"Wanted.", id="a.txt"))
    stack.run_until_idle()
    assert stack.client.text(name) == "Wanted."


@pytest.mark.parametrize("is_reprocessed", [False, True])
def test_a_spell_without_access_to_the_upload_does_not_undo_a_removal(stack, is_reprocessed):
    def denied(call, proceed):
        if call.request.get("Bucket") == stack.input_bucket:
            raise ClientError({"Error": {"Code": "403"}}, call.operation)
        return proceed(call.request)

    stack.decode("a.txt", b"Secret.")
    stack.client.remove("a.txt")
    stack.another_function(denied).invoke(stack.notification("a.txt"))
    (failed,) = stack.client.documents("failed")

    stack.client.reprocess(failed.id) if is_reprocessed else stack.send(stack.notification("a.txt"))

    assert removed_for_good(stack, "a.txt")


def test_a_reprocess_of_many_leaves_out_one_that_is_removed_meanwhile(stack, docflow, monkeypatch):
    stack.decode("a.txt", b"Secret.")
    listing = list(stack.client.documents())
    stack.client.remove("a.txt")
    monkeypatch.setattr(stack.client, "documents", lambda *which: listing)

    assert "has been removed" in docflow("reprocess", "--status", "decoded", code=1)
    assert removed_for_good(stack, "a.txt")


def test_a_republish_of_a_removed_document_says_again_that_it_is_removed(stack):
    stack.decode("a.txt", b"Secret.")
    stack.client.remove("a.txt")
    stack.run_until_idle()
    removal, _ = stack.lifecycle()[-1], stack.text_events()

    stack.client.republish("a.txt")

    assert removed_for_good(stack, "a.txt")
    assert (stack.lifecycle(), stack.text_events()) == ([removal], [])
