"""What an upload asks for: its owner, its labels and its options."""

from collections.abc import Mapping
from contextlib import suppress
from email.message import Message

from docflow.model.errors import Rejected, Undecodable
from docflow.model.key_pattern import names_in
from docflow.model.manifest import DEFAULT_SCOPE, Manifest, Origin, Request
from docflow.model.options import Handling, Options
from docflow.model.text import label
from docflow.model.uploads import Location, Upload
from docflow.reading.formats import telling_type
from docflow.service.settings import Settings

INLINE_NAME = "file-name"


def request_of(upload: Upload, settings: Settings) -> tuple[Request, Undecodable | None]:
    """The request, and the reason to refuse it unread if there is one."""
    location, metadata = upload.location, upload.metadata
    name = metadata.get(INLINE_NAME) if location.is_inline else None
    request = bare_request(location, settings, name)
    header = Message()
    header["Content-Type"] = upload.content_type
    request = Request.made_from(
        request,
        title=label(metadata.get("title", "")) or request.title,
        kind=telling_type(header.get_content_type(), request.file_name),
        source=request.source.replace(version=upload.version, size=upload.size),
    )
    try:
        request = Request.made_from(request, **_owner(location, metadata, settings))
        request = request.replace(options=_options(header, metadata, settings))
        is_deferred(upload)  # Refuses a bad value.
        settings.limits.enforce(max_file_size=upload.size)
    except Rejected as refusal:
        return request, refusal
    return request, None


def request_of_copy(
    kept: Manifest, overrides: Mapping[str, str], settings: Settings
) -> tuple[Request, Undecodable | None]:
    """For a reprocess once the upload is gone. The copy is all there is, so it is kept again."""
    request = Request.made_from(kept, collection=overrides.get("collection", kept.collection))
    try:
        options = _offered(kept.options, {**overrides, "keep-source": "true"}, settings)
    except Rejected as refusal:
        return request, refusal
    return request.replace(options=options), None


def is_deferred(upload: Upload) -> bool:
    return not Handling().overridden(Handling.among(upload.metadata)).process


def bare_request(location: Location, settings: Settings, name: str | None = None) -> Request:
    """All that the key alone tells."""
    file_name = (name or location.key).rpartition("/")[2]
    owner = {}
    with suppress(Rejected):
        owner = _owner(location, {}, settings)
    return Request(
        id=location.document_id,
        file_name=file_name,
        title=label(file_name),
        options=settings.options,
        source=Origin(bucket=location.bucket, key=location.key, size=0),
        **owner,
    )


def _owner(location: Location, metadata: Mapping[str, str], settings: Settings) -> dict[str, str]:
    names = {name: metadata.get(name) or DEFAULT_SCOPE for name in ("user", "collection")}
    if not settings.stack.key_pattern or location.is_inline:
        return names
    return names | {"user": DEFAULT_SCOPE} | names_in(location.key, settings.stack.key_pattern)


def _options(header: Message, metadata: Mapping[str, str], settings: Settings) -> Options:
    options = settings.options
    with suppress(Rejected):  # Such as `charset=binary`.
        options = options.overridden(Options.among({"encoding": header.get_content_charset()}))
    return _offered(options, metadata, settings)


def _offered(options: Options, metadata: Mapping[str, str], settings: Settings) -> Options:
    options = options.overridden(Options.among(metadata))
    if options.makes_chunks and not settings.stack.chunker_queue:
        advice = f"flow cannot be {options.flow!r}: deploy the stack with Chunker=true first."
        raise Rejected("bad-option", advice)
    return options
