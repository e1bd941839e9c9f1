"""Work out what an upload asks for: its owner, title, attributes and options."""

from collections.abc import Mapping
from contextlib import suppress
from email.message import Message
from typing import NamedTuple

from docflow.library.flows import FlowStore
from docflow.library.sidecars import Sidecar
from docflow.model.attributes import INLINE_NAME, bad_attributes, select_attributes, select_reserved
from docflow.model.errors import DecodeError, Rejected
from docflow.model.flows import BUILTIN_FLOWS, FLOW_OPTIONS
from docflow.model.manifest import Manifest, Request
from docflow.model.options import Options, UploadHandling
from docflow.model.ownership import OwnerNames, owner_for_new_document
from docflow.model.record import Record
from docflow.model.text import short_title
from docflow.model.uploads import Location, Upload
from docflow.reading.formats import significant_mime_type
from docflow.service.decoder.settings import DecoderSettings


class ParsedRequest(NamedTuple):
    """A request, and whether it is refused or deferred."""

    request: Request
    refusal: DecodeError | None = None
    """The reason to reject the file without reading it."""
    is_deferred: bool = False
    """Whether the upload said `process=false`."""


def parse_request(
    upload: Upload, sidecar: Sidecar, record: Record, settings: DecoderSettings, flows: FlowStore
) -> ParsedRequest:
    """Return the request in an upload's metadata and sidecar, with any reprocess's overrides."""
    metadata = {**select_reserved(upload.metadata), **record.overrides}
    request = unlabelled_request(upload, record, settings)
    header = Message()
    header["Content-Type"] = upload.content_type
    request = Request.from_model(
        request,
        title=short_title(metadata.get("title", "")) or request.title,
        kind=significant_mime_type(header.get_content_type(), request.file_name),
        **record.next_owner.model_dump(),
    )
    try:
        request = _with_attributes(request, metadata_attributes(upload), sidecar, record, settings)
        request = _with_options(
            request, _declared_options(header, settings), metadata, settings, flows
        )
        handling = UploadHandling().with_overrides(UploadHandling.select_own(metadata))
        settings.limits.enforce(max_file_size=upload.size)
    except DecodeError as refusal:
        return ParsedRequest(request, refusal)
    return ParsedRequest(request, is_deferred=not handling.process)


def parse_request_for_copy(
    kept: Manifest, sidecar: Sidecar, record: Record, settings: DecoderSettings, flows: FlowStore
) -> ParsedRequest:
    """Return the request for a new revision of a kept copy, which keeps it too.

    With no sidecar its attributes stay as they are, since a sidecar often expires with its file.
    """
    request = Request.from_model(kept, **record.next_owner.model_dump())
    had, stacks = kept.options.model_dump(), settings.options.model_dump()
    # The upload's metadata is gone. An option that differs from flow and stack came from it.
    inherited = {name: stacks[name] for name in FLOW_OPTIONS}
    own = {n: str(had[n]) for n, v in (inherited | flows.get(kept).options).items() if had[n] != v}
    metadata = {**own, **record.overrides, "keep-source": "true"}
    try:
        if sidecar.exists:
            given = record.readable_attributes.metadata_attributes
            request = _with_attributes(request, given, sidecar, record, settings)
        defaults = kept.options.with_overrides(inherited)
        return ParsedRequest(_with_options(request, defaults, metadata, settings, flows))
    except DecodeError as refusal:
        return ParsedRequest(request, refusal)


def metadata_attributes(upload: Upload) -> dict[str, str]:
    """Return the attributes in an upload's metadata. Inline data's metadata is the library's."""
    return {} if upload.location.is_inline else select_attributes(upload.metadata)


def unlabelled_request(upload: Upload, record: Record, settings: DecoderSettings) -> Request:
    """Return a request that ignores the upload's metadata, which may be another owner's."""
    name = upload.metadata.get(INLINE_NAME) if upload.location.is_inline else None
    request = request_from_key(upload.location, record, settings, name)
    return request.replace(source=request.source.replace(version=upload.version, size=upload.size))


def request_from_key(
    location: Location, record: Record | None, settings: DecoderSettings, name: str | None = None
) -> Request:
    """Return the request that follows from the key and the record alone."""
    if record and record.first_owner:
        owner = record.owner
    else:
        owner = owner_for_new_document(location, {}, settings.stack.key_pattern)
    return location.request(settings.options, name).replace(**owner.model_dump())


def _with_attributes(
    request: Request,
    from_metadata: Mapping[str, str],
    sidecar: Sidecar,
    record: Record,
    settings: DecoderSettings,
) -> Request:
    """Set the request's attributes, or raise `bad-attributes`. The sidecar's values win."""
    if sidecar.error:
        raise sidecar.error
    if beside := sidecar.upload:
        try:
            pattern = settings.stack.key_pattern
            record.accept_upload(OwnerNames.from_upload(beside.location, beside.metadata, pattern))
        except Rejected:
            raise bad_attributes("Its sidecar names another user or collection.") from None
    return request.with_attributes({**from_metadata, **sidecar.values})


def _declared_options(header: Message, settings: DecoderSettings) -> Options:
    """Return the stack's options, with the charset of the upload's Content-Type as encoding."""
    with suppress(Rejected):  # Such as `charset=binary`.
        return settings.options.with_overrides(
            Options.select_own({"encoding": header.get_content_charset()})
        )
    return settings.options


def _with_options(
    request: Request,
    defaults: Options,
    metadata: Mapping[str, str],
    settings: DecoderSettings,
    flows: FlowStore,
) -> Request:
    """Set the request's options. The metadata overrides the flow, which overrides `defaults`."""
    given, stack = Options.select_own(metadata), settings.stack
    flow = flows.get_by_name(name := defaults.with_overrides(given).flow)
    flow.check_runnable(
        name, has_chunker=bool(stack.chunker_queue), has_extraction=bool(stack.indexer_queue)
    )
    options = defaults.with_overrides(flow.options | given)
    if options.describe_images and not stack.vision_model:
        advice = "deploy the stack with VisionModel=auto first"
        raise Rejected("bad-option", f"describe-images cannot be true: {advice}.")
    return request.replace(
        options=options, flow_id=None if flow is BUILTIN_FLOWS.get(name) else flow.id
    )
