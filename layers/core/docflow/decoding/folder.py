"""Decode to a local folder, with no AWS: `docflow.decode` and `docflow decode`."""

import hashlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import PrivateAttr, ValidationError

from docflow.decoding.supervisor import ResourceLimits, Supervisor
from docflow.decoding.tasks import Answer, Decode
from docflow.model import keys
from docflow.model.errors import Rejected
from docflow.model.machine import usable_memory
from docflow.model.manifest import DEFAULT_SCOPE, Manifest, Origin, Revision
from docflow.model.options import DEFAULT_TIMEOUT, Limits, Options
from docflow.model.outcome import Child, Outcome
from docflow.model.text import SEPARATOR, sanitize_text, short_title

_per_thread = threading.local()


class Document(Manifest):
    """A decoded file: its manifest's fields, and access to its children's content."""

    _root: Path = PrivateAttr()
    _keep_alive: object = PrivateAttr()

    @property
    def text(self) -> str:
        """The published children's text. Raises ValueError if the file was not decoded."""
        if self.error:
            raise ValueError(f"{self.file_name} was not decoded: {self.error.message}")
        return SEPARATOR.join(self.read(child).decode() for child in self.published)

    @property
    def chunks(self) -> list[Child]:
        """The chunks in reading order. There are none unless the flow makes them."""
        from docflow.chunking.folder import read_chunk_list

        return read_chunk_list(self, self._root)

    def read(self, child: Child) -> bytes:
        """Return a page's, section's or chunk's UTF-8 text, or an image's bytes."""
        return (self._root / child.key).read_bytes()


def decode(
    path: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    title: str | None = None,
    user: str = DEFAULT_SCOPE,
    collection: str = DEFAULT_SCOPE,
    timeout: float = DEFAULT_TIMEOUT,
    **options: object,
) -> Document:
    """Decode one file into `out/doc/<id>/`, or into a folder that lasts as long as the result.

    `options` are the options and limits, such as `section_strategy="heading"`; a bad one raises
    ValueError. A file that can't be decoded gives a document whose `status` and `error` say why.
    """
    try:
        limits = Limits.from_environment(os.environ).with_overrides(Limits.select_own(options))
        chosen = Options.from_environment(os.environ).with_overrides(Limits.select_others(options))
        check_flow(chosen.flow)
    except Rejected as error:
        raise ValueError(error.message) from None
    decoder = FileDecoder(out, chosen, limits, timeout, title, user, collection)
    return decoder.decode(path, _get_supervisor())


@dataclass(frozen=True)
class FileDecoder:
    """Decodes files into one folder, with the same options and labels."""

    out: str | os.PathLike[str] | None
    options: Options
    limits: Limits
    timeout: float
    title: str | None = None
    user: str = DEFAULT_SCOPE
    collection: str = DEFAULT_SCOPE

    def decode(
        self, path: str | os.PathLike[str], supervisor: Supervisor, memory_share: float = 1
    ) -> Document:
        """Decode a file in the supervisor's worker, which may use that share of the memory."""
        file = Path(path).resolve()
        temporary = tempfile.TemporaryDirectory(prefix="docflow-") if self.out is None else None
        root = Path(temporary.name if temporary else self.out or "").resolve()
        revision = Revision(
            id=keys.file_id(str(file)),
            revision=1,
            file_name=Path(path).name,
            title=short_title(self.title or Path(path).name),
            user=self.user,
            collection=self.collection,
            options=self.options,
            source=_describe_source(file, self.limits),
        )
        resources = ResourceLimits(self.timeout, int(usable_memory() * memory_share))
        run = partial(supervisor.run, limits=resources)
        document = Document.from_model(_decode_into(root, file, revision, self.limits, run))
        document._root, document._keep_alive = root, temporary
        return document


def check_flow(name: object) -> None:
    """Raise `Rejected` if the flow needs a stack, as all but `decode` and `chunk` do."""
    if name not in ("decode", "chunk"):
        advice = "a folder takes decode or chunk, and `docflow run` has the other flows"
        raise Rejected("bad-option", f"flow cannot be {name!r}: {advice}.")


def _describe_source(file: Path, limits: Limits) -> Origin:
    size = file.stat().st_size
    with file.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256") if size <= limits.max_file_size else None
    sha256 = digest.hexdigest() if digest else None
    return Origin(bucket=None, key=sanitize_text(str(file)), size=size, sha256=sha256)


def _decode_into(
    root: Path, file: Path, revision: Revision, limits: Limits, run: Callable[[Decode], Answer]
) -> Manifest:
    """Decode a file under `root`. An unchanged file keeps its revision and its children's ids."""
    current = root / keys.manifest_key(revision.id)
    current.parent.mkdir(parents=True, exist_ok=True)
    previous = _read_manifest(current)
    with tempfile.TemporaryDirectory(prefix=".work-", dir=current.parent) as work:
        # A link with a plain name, since a file's own may hold bytes that JSON cannot.
        (link := Path(work, "upload")).symlink_to(file)

        def decode_as(**numbering: object) -> Manifest:
            numbered = revision.replace(**numbering)
            task = Decode(path=link, revision=numbered.spec, limits=limits, root=Path(work))
            answer = run(task)
            assert isinstance(answer, Outcome)
            return Manifest.from_outcome(numbered, answer)

        if previous and _is_unchanged(previous, revision):
            manifest = decode_as(revision=previous.revision, started_at=previous.started_at)
            if manifest.options.encoding not in (None, previous.options.encoding):
                manifest = decode_as(revision=previous.revision + 1)
        else:
            last = (
                previous.revision if previous else max(_list_revisions(current.parent), default=0)
            )
            manifest = decode_as(revision=last + 1)
        if manifest.options.makes_chunks and not manifest.error:
            from docflow.chunking.folder import write_chunks

            write_chunks(manifest, Path(work))
        _install(manifest, previous, Path(work), root)
    return manifest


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
        shutil.rmtree(root / prefix, ignore_errors=True)
        (work / prefix).rename(root / prefix)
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


def _get_supervisor() -> Supervisor:
    """Return this thread's supervisor, whose worker stays warm until the thread ends."""
    supervisor: Supervisor = vars(_per_thread).setdefault("supervisor", Supervisor())
    return supervisor
