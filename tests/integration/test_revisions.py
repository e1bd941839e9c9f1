"""Duplicates, overwrites and deletes."""

import threading
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from docflow.model.errors import Failed
from docflow.model.outcome import Outcome
from tests.support.deployment import Killed
from tests.support.reading import CASES


def stored(stack, document_id):
    """The revisions that have objects, and those that have child records."""
    folders = {key.split("/")[2] for key in stack.objects.keys(f"doc/{document_id}/")}
    records = {int(item["revision"]["N"]) for item in stack.items() if "child_id" in item}
    return {int(folder) for folder in folders - {"manifest.json"}}, records


def published(stack):
    return stack.text_events(), stack.triples_events(), stack.lifecycle()


@pytest.mark.parametrize("body", [b"Good.", b""])
def test_a_duplicate_event_or_the_same_bytes_again_change_nothing(stack, body):
    manifest = stack.decode("a.txt", body)
    published(stack)

    stack.send(stack.notification("a.txt"))
    stack.function.invoke(stack.notification("a.txt"))
    stack.put("a.txt", body, "text/plain", unrelated="note")
    upload = stack.aws.s3.create_multipart_upload(Bucket=stack.input_bucket, Key="a.txt")
    names = {name: upload[name] for name in ("Bucket", "Key", "UploadId")}
    part = {
        "PartNumber": 1,
        "ETag": stack.aws.s3.upload_part(**names, PartNumber=1, Body=body)["ETag"],
    }
    stack.aws.s3.complete_multipart_upload(**names, MultipartUpload={"Parts": [part]})
    stack.run_until_idle()

    assert (stack.function.decodings, published(stack)) == (1, ([], [], []))
    assert stack.manifest(manifest.id) == manifest


def test_a_duplicate_that_comes_during_the_decoding_decodes_nothing(stack):
    other = stack.another_function()
    stack.send(stack.notification("a.txt"))
    duplicate = stack.uploads.receive()
    stack.function.before_first("PutObject", lambda: other.invoke(duplicate))

    stack.decode("a.txt", b"Once.")

    assert other.calls
    assert (other.decodings, stack.announced()) == (0, [("Decoded", 1)])


@pytest.mark.parametrize(
    "change",
    [
        {"title": "T"},
        {"section_strategy": "size"},
        {"content_type": "text/markdown"},
    ],
)
def test_whatever_shapes_the_result_makes_a_revision(stack, change):
    stack.decode("a.txt", b"Same bytes.")

    assert stack.decode("a.txt", b"Same bytes.", **change).revision == 2


def test_readers_see_the_old_revision_whole_until_the_new_one_is(stack):
    old = stack.decode("a.md", b"# One\n# Two", section_strategy="heading")
    seen, lock = [], threading.Lock()

    def read_after(call, proceed):
        answer = proceed(call.request)
        with lock:
            record = stack.records.get(old.id)
            seen.append((stack.text(old.id), len(stack.records.children(record))))
        return answer

    stack.function.around = read_after
    stack.decode("a.md", b"# Three")

    assert list(dict.fromkeys(seen)) == [("One\n\nTwo", 2), ("One\n\nTwo", 1), ("Three", 1)]
    assert stored(stack, old.id) == ({2}, {2})
    assert stack.announced() == [("Decoded", 1), ("Decoded", 2)]


def test_going_back_to_earlier_bytes_is_a_new_revision_with_new_ids(stack):
    first, _, third = (stack.decode("a.txt", body) for body in (b"A.", b"B.", b"A."))

    assert (third.revision, stack.text(third.id)) == (3, "A.")
    assert first.children[0].id != third.children[0].id


def test_a_late_event_for_a_delete_does_not_remove_a_newer_upload(stack):
    manifest = stack.decode("a.txt", b"Old.")
    stack.delete("a.txt")
    late = stack.uploads.receive()
    stack.decode("a.txt", b"New.")

    stack.function.invoke(late)

    assert (stack.text(manifest.id), stack.announced()) == (
        "New.",
        [("Decoded", 1), ("Decoded", 2)],
    )


@pytest.mark.parametrize("overtaken_at", ["GetObject", "PutItem", "PutObject", "SendMessageBatch"])
@pytest.mark.parametrize("latest", [b"A.", b"C.", None])
def test_the_slower_of_two_workers_never_wins(stack, overtaken_at, latest):
    document_id = stack.decode("a.txt", b"A.").id

    def overtake():
        stack.put("a.txt", latest) if latest else stack.delete("a.txt")
        stack.another_function().invoke(stack.uploads.receive())

    stack.function.before_first(overtaken_at, overtake)
    stack.decode("a.txt", b"B.")

    manifest = stack.manifest(document_id)
    if latest:
        assert stack.text(document_id) == latest.decode()
    kept = {manifest.revision} if latest else set()
    assert (stored(stack, document_id), manifest is None) == ((kept, kept), latest is None)


def test_a_bad_file_over_a_good_one_leaves_it_with_its_owner(stack):
    good = stack.decode("a.txt", b"Good.", user="ann", collection="deeds")
    stack.decode("a.txt", b"")

    def listed(*owner):
        return [record.id for record in stack.records.in_collection(*owner)]

    assert (listed("ann", "deeds"), listed("default", "default")) == ([good.id], [])
    stack.delete("a.txt")
    stack.run_until_idle()
    removal = stack.lifecycle()[-1]
    assert [removal[name] for name in ("type", "user", "collection")] == [
        "Document Removed",
        "ann",
        "deeds",
    ]


def test_what_a_failed_reader_left_is_not_published_for_another_workers_revision(stack):
    document_id = stack.put("a.txt", b"Pets are not allowed.")
    other = stack.another_function()
    other.before_first("SendMessageBatch", Mock(side_effect=Killed))
    event = stack.uploads.receive()

    def crash_while_overtaken(task, allowance):
        (child,) = stack.supervisor.run(task, allowance).children
        (task.root / child.key).write_text("Pets are")
        with suppress(Killed):
            other.invoke(event)
        return Outcome.from_error(task.revision, Failed("crashed", "It crashed."))

    stack.function.supervisor = SimpleNamespace(run=crash_while_overtaken)
    stack.function.invoke(event)

    assert (
        [e["text"] for e in stack.text_events()]
        == [stack.text(document_id)]
        == ["Pets are not allowed."]
    )


def test_a_bad_file_over_a_good_one_leaves_the_good_one_readable(stack):
    good = stack.decode("a.txt", b"Good.")

    assert stack.decode("a.txt", b"") == good

    record = stack.records.get(good.id)
    assert (record.status, record.revision, record.readable_revision) == ("rejected", 2, 1)
    assert stack.text(good.id) == "Good."
    assert stack.announced() == [("Decoded", 1), ("Rejected", 2)]


def test_a_delete_removes_all_content_and_ids_are_never_reused(stack):
    first = stack.decode("a.pdf", (CASES / "pdf-images-a.pdf").read_bytes(), title="Secret")

    stack.delete("a.pdf")
    stack.run_until_idle()

    (tombstone,) = stack.items()
    assert (tombstone["status"], "Secret" in str(tombstone)) == ({"S": "removed"}, False)
    assert (
        list(stack.objects.keys(""))
        == list(stack.records.in_collection("default", "default"))
        == []
    )
    assert stack.decode("a.pdf", (CASES / "pdf-images-a.pdf").read_bytes()).revision == 2
    assert stack.announced() == [("Decoded", 1), ("Removed", 1), ("Decoded", 2)]
    assert stack.records.child(first.children[0].id) is None


def test_an_expiry_removes_the_document_too(stack):
    stack.decode("a.txt", b"Expires.")
    stack.delete("a.txt")
    stack.take(stack.uploads.url)
    event = stack.notification("a.txt")
    event["Records"][0]["eventName"] = "LifecycleExpiration:Delete"

    stack.function.invoke(event)

    assert stack.announced()[-1] == ("Removed", 1)
    configured = stack.aws.s3.get_bucket_notification_configuration(Bucket=stack.input_bucket)
    assert ["s3:LifecycleExpiration:*"] in [q["Events"] for q in configured["QueueConfigurations"]]


def test_purging_an_old_version_keeps_the_document_and_purging_the_latest_goes_back(stack):
    s3, place = stack.aws.s3, {"Bucket": stack.input_bucket}
    s3.put_bucket_versioning(**place, VersioningConfiguration={"Status": "Enabled"})
    first, second, third = (stack.decode("a.txt", body) for body in (b"One.", b"Two.", b"Three."))

    for purged, text in ((first, "Three."), (third, "Two.")):
        s3.delete_object(**place, Key="a.txt", VersionId=purged.source.version)
        stack.function.invoke(stack.notification("a.txt"))
        assert stack.text(first.id) == text

    assert stack.manifest(first.id).source.version == second.source.version


def test_with_keep_source_the_document_outlives_its_upload(stack):
    manifest = stack.decode("a.txt", b"Kept.", keep_source="true")

    stack.delete("a.txt")
    stack.run_until_idle()

    assert (stack.manifest(manifest.id), stack.announced()) == (manifest, [("Decoded", 1)])
    assert stack.objects.read(manifest.source_key) == b"Kept."


def test_a_rejected_file_gets_another_try_once_a_limit_is_raised(deploy):
    stack = deploy(MaxPages=1)
    manifest = stack.decode("a.pdf", (CASES / "pdf-rotated-page-a.pdf").read_bytes())
    assert manifest.error.code == "too-large"

    stack.settings = type(stack.settings).from_environment(
        stack.environment | {"DOCFLOW_MAX_PAGES": "2"}
    )
    stack.another_function().invoke(stack.notification("a.pdf"))

    assert stack.announced() == [("Rejected", 1), ("Decoded", 2)]


def test_an_inline_message_that_comes_late_does_not_replace_a_newer_one(stack):
    stack.send({"metadata": {"id": "a.txt"}, "data": "T2xkLg=="})
    late = stack.uploads.receive()
    late["Records"][0]["attributes"]["SentTimestamp"] = "1"
    stack.send({"metadata": {"id": "a.txt"}, "data": "TmV3Lg=="})
    stack.run_until_idle()

    stack.function.invoke(late)

    assert [event["text"] for event in stack.text_events()] == ["New."]


@pytest.mark.parametrize(
    "key",
    [
        "a b+c.txt",
        "100%25 %zz.txt",
        "報告/تقرير 😀.txt",
        "語" * 340 + ".txt",
        "../a//b.txt",
        'a"<>&\\\t\uffff.txt',
    ],
    ids=ascii,
)
def test_any_key_works(stack, key):
    manifest = stack.decode(key, b"Found.")

    assert (stack.text(manifest.id), manifest.source.key) == ("Found.", key)
    assert stack.lifecycle()[0]["source"]["key"] == key
    stack.delete(key)
    stack.run_until_idle()
    assert list(stack.objects.keys("")) == []
