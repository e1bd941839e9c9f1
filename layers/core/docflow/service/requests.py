"""What an upload asks for: its owner, its labels and its options."""

from collections.abc import Mapping
from contextlib import suppress
from email.message import Message

from docflow.model.errors import Rejected, Undecodable
from docflow.model.manifest import DEFAULT_SCOPE, Origin, Request
from docflow.model.options import Options
from docflow.model.text import label
from docflow.model.uploads import Location, Upload
from docflow.reading.formats import telling_type
from docflow.service.key_pattern import names_in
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
        request = request.replace(options=_options(header, metadata, settings.options))
        settings.limits.enforce(max_file_size=upload.size)
    except Rejected as refusal:
        return request, refusal
    return request, None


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


def _options(header: Message, metadata: Mapping[str, str], options: Options) -> Options:
    with suppress(Rejected):  # Such as `charset=binary`.
        options = options.overridden(Options.among({"encoding": header.get_content_charset()}))
    return options.overridden(Options.among(metadata))
