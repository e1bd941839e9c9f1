import json

import pytest

from docflow.model import attributes
from docflow.model.errors import Rejected

TYPED = {
    "team": {"value": {"type": "STRING", "stringValue": "é"}, "includeForEmbedding": True},
    "year": {"value": {"type": "NUMBER", "numberValue": 2.5}},
    "open": {"value": {"type": "BOOLEAN", "booleanValue": False}},
    "acl": {"value": {"type": "STRING_LIST", "stringListValue": ["a", "b"]}},
}
SIMPLE = {"team": "é", "year": 2.5, "open": False, "acl": ["a", "b"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", [SIMPLE, TYPED])
def test_a_sidecar_is_read_in_either_form_as_editors_save_it(form, encoding):
    data = json.dumps({"metadataAttributes": form}, ensure_ascii=False).encode(encoding)

    assert attributes.is_sidecar("a.pdf.metadata.json", data)
    assert attributes.validate(attributes.parse_sidecar("a", data)) == SIMPLE


def test_other_json_is_no_sidecar():
    assert not attributes.is_sidecar("package.metadata.json", b'{"name": "x"}')
    assert not attributes.is_sidecar("a.json", b'{"metadataAttributes": {}}')


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"metadataAttributes":\n{"a": 1,}}', "not valid JSON at line 2"),
        (b'{"metadataAttributes": []}', "does not have the form"),
        (b'[{"metadataAttributes": {}}]', "does not have the form"),
        (b'{"metadataAttributes": {"a": "\xe9"}}', "not saved as UTF-8"),
        (b'{"metadataAttributes": {}}' + b" " * 100_000, "limit of 100,000 bytes"),
    ],
    ids=range(5),
)
def test_a_bad_sidecar_is_refused_with_its_cause(data, message):
    with pytest.raises(Rejected, match=f"a.metadata.json .*{message}"):
        attributes.parse_sidecar("a.metadata.json", data)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({f"k{n}": 1 for n in range(51)}, "51 attributes, against a limit of 50"),
        ({"a": "x", "notes": "é" * 6000}, "limit of 10,240. The largest is notes"),
        ({"k" * 201: 1}, "is not 1 to 200 printable"),
        ({"": 1}, "is not 1 to 200 printable"),
        ({"acl": {"a": 1}}, "acl is no string"),
        ({"acl": [1]}, "acl is no string"),
        ({"n": float("nan")}, "n is no string"),
        ({"n": 10**39}, "n is no string"),
    ],
)
def test_attributes_past_a_limit_are_refused_by_name(given, message):
    with pytest.raises(Rejected, match=message):
        attributes.validate(given)


@pytest.mark.parametrize(
    "name", ["keep_source", "keepsource", "language", "Stratgey", "collections"]
)
def test_a_name_one_letter_off_an_option_gets_a_warning(name):
    (warning,) = attributes.find_warnings({name: "x"}, had_password=False)

    assert (warning.code, name in warning.message) == ("attribute-like-option", True)


@pytest.mark.parametrize(
    "given", [{"hiden": "keep"}, {"flwo": "chunk"}, {"page": "1-5"}, {"raeder": "unstructured"}]
)
def test_a_short_name_gets_the_warning_if_its_value_fits_the_option(given):
    (warning,) = attributes.find_warnings(given, had_password=False)

    assert warning.code == "attribute-like-option"


def test_ordinary_names_get_no_warning():
    names = ("department", "acl", "users", "leader", "page", "titles", "low", "source")

    assert not list(attributes.find_warnings(dict.fromkeys(names, "x"), had_password=False))
