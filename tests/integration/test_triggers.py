"""Every way of asking the decoder for work."""

import base64
import json
from dataclasses import replace

import pytest

from docflow.model import keys
from tests.support.serving import ROOT, SAMPLE


def inline(data, **metadata):
    return {"metadata": metadata, "data": base64.b64encode(data).decode(), "document_id": ""}


@pytest.mark.parametrize("name", ["sqs-s3", "s3", "eventbridge"])
def test_each_sample_event_decodes_the_sample(stack, name):
    document_id = stack.put("report.pdf", SAMPLE.read_bytes())

    stack.function.invoke(json.loads((ROOT / f"events/{name}.json").read_text()))

    assert stack.manifest(document_id).status == "decoded"
    assert len(stack.text_events()) == 2


def test_the_sample_document_messages_work(stack):
    stack.decode("report.pdf", SAMPLE.read_bytes())

    for name in ("document-inline", "document-by-id"):
        answer = stack.function.invoke(json.loads((ROOT / f"events/{name}.json").read_text()))
        assert [(d["status"], d["revision"]) for d in answer["documents"]] == [("decoded", 1)]


def test_an_existing_bucket_is_attached_through_eventbridge(deploy):
    stack = deploy(ExistingBucket="archive")
    s3 = stack.aws.s3
    for bucket in ("archive", "unrelated"):
        s3.create_bucket(Bucket=bucket)
        s3.put_object(Bucket=bucket, Key="a+b %41.txt", Body=b"Kept for years.")
        detail = {"bucket": {"name": bucket}, "object": {"key": "a+b %41.txt"}}
        entry = {"Source": "aws.s3", "DetailType": "Object Created", "Detail": json.dumps(detail)}
        stack.aws.events.put_events(Entries=[entry])

    stack.run_until_idle()

    assert stack.text(keys.upload_id("archive", "a+b %41.txt")) == "Kept for years."
    assert stack.announced() == [("Decoded", 1)]


def test_a_test_event_and_a_folder_marker_are_not_documents(stack):
    stack.send({"Service": "Amazon S3", "Event": "s3:TestEvent"})
    stack.put("reports/", b"")

    stack.run_until_idle()

    assert stack.items() == []
    assert stack.take(stack.template.reference("UnhandledQueue")) == []


def test_one_bad_file_or_message_does_not_stop_its_batch(stack):
    stack.put("a.pdf", b"%PDF-1.7 and no more")
    stack.send({"what": "is this"})
    good = stack.put("b.txt", b"Still decoded.")
    event = replace(stack.uploads, batch_size=10).receive()

    answer = stack.function.invoke(event)

    assert answer == {"batchItemFailures": [{"itemIdentifier": event["Records"][1]["messageId"]}]}
    assert stack.text(good) == "Still decoded."
    assert stack.announced() == [("Rejected", 1), ("Decoded", 1)]


def test_a_message_that_is_not_understood_is_kept_for_a_person(stack):
    stack.send({"what": "is this"})

    stack.run_until_idle()

    assert stack.take(stack.template.reference("UnhandledQueue")) == [{"what": "is this"}]


def test_inline_data_is_stored_in_the_library_and_typed_by_its_bytes(stack):
    stack.send(inline(SAMPLE.read_bytes(), id="報告 1", user="ops", collection="farm"))

    stack.run_until_idle()

    manifest = stack.manifest(keys.inline_id("ops", "報告 1"))
    assert (manifest.kind, manifest.title) == ("application/pdf", "報告 1")
    assert (manifest.user, manifest.collection) == ("ops", "farm")
    assert manifest.source.bucket == stack.objects.bucket
    assert stack.objects.read(manifest.source.key) == SAMPLE.read_bytes()


def test_inline_documents_of_two_users_or_with_no_id_stay_apart(stack):
    for message in (
        inline(b"One.", id="a", user="first"),
        inline(b"Two.", id="a", user="second"),
        inline(b"Three."),
        inline(b"Four."),
    ):
        stack.send(message)

    stack.run_until_idle()

    assert stack.announced() == [("Decoded", 1)] * 4


@pytest.mark.parametrize(
    ("parameters", "message", "code"),
    [
        ({"KeyPattern": "{user}/"}, inline(b"Text.", id="a", user="ops"), "bad-option"),
        ({}, inline(b"Text.", id="語" * 400), "bad-option"),
        ({}, {"metadata": {"id": "a"}, "data": "not base64!"}, "corrupt"),
        ({}, {"metadata": {"id": "a"}, "document_id": "unknown"}, "not-found"),
    ],
)
def test_a_refused_message_is_announced_and_stores_nothing(deploy, parameters, message, code):
    stack = deploy(**parameters)
    stack.send(message)

    stack.run_until_idle()

    (event,) = stack.lifecycle()
    assert (event["type"], event["revision"], event["error"]["code"]) == (
        "Document Rejected",
        0,
        code,
    )
    assert stack.items() == list(stack.objects.keys("")) == []


def test_a_message_by_id_sends_a_decoded_document_again(stack):
    manifest = stack.decode("a.txt", b"Once more.")
    first = stack.text_events(), stack.triples_events(), stack.lifecycle()

    stack.send({"metadata": {"id": manifest.id}, "document_id": manifest.id})
    stack.run_until_idle()

    assert (stack.text_events(), stack.triples_events(), stack.lifecycle()) == first
    assert stack.function.decodings == 1


def test_a_message_by_id_sends_the_good_revision_under_a_rejected_one(stack):
    manifest = stack.decode("a.txt", b"Still good.")
    stack.decode("a.txt", b"")
    first = stack.text_events(), stack.announced()

    stack.send({"document_id": manifest.id})
    stack.run_until_idle()

    assert (stack.text_events(), stack.announced()) == first


def test_a_message_by_id_decodes_a_source_that_is_out_of_date(stack):
    manifest = stack.decode("a.txt", b"Old.")
    stack.put("a.txt", b"New.")
    stack.take(stack.uploads.url)

    stack.send({"metadata": {}, "document_id": manifest.id})
    stack.run_until_idle()

    assert (stack.text(manifest.id), stack.announced()) == (
        "New.",
        [("Decoded", 1), ("Decoded", 2)],
    )
