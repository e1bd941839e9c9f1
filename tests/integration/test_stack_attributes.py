"""An uploader's attributes, from an upload's metadata and its sidecar to all that is stored."""

import json
from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError
from trustgraph.base.serialization import dict_to_dataclass
from trustgraph.schema import Chunk, TextDocument

from docflow.model.outcome import FileMetadata

SIDECAR = "a.txt.metadata.json"
TYPED = {"Acl": ["hr", "it"], "open": True, "one": 1, "rank": 2.0, "share": 0.1, "note": "a\r\nb"}


def state(stack, key="a.txt"):
    stack.run_until_idle()
    entry = stack.client.status(key)
    assert stack.client.is_done(key)
    return entry.error.code if entry.error else entry.status, entry.revision, entry.attributes


def exactly(attributes):
    return json.dumps(attributes, sort_keys=True)


def test_metadata_reaches_the_manifest_the_record_and_events_that_trustgraph_loads(deploy):
    stack = deploy(Chunker="true")
    own = {"title": "T", "flow": "chunk", "process": "true", "upload": "1", "upload_id": "2"}

    manifest = stack.decode("a.txt", b"Text.", team="=?UTF-8?B?w6k=?=", file_name="b", **own)

    (text,), (chunk,) = stack.text_events(), stack.chunk_events()
    (item,) = (item for item in stack.items() if item["sk"]["S"] == "source")
    assert manifest.attributes == text["attributes"] == chunk["attributes"] == {"team": "é"}
    assert (item["attributes"], manifest.warnings) == ({"M": {"team": {"S": "é"}}}, ())
    assert dict_to_dataclass(text, TextDocument).text == b"Text."
    assert dict_to_dataclass(chunk, Chunk).chunk == b"Text."


@pytest.mark.parametrize("name", ["keep_source", "section_within_pages"])
def test_an_option_with_underscores_is_an_attribute_with_a_warning(stack, name):
    s3, bucket = stack.aws.s3, stack.input_bucket
    s3.put_object(Bucket=bucket, Key="a.txt", Body=b"Text.", Metadata={name: "true"})

    assert state(stack) == ("decoded", 1, {name: "true"})
    manifest = stack.client.manifest("a.txt")
    assert [warning.code for warning in manifest.warnings] == ["attribute-like-option"]
    assert getattr(manifest.options, name) is False


@pytest.mark.parametrize("body", [b"Text.", b""])
def test_a_password_is_dropped_with_a_warning_and_shapes_no_stored_hash(stack, body):
    def stored_with(password):
        stack.put_sidecar("a.txt", {"Password": password, "team": "a"})
        manifest = stack.decode("a.txt", body, password=password)
        assert [warning.code for warning in manifest.warnings] == ["password-dropped"]
        everything = [manifest, stack.items(), stack.text_events(), stack.lifecycle()]
        assert password not in str(everything)
        record = stack.records.get(manifest.id)
        return record.stamp, record.sidecar_token, record.request_fingerprint

    def at_one_time(call, proceed):
        answer = proceed(call.request)
        if call.operation == "HeadObject":
            answer["LastModified"] = times.setdefault("first", answer["LastModified"])
        return answer

    times, stack.function.around = {}, at_one_time

    assert stored_with("hunter2") == stored_with("swordfish")


def test_only_a_change_of_attributes_makes_a_revision(stack):
    stack.decode("a.txt", b"Text.", team="a", upload_id="1")
    stack.decode("a.txt", b"Text.", team="a", upload_id="2")
    stack.put_sidecar("a.txt", {"team": "a"})
    assert state(stack) == ("decoded", 1, {"team": "a"})

    stack.put_sidecar("a.txt", {"team": 1})
    assert not stack.client.is_done("a.txt")
    assert state(stack) == ("decoded", 2, {"team": 1})
    stack.put_sidecar("a.txt", {"team": True})
    assert state(stack) == ("decoded", 3, {"team": True})
    stack.delete(SIDECAR)
    assert state(stack) == ("decoded", 4, {"team": "a"})


def test_a_sidecar_leaves_no_trace_of_its_own_and_waits_for_its_file(stack, docflow):
    stack.put_sidecar("b.txt", {})
    stack.delete("b.txt.metadata.json")
    stack.put_sidecar("a.txt", TYPED)
    stack.run_until_idle()
    assert (stack.items(), stack.lifecycle()) == ([], [])
    assert "is a sidecar" in docflow("status", SIDECAR, code=2)

    manifest = stack.decode("a.txt", b"Text.", one="metadata", team="a")

    (listed,) = docflow("ls", "--json")
    found = manifest.attributes, listed["attributes"], stack.text_events()[0]["attributes"]
    assert set(map(exactly, found)) == {exactly(TYPED | {"team": "a"})}
    assert 'Acl=["hr", "it"]' in docflow("status", "a.txt")


def test_other_json_is_a_document_until_it_becomes_a_sidecar(stack):
    stack.put("a.txt", b"Text.")
    stack.put(SIDECAR, b'{"team": "a"}', keep_source="true")
    assert (state(stack), state(stack, SIDECAR)) == (("decoded", 1, {}),) * 2

    stack.put_sidecar("a.txt", {"team": "a"})

    assert not stack.client.is_done(SIDECAR)
    assert (state(stack), state(stack, SIDECAR)) == (
        ("decoded", 2, {"team": "a"}),
        ("removed", 1, {}),
    )


def test_a_slow_worker_does_not_leave_a_document_where_a_sidecar_now_is(stack):
    stack.put(SIDECAR, b'{"team": "a"}')
    slow, event = stack.another_function(), stack.uploads.receive()

    def overwrite():
        stack.put_sidecar("a.txt", {"team": "a"})
        stack.function.invoke(stack.uploads.receive())

    slow.before_first("PutItem", overwrite)
    slow.invoke(event)

    assert (list(stack.client.documents()), stack.lifecycle()) == ([], [])


@pytest.mark.parametrize(
    ("body", "metadata", "cause"),
    [
        (b'{"metadataAttributes": {', {}, f"{SIDECAR} is not valid JSON"),
        (b'{"metadataAttributes": {"n": 1e-200}}', {}, "attribute n is no string"),
        (b'{"metadataAttributes": {"n": "\\ud800"}}', {}, "attribute n holds U+D800"),
        (b'{"metadataAttributes": {"n": "%s"}}' % (b"x" * 11_000), {}, "The largest is n"),
        (b'{"metadataAttributes": {}}' + b" " * 200_000, {}, "limit of 100,000 bytes"),
        (b'{"metadataAttributes": {"acl": "bo"}}', {"user": "bo"}, "names another user"),
    ],
    ids=range(6),
)
def test_a_bad_sidecar_rejects_its_file_until_it_is_mended(stack, body, metadata, cause):
    stack.decode("a.txt", b"Text.", acl="hr")

    stack.put(SIDECAR, body, **metadata)
    stack.send(stack.notification(SIDECAR))

    assert state(stack) == ("bad-attributes", 2, {"acl": "hr"})
    assert cause in stack.client.status("a.txt").error.message
    stack.put_sidecar("a.txt", {"acl": "it"})
    assert state(stack) == ("decoded", 3, {"acl": "it"})


@pytest.mark.parametrize(
    ("fault", "code"), [("AccessDenied", "bad-attributes"), ("SlowDown", "retries-exhausted")]
)
def test_a_file_is_never_decoded_without_a_sidecar_that_cannot_be_read(stack, fault, code):
    def refuse(call, proceed):
        if call.operation == "GetObject" and call.request["Key"] == SIDECAR:
            raise ClientError({"Error": {"Code": fault}}, "GetObject")
        return proceed(call.request)

    stack.put_sidecar("a.txt", {"acl": "hr"})
    stack.run_until_idle()
    stack.function.around = refuse
    manifest = stack.decode("a.txt", b"Text.")

    assert (manifest.status, manifest.error.code, stack.text_events()) == ("failed", code, [])
    stack.function = stack.another_function()
    stack.client.reprocess("a.txt")
    assert state(stack) == ("decoded", 2, {"acl": "hr"})


@pytest.mark.parametrize(("body", "names"), [(b"", {}), (b"Other.", {"user": "bo"})])
def test_the_text_that_stays_readable_keeps_its_attributes(stack, body, names):
    stack.decode("a.txt", b"Secret.", acl="hr")

    manifest = stack.decode("a.txt", body, acl="all", **names)

    assert (state(stack)[1:], manifest.attributes) == ((2, {"acl": "hr"}), {"acl": "hr"})


def test_a_key_pattern_gives_a_sidecar_its_files_owner(deploy):
    stack = deploy(KeyPattern="{user}/")
    stack.put_sidecar("ann/a.txt", {"user": "bo"}, user="bo")
    stack.put_sidecar("unowned.txt", {})

    manifest = stack.decode("ann/a.txt", b"Text.")

    assert (manifest.user, manifest.attributes) == ("ann", {"user": "bo"})
    assert stack.announced() == [("Decoded", 1)]


@pytest.mark.parametrize("size", [1010, 1011, 1024])
def test_a_key_with_no_room_for_a_sidecar_is_decoded(stack, size):
    key = "é" * 400 + "a" * (size - 804) + ".txt"

    assert stack.decode(key, b"Text.", team="a").attributes == {"team": "a"}
    assert (
        max(
            len(c.request.get("Key", "").encode())
            for c in stack.function.calls
            if c.service == "s3"
        )
        <= 1024
    )


def test_a_removed_document_keeps_no_attributes_and_no_sidecar_brings_it_back(stack):
    stack.decode("a.txt", b"Text.", acl="payroll")
    stack.decode("a.txt", b"", acl="payroll")
    stack.client.remove("a.txt")

    stack.put_sidecar("a.txt", {"team": "payroll"})

    assert state(stack) == ("removed", 2, {})
    assert "payroll" not in str(stack.items())


def test_a_stored_upload_follows_its_sidecar_and_is_not_decoded(stack):
    stack.put("a.txt", b"Text.", process="false", team="a")
    assert state(stack) == ("stored", 1, {"team": "a"})

    stack.put_sidecar("a.txt", {"team": "b"})
    assert state(stack) == ("stored", 2, {"team": "b"})
    stack.client.reprocess("a.txt")
    assert state(stack) == ("decoded", 3, {"team": "b"})


def test_a_kept_copy_follows_its_sidecar_and_outlasts_it(stack):
    stack.put_sidecar("a.txt", {"acl": "hr", "year": 1})
    stack.decode("a.txt", b"Text.", keep_source="true", acl="own")
    stack.decode("a.txt", b"", acl="all")
    stack.delete("a.txt")
    assert state(stack) == ("empty", 2, {"acl": "hr", "year": 1})

    stack.put_sidecar("a.txt", {"year": 2})
    assert not stack.client.is_done("a.txt")
    assert state(stack) == ("decoded", 3, {"acl": "own", "year": 2})
    stack.put(SIDECAR, b'{"metadataAttributes"')
    assert state(stack) == ("bad-attributes", 4, {"acl": "own", "year": 2})
    stack.put_sidecar("a.txt", {"acl": "it"})
    assert state(stack) == ("decoded", 5, {"acl": "it"})
    stack.delete(SIDECAR)
    assert state(stack) == ("decoded", 5, {"acl": "it"})
    stack.client.reprocess("a.txt")
    assert state(stack) == ("decoded", 6, {"acl": "it"})


def test_inline_data_has_no_attributes_and_is_never_a_sidecar(stack):
    data = "eyJtZXRhZGF0YUF0dHJpYnV0ZXMiOiB7ImEiOiAxfX0="  # {"metadataAttributes": {"a": 1}}
    stack.send({"metadata": {"id": SIDECAR}, "data": data})
    stack.run_until_idle()

    (entry,) = stack.client.documents()
    assert (entry.status, entry.attributes) == ("decoded", {})


def test_a_backfill_reads_sidecars_and_lists_none(stack):
    stack.put("a.txt", b"Text.")
    stack.put_sidecar("a.txt", {"team": "a"})
    stack.take(stack.uploads.url)

    stack.client.backfill(f"s3://{stack.input_bucket}/")

    assert state(stack) == ("decoded", 1, {"team": "a"})
    assert stack.announced() == [("Decoded", 1)]


def test_the_largest_attributes_fit_every_message(deploy):
    stack = deploy(Extraction="true", InlineTextSize=1_000_000)
    stack.put_sidecar("a.txt", attributes := {"notes": "\0語" * 1100})

    stack.decode(
        "a.txt", b"Ada keeps Mill. " * 30, flow="document-rag", chunk_size="40", chunk_overlap="0"
    )

    assert stack.client.is_done("a.txt")
    assert {exactly(event["attributes"]) for event in stack.chunk_events()} == {exactly(attributes)}


def test_the_record_holds_a_bounded_part_of_the_files_metadata(stack, docflow):
    said = FileMetadata(title="t" * 10**6, to=("n" * 1000,) * 500, page_count=3)
    run = lambda *task: stack.supervisor.run(*task).replace(file_metadata=said)  # noqa: E731
    stack.function.supervisor = SimpleNamespace(run=run)

    assert stack.decode("a.txt", b"Text.").file_metadata == said

    (listed,) = docflow("ls", "--json")
    to = ["n" * 255 + "…"] * 10
    assert listed["file_metadata"] == {"title": "t" * 255 + "…", "to": to, "page_count": 3}
    stack.delete("a.txt")
    stack.run_until_idle()
    assert stack.client.status("a.txt").file_metadata == FileMetadata()
