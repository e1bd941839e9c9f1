"""A document that was decoded on this machine, with its content."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from pydantic import PrivateAttr

from docflow.model import keys
from docflow.model.elements import ElementRecord
from docflow.model.manifest import Manifest
from docflow.model.outcome import Child
from docflow.model.text import SEPARATOR


class Document(Manifest):
    """A decoded file: its manifest's fields, and access to its children's content."""

    _content: Path | Mapping[str, bytes] = PrivateAttr()
    """The folder that holds `doc/`, or each file's bytes by its key."""

    @classmethod
    def in_folder(cls, manifest: Manifest, root: Path) -> Self:
        """Return a document that reads its content from under `root`, when it is asked for."""
        document = cls.from_valid(vars(manifest))
        document._content = root
        return document

    @classmethod
    def in_memory(cls, manifest: Manifest, root: Path) -> Self:
        """Return a document that holds its content, and so outlasts the folder and the process."""
        prefix = keys.revision_prefix(manifest.id, manifest.revision)
        document = cls.from_valid(vars(manifest))
        document._content = {
            file.relative_to(root).as_posix(): file.read_bytes()
            for file in (root / prefix).glob("*")
        }
        return document

    @property
    def text(self) -> str:
        """The published children's text. Raises ValueError if the file was not decoded."""
        self._check_decoded()
        return SEPARATOR.join(self.read(child).decode() for child in self.published)

    @property
    def elements(self) -> list[ElementRecord]:
        """The lines of `elements.jsonl`, each with its `text`. Raises as `text` does."""
        self._check_decoded()
        texts = {child.id: self.read(child).decode() for child in self.published}
        return [
            element.replace(text=element.text or element.text_in(texts.get(element.child_id, "")))
            for element in map(ElementRecord.model_validate_json, self._lines(self.elements_key))
        ]

    @property
    def chunks(self) -> list[Child]:
        """The chunks in reading order. There are none unless the flow makes them."""
        has_chunks = self.options.makes_chunks and not self.error
        key = keys.chunks_key(self.id, self.revision) if has_chunks else None
        return [Child.model_validate_json(line) for line in self._lines(key)]

    def read(self, child: Child) -> bytes:
        """Return a page's, section's or chunk's UTF-8 text, or an image's bytes."""
        return self._read(child.key)

    def _read(self, key: str) -> bytes:
        content = self._content
        return (content / key).read_bytes() if isinstance(content, Path) else content[key]

    def _lines(self, key: str | None) -> Iterator[bytes]:
        return iter(self._read(key).splitlines() if key else ())

    def _check_decoded(self) -> None:
        if self.error:
            raise ValueError(f"{self.file_name} was not decoded: {self.error.message}")
