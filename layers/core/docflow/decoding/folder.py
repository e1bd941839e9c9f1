"""Decode files on this machine into a folder, which holds what a stack's bucket would."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from pydantic import ValidationError

from docflow.decoding.document import Document
from docflow.decoding.sidecars import read_sidecar_of
from docflow.decoding.supervisor import ResourceLimits, Supervisor
from docflow.decoding.tasks import Answer, Decode
from docflow.model import attributes, keys
from docflow.model.errors import Rejected
from docflow.model.installation import advise_install
from docflow.model.machine import usable_memory
from docflow.model.manifest import DEFAULT_SCOPE, Manifest, Origin, Revision
from docflow.model.options import DEFAULT_TIMEOUT, Limits, Options, Settings
from docflow.model.outcome import Outcome
from docflow.model.text import sanitize_text, short_title

if TYPE_CHECKING:
    from docflow.chunking.sizes import Tokenizer
    from docflow.inference.vision import VisionModel

_UNNAMED = "document"
_WORK_PREFIX = ".work-"

_DecodeInto = Callable[[Revision, Path], Manifest]
"""Decodes a revision, and writes its files under a work folder."""


@dataclass(frozen=True)
class FileDecoder:
    """Decodes files with the same options and labels, into one folder or else into memory."""

    out: Path | None
    options: Options
    limits: Limits
    settings: Settings = field(default_factory=Settings)
    timeout: float = DEFAULT_TIMEOUT
    title: str | None = None
    user: str = DEFAULT_SCOPE
    collection: str = DEFAULT_SCOPE
    attributes: Mapping[str, object] = field(default_factory=dict)
    memory_share: float = 1
    """The share of the machine's memory that one file may use."""

    def __post_init__(self) -> None:
        """Raise `Rejected` for what no file could be decoded with."""
        attributes.validate(self.attributes)
        if self.options.flow not in ("decode", "chunk"):
            advice = "a folder takes decode or chunk, and `docflow run` has the other flows"
            raise Rejected("bad-option", f"flow cannot be {self.options.flow!r}: {advice}.")
        self._load_tokenizer()
        self._connect_vision_model()

    def decode(self, path: Path, supervisor: Supervisor, name: str | None = None) -> Document:
        """Decode a file in the supervisor's worker. Its id follows from its path."""
        file = path.resolve()
        source = self._describe(file, sanitize_text(str(file)))
        revision = self._first_revision(keys.file_id(str(file)), name or path.name, source)
        try:
            revision = revision.with_attributes({**self.attributes, **read_sidecar_of(path)})
        except Rejected as error:
            refusal = error
            return self._store(revision, lambda each, _: Manifest.from_error(each, refusal))
        return self._store(revision, self._decoder_of(file, supervisor))

    def decode_stream(self, stream: BinaryIO, supervisor: Supervisor, name: str | None) -> Document:
        """Decode the rest of a stream. Its id follows from its name and its bytes."""
        name = name or _UNNAMED
        with tempfile.TemporaryDirectory(prefix="docflow-") as folder:
            _save(stream, file := Path(folder, "upload"), self.limits.max_file_size)
            source = self._describe(file, sanitize_text(name))
            revision = self._first_revision(keys.stream_id(name, source.sha256), name, source)
            revision = revision.with_attributes(self.attributes)
            return self._store(revision, self._decoder_of(file, supervisor))

    def _load_tokenizer(self) -> "Tokenizer | None":
        if not self.options.needs_tokenizer:
            return None
        from docflow.chunking.tokenizer_files import load_tokenizer

        return load_tokenizer(self.settings.tokenizer)

    def _connect_vision_model(self) -> "VisionModel | None":
        if not self.options.describe_images:
            return None
        from docflow.inference.vision import VisionModel

        try:
            return VisionModel.on_loopback(self.settings)
        except ImportError as error:
            raise Rejected("bad-option", advise_install("describe-images", error)) from None

    def _run(self, task: Decode, supervisor: Supervisor) -> Answer:
        resources = ResourceLimits(self.timeout, int(usable_memory() * self.memory_share))
        if not (model := self._connect_vision_model()):
            return supervisor.run(task, resources)
        from docflow.decoding.folder_descriptions import FolderDescriber

        describer = FolderDescriber(model, self.out, self.timeout, supervisor.interrupt)
        return describer.decode(task, lambda step: supervisor.run(step, resources))

    def _describe(self, file: Path, key: str) -> Origin:
        size, sha256 = file.stat().st_size, None
        with file.open("rb") as stream:
            if size <= self.limits.max_file_size:
                sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        return Origin(bucket=None, key=key, size=size, sha256=sha256)

    def _first_revision(self, document_id: str, name: str, source: Origin) -> Revision:
        return Revision(
            id=document_id,
            revision=1,
            file_name=name,
            title=short_title(self.title or name),
            user=self.user,
            collection=self.collection,
            options=self.options,
            source=source,
        )

    def _decoder_of(self, file: Path, supervisor: Supervisor) -> _DecodeInto:
        passwords = tuple(filter(None, [self.settings.password]))

        def decode_into(revision: Revision, work: Path) -> Manifest:
            task = Decode(
                path=file,
                revision=revision.spec,
                limits=self.limits,
                passwords=passwords,
                ocr_models=self.settings.ocr_folder,
                root=work,
            )
            answer = self._run(task, supervisor)
            assert isinstance(answer, Outcome)
            manifest = Manifest.from_outcome(revision, answer)
            if manifest.options.makes_chunks and not manifest.error:
                from docflow.chunking.folder import write_chunks

                write_chunks(manifest, work, self._load_tokenizer())
            return manifest

        return decode_into

    def _store(self, revision: Revision, decode_into: _DecodeInto) -> Document:
        if self.out is not None:
            root = self.out.resolve()
            return Document.in_folder(_update_folder(root, revision, decode_into), root)
        with tempfile.TemporaryDirectory(prefix="docflow-") as work:
            return Document.in_memory(decode_into(revision, Path(work)), Path(work))


def _save(stream: BinaryIO, path: Path, max_size: int) -> None:
    """Copy a stream to a file, and stop once it has passed the size."""
    with path.open("wb") as file:
        while file.tell() <= max_size and (block := stream.read(2**20)):
            if isinstance(block, str):
                raise TypeError("The file is open as text. Open it in binary mode, with 'rb'.")
            file.write(block)


def _update_folder(root: Path, revision: Revision, decode_into: _DecodeInto) -> Manifest:
    """Decode a file under `root`. An unchanged file keeps its revision and its children's ids."""
    current = root / keys.manifest_key(revision.id)
    with _lock_for_work(current.parent) as work:
        previous = _read_manifest(current)
        last = previous.revision if previous else max(_list_revisions(current.parent), default=0)
        manifest = None
        if previous and _is_unchanged(previous, revision):
            same = revision.replace(revision=last, started_at=previous.started_at)
            manifest = decode_into(same, work)
            if manifest.options.encoding not in (None, previous.options.encoding):
                manifest = None
        manifest = manifest or decode_into(revision.replace(revision=last + 1), work)
        _install(manifest, previous, work, root)
    return manifest


@contextmanager
def _lock_for_work(folder: Path) -> Iterator[Path]:
    """Lock a document's folder against other threads and processes, and yield a work folder."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems cannot lock a folder.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            for left_by_a_kill in folder.glob(f"{_WORK_PREFIX}*"):
                shutil.rmtree(left_by_a_kill)
        with tempfile.TemporaryDirectory(prefix=_WORK_PREFIX, dir=folder) as work:
            yield Path(work)
    finally:
        with suppress(OSError):  # Closing is not enough if the process has forked meanwhile.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _read_manifest(path: Path) -> Manifest | None:
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _list_revisions(folder: Path) -> list[int]:
    return [int(each.name) for each in folder.iterdir() if each.name.isdecimal()]


def _is_unchanged(previous: Manifest, revision: Revision) -> bool:
    """Whether the request is the one that made the manifest, and the version is the same.

    The manifest holds the detected type and encoding, which the request need not have given.
    """
    options = revision.options.replace(encoding=previous.options.encoding)
    as_found = revision.replace(kind=previous.kind, options=options)
    same_code = previous.component_version == revision.component_version
    return same_code and as_found.fingerprint() == previous.fingerprint()


def _install(manifest: Manifest, previous: Manifest | None, work: Path, root: Path) -> None:
    """Move a finished revision into place, and delete older ones if it is good."""
    current = root / keys.manifest_key(manifest.id)
    prefix = keys.revision_prefix(manifest.id, manifest.revision)
    if not manifest.error:
        _replace_folder(work / prefix, root / prefix)
    elif previous and not previous.error:
        # The last good revision stays readable, with its manifest beside its children.
        last_good = root / keys.revision_prefix(previous.id, previous.revision)
        last_good.mkdir(exist_ok=True)
        shutil.copy(current, last_good)
    (work / current.name).write_bytes(manifest.to_bytes())
    (work / current.name).replace(current)
    if not manifest.error:
        for number in set(_list_revisions(current.parent)) - {manifest.revision}:
            shutil.rmtree(root / keys.revision_prefix(manifest.id, number))


def _replace_folder(new: Path, old: Path) -> None:
    """Move a folder into place, so that a thread that is reading the old one misses no file."""
    if not old.exists():
        new.rename(old)
        return
    names = {file.replace(old / file.name).name for file in list(new.iterdir())}
    for file in old.iterdir():
        if file.name not in names:
            file.unlink()
