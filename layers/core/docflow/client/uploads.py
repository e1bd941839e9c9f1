"""Choose an upload's key and metadata, and put the file in the input bucket."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from botocore.exceptions import ClientError

from docflow.client.lookup import get_upload
from docflow.client.stack import LibraryError, Stack, translate_rejections
from docflow.library.uploads import encode_metadata
from docflow.model.manifest import DEFAULT_SCOPE
from docflow.model.options import Options, to_kebab_case
from docflow.model.ownership import OwnerNames
from docflow.model.record import Record
from docflow.model.text import sanitize_text
from docflow.model.uploads import Location

_MAX_KEY_BYTES = 1024
_MAX_METADATA_BYTES = 2048


def key_name(name: str) -> str:
    """Return a file's name as it goes into a key.

    A byte that is not text is percent-encoded, so that two names never become one key.
    """
    text = name.encode(errors="surrogateescape").decode(errors="surrogateescape")
    if "\n" in sanitize_text(text):
        raise LibraryError("Its name holds a line break. Rename it.")
    return "".join(c if sanitize_text(c) == c else quote(c, errors="surrogateescape") for c in text)


def key_for(stack: Stack, name: str, user: str | None, collection: str | None) -> str:
    """Return an upload's key. Each owner has a folder, so that equal names do not collide."""
    owner = {"user": user or DEFAULT_SCOPE, "collection": collection or DEFAULT_SCOPE}
    if any("/" in value for value in owner.values()):
        raise LibraryError("A user or a collection is a folder's name. Give one with no slash.")
    if user and stack.key_pattern and "{user}" not in stack.key_pattern:
        raise LibraryError(f"The key pattern {stack.key_pattern} has no user. Leave the user out.")
    folders = stack.key_pattern.format(**owner)
    if not stack.key_pattern and set(owner.values()) != {DEFAULT_SCOPE}:
        folders = "{user}/{collection}/".format(**owner)
    elif stack.key_pattern and "{collection}" not in stack.key_pattern and collection:
        folders += f"{collection}/"
    if len((key := folders + name).encode()) > _MAX_KEY_BYTES:
        raise LibraryError(f"A key has {_MAX_KEY_BYTES} bytes at most. Shorten {key}.")
    return key


def options_as_metadata(stack: Stack, options: Mapping[str, object]) -> dict[str, str]:
    """Validate the given options, and return them as metadata, without any default."""
    given = {to_kebab_case(name): value for name, value in options.items() if value is not None}
    with translate_rejections():
        chosen = Options().with_overrides(given)
        stack.check_flow(chosen.flow, stack.flows.get_by_name(chosen.flow))
    return {
        name: str(value).lower() for name, value in chosen.model_dump().items() if name in given
    }


def put(stack: Stack, path: Path, key: str, metadata: Mapping[str, str]) -> str:
    # S3's clock has whole seconds, so this is what tells two quick uploads of one file apart.
    """Upload a file, and return its s3:// address."""
    headers = {"upload": uuid4().hex} | {k: encode_metadata(v) for k, v in metadata.items()}
    if sum(len(name + value) for name, value in headers.items()) > _MAX_METADATA_BYTES:
        raise LibraryError("S3 holds 2 KB of metadata. Shorten the title, user or collection.")
    with path.open("rb") as file:
        stack.aws.s3.upload_fileobj(file, stack.input_bucket, key, {"Metadata": headers})
    if "user" in metadata or "collection" in metadata:
        _reserve_owner(stack, Location.from_key(stack.input_bucket, key), metadata)
    return f"s3://{stack.input_bucket}/{key}"


def _reserve_owner(stack: Stack, location: Location, metadata: Mapping[str, str]) -> None:
    """Record the owner ahead of the decoder, if this user has the right to write to the table."""
    names = OwnerNames.from_upload(location, metadata, stack.key_pattern)
    with suppress(ClientError):
        record = stack.records.get(location.document_id)
        record = record or Record.initial(location.request(Options()))
        if record.status == "removed" and (upload := get_upload(stack, location)):
            stack.records.update(record, lambda r: r.reserve_for(names, upload.stamp))
