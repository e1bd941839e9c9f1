import pytest

from docflow.model.errors import DecodeError
from docflow.reading import plain
from tests.support.reading import read


@pytest.mark.parametrize(
    ("fault", "status", "code"),
    [
        (KeyError("a secret"), "failed", "reader-error"),
        (ImportError("a secret", name="docflow.reading.moved"), "failed", "reader-error"),
        (ImportError("No module named 'xlrd'", name="xlrd"), "failed", "missing-program"),
        (RecursionError(), "rejected", "too-large"),
    ],
)
def test_an_exception_that_a_reader_does_not_explain_gets_a_code(monkeypatch, fault, status, code):
    def faulty(source):
        raise fault

    monkeypatch.setattr(plain, "read", faulty)

    with pytest.raises(DecodeError) as raised:
        read("a.txt", "Text.")

    assert (raised.value.status, raised.value.code) == (status, code)
    assert "secret" not in raised.value.message


def test_a_reader_error_names_the_fault_and_the_other_reader(monkeypatch):
    monkeypatch.setattr(plain, "read", lambda source: source.misspelt)

    with pytest.raises(DecodeError, match=r"as text \(AttributeError at docflow/") as raised:
        read("a.txt", "Text.")

    assert "`docflow reprocess --failed --reader unstructured`" in raised.value.message
