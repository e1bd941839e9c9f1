"""Encrypted files in a stack, whose passwords a Secrets Manager secret holds."""

import json

import boto3
import pytest

from docflow.aws.clients import SecretUnreadable
from docflow.decoding.tasks import ReadRange
from docflow.service.decoder import passwords
from tests.support.archives import archive
from tests.support.printing import pdf, typed

ARN = "arn:aws:secretsmanager:us-east-1:123456789012:secret:passwords"
LOCKED = pdf(typed("Salaries."), encrypt="hunter2")
ZIPPED = archive({"note.txt": "Plain.", "a.pdf": LOCKED})


@pytest.fixture
def stack(deploy):
    return deploy(PasswordsSecretArn=ARN)


@pytest.fixture
def secret(stack):
    """Sets the secret's text, or with None deletes it."""
    client = boto3.client("secretsmanager", "us-east-1")
    arn = client.create_secret(Name="passwords", SecretString="wrong")["ARN"]

    def change(text):
        if text is None:
            return client.delete_secret(SecretId=arn)
        client.restore_secret(SecretId=arn)
        return client.put_secret_value(SecretId=arn, SecretString=text)

    return change


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('["a", " b ", "a", 1.50, null]', ("a", " b ", "1.50")),
        ('{"hr": "a", "pin": 1234}', ("a", "1234")),
        ("a\r\n\n b \n", ("a", " b ")),
        ("1234", ("1234",)),
        ("[a", ("[a",)),
    ],
)
def test_a_secret_is_a_list_an_object_or_lines(text, found):
    assert passwords.parse_passwords(text) == found


def test_every_range_gets_the_passwords_and_nothing_stored_has_them(
    stack, secret, two_pages_a_range
):
    secret(json.dumps(["wrong", "hunter2"]))

    manifest = stack.decode("a.pdf", pdf(*[typed(f"Page {c}.") for c in "ABC"], encrypt="hunter2"))

    assert stack.text(manifest.id) == "Page A.\n\nPage B.\n\nPage C."
    assert sum(isinstance(task, ReadRange) for task in stack.function.tasks) == 2
    assert "hunter2" not in str([call.request for call in stack.function.calls])


@pytest.mark.parametrize("is_uploaded_again", [False, True])
def test_a_rotation_takes_effect_at_once(stack, secret, is_uploaded_again):
    assert stack.decode("a.pdf", LOCKED, upload="1").error.code == "encrypted"
    secret("hunter2")
    stack.send(stack.notification("a.pdf"))
    stack.run_until_idle()
    assert stack.announced() == [("Rejected", 1)]

    stack.put("a.pdf", LOCKED, upload="2") if is_uploaded_again else stack.client.reprocess("a.pdf")
    stack.run_until_idle()

    assert stack.client.text("a.pdf") == "Salaries."


def test_a_rotation_reaches_a_file_inside_another(stack, secret):
    assert "Salaries." not in stack.text(stack.decode("a.zip", ZIPPED).id)
    secret("hunter2")

    assert "Salaries." in stack.text(stack.decode("b.zip", ZIPPED).id)


def test_a_secret_that_cannot_be_read_fails_only_encrypted_files(stack, secret):
    secret(None)

    files = {"a.txt": b"Plain.", "a.pdf": LOCKED, "a.zip": ZIPPED}
    ended = [stack.decode(key, body) for key, body in files.items()]

    assert [(each.status, each.error and each.error.code) for each in ended] == [
        ("decoded", None),
        *[("failed", "passwords-unreadable")] * 2,
    ]
    secret("hunter2")
    assert stack.decode("a.pdf", LOCKED).status == "decoded"


def test_a_passing_fault_is_retried_and_the_secret_is_then_cached(stack, secret, monkeypatch):
    answers = [SecretUnreadable("ThrottlingException", is_permanent=False), "hunter2"]

    def read_secret(arn):
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    monkeypatch.setattr(passwords, "read_secret", read_secret)
    stack.decode("a.pdf", LOCKED)
    stack.decode("b.pdf", LOCKED)

    assert stack.announced() == [("Decoded", 1)] * 2
