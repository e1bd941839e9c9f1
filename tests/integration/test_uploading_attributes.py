"""How `Client.upload`, `docflow upload` and `rm` send and delete attributes."""

import json

import pytest

from docflow import LibraryError
from docflow.cli.main import main
from docflow.library.bucket import LibraryBucket

SIDECAR = "a.txt.metadata.json"


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "in" / "a.txt").parent.mkdir()
    path.write_text("Text.")
    return path


def upload(stack, file, attributes=None, **more):
    address = stack.client.upload(file, attributes=attributes, **more)
    stack.run_until_idle()
    return stack.client.wait(address, timeout=0)


def bucket(stack):
    return LibraryBucket(stack.aws.s3, stack.input_bucket)


@pytest.mark.parametrize(
    ("attributes", "needs_sidecar"),
    [
        ({"team": " é  b\n", "cost-centre": "=?x?q?a?=", "gap": "a  b"}, False),
        ({"Team": "a"}, True),
        ({"cost_centre": "a"}, True),
        ({"équipe": "a"}, True),
        ({"team": ""}, True),
        ({"year": 2026, "open": False, "acl": ["a"], "rank": 2.0}, True),
        ({"notes": "x" * 2040}, True),
        ({"user": "bo", "flow": "up", "upload": "x", "process": "false"}, True),
    ],
)
def test_attributes_arrive_exactly_and_in_one_revision(stack, file, attributes, needs_sidecar):
    upload(stack, file, attributes)
    entry = upload(stack, file, attributes)

    assert (entry.status, entry.revision, entry.user) == ("decoded", 1, "default")
    assert json.dumps(entry.attributes) == json.dumps(attributes, sort_keys=True)
    assert list(bucket(stack).keys("")) == ["a.txt", *[SIDECAR] * needs_sidecar]


@pytest.mark.parametrize("later", [{}, {"year": "next"}, {"Other": 1}])
def test_an_earlier_uploads_sidecar_does_not_outlast_the_next_upload(stack, file, later):
    upload(stack, file, {"year": 2026}, user="ann")

    entry = upload(stack, file, later, user="ann")

    assert (entry.revision, entry.attributes) == (2, later)
    assert (f"ann/default/{SIDECAR}" in bucket(stack).keys("")) == ("Other" in later)


def test_another_programs_sidecar_is_added_to_and_never_overruled(stack, file):
    stack.put_sidecar("a.txt", {"acl": ["hr"]})

    assert upload(stack, file).attributes == {"acl": ["hr"]}
    both = {"acl": ["hr"], "team": "a"}
    assert upload(stack, file, both).attributes == both
    for name, value in (("acl", "all"), ("year", 1)):
        with pytest.raises(LibraryError, match=f"{SIDECAR} .* to set {name}"):
            upload(stack, file, {name: value})


def test_a_sidecar_never_overwrites_a_document_or_passes_a_keys_limit(stack, file):
    stack.put(SIDECAR, b'{"name": "x"}')

    with pytest.raises(LibraryError, match=f"{SIDECAR} is a document"):
        upload(stack, file, {"year": 1})
    with pytest.raises(LibraryError, match="key would pass 1024 bytes"):
        upload(stack, file, {"year": 1}, name="a" * 1020)
    assert list(bucket(stack).keys("")) == [SIDECAR]


def test_a_password_is_not_sent(stack, file):
    entry = upload(stack, file, {"password": "hunter2", "year": 1})

    head = stack.aws.s3.head_object(Bucket=stack.input_bucket, Key="a.txt")
    assert "hunter2" not in str([head, bucket(stack).read(SIDECAR)])
    assert [w.code for w in stack.client.manifest(entry.id).warnings] == ["password-dropped"]


@pytest.mark.parametrize("is_sent_alone", [False, True])
def test_a_local_sidecars_password_is_not_sent(stack, file, is_sent_alone):
    sidecar = file.with_name(SIDECAR)
    sidecar.write_text('{"metadataAttributes": {"Password": "hunter2", "year": 1}}')
    if is_sent_alone:
        stack.client.upload(sidecar)
        sidecar.unlink()

    entry = upload(stack, file)

    assert (entry.attributes, b"hunter2" in bucket(stack).read(SIDECAR)) == ({"year": 1}, False)
    assert [w.code for w in stack.client.manifest(entry.id).warnings] == ["password-dropped"]


@pytest.mark.parametrize("command", ["upload", "reprocess"])
def test_the_password_flag_is_refused_without_its_value(capsys, command):
    with pytest.raises(SystemExit):
        main([command, "a.pdf", "--password", "hunter2"])

    error = capsys.readouterr().err
    assert ("PasswordsSecretArn" in error, "hunter2" in error) == (True, False)


def test_the_command_sends_a_local_sidecar_first_and_as_it_is(stack, docflow, file):
    typed = {"value": {"type": "NUMBER", "numberValue": 1}, "includeForEmbedding": True}
    file.with_name(SIDECAR).write_text(body := json.dumps({"metadataAttributes": {"year": typed}}))

    sent = docflow("upload", file.parent, "--attribute", "team=a", "--attribute=year=0", "--json")

    first = json.loads(stack.uploads.receive()["Records"][0]["body"])["Records"][0]
    assert (len(sent), first["s3"]["object"]["key"].endswith(SIDECAR)) == (1, True)
    assert bucket(stack).read(f"in/{SIDECAR}") == body.encode()
    stack.run_until_idle()
    assert stack.client.status("in/a.txt").attributes == {"team": "a", "year": 1}


def test_a_sidecar_can_be_uploaded_alone(stack, file):
    upload(stack, file)
    file.with_name(SIDECAR).write_text('{"metadataAttributes": {"year": 1}}')

    stack.client.upload(file.with_name(SIDECAR))

    stack.run_until_idle()
    assert [entry.attributes for entry in stack.client.documents()] == [{"year": 1}]


def test_bad_attributes_are_refused_before_anything_is_sent(stack, docflow, file):
    assert "limit of 10,240" in docflow("upload", file, "--attribute", "a=" + "x" * 11_000, code=2)
    file.with_name(SIDECAR).write_text('{"metadataAttributes": ')
    assert f"{SIDECAR} is not valid JSON" in docflow("upload", file, code=1)
    assert list(bucket(stack).keys("")) == []


@pytest.mark.parametrize(
    ("body", "left"), [(b'{"metadataAttributes": {}}', []), (b'{"name": "x"}', [SIDECAR])]
)
def test_deleting_an_upload_deletes_its_sidecar_and_no_document(stack, file, body, left):
    stack.put(SIDECAR, body)
    upload(stack, file)

    stack.client.remove("a.txt", delete_upload=True)

    stack.run_until_idle()
    assert (list(bucket(stack).keys("")), stack.client.is_done("a.txt")) == (left, True)
