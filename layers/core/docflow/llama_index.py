"""A LlamaIndex reader. It needs the `llama-index` extra."""

from collections.abc import Iterator, Mapping
from typing import Any

from docflow.exporting.loading import Errors, Loading, Source
from docflow.model.installation import advise_install

try:
    from llama_index.core.readers.base import BaseReader
    from llama_index.core.schema import Document
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(advise_install(__name__, error), name=error.name) from None

_MAX_SHOWN_BYTES = 200
"""LlamaIndex's splitters raise if the metadata that models see leaves no room for the text."""


class DocflowReader(BaseReader):
    """Reads a LlamaIndex document for each chunk, or else for each page or section."""

    def __init__(
        self,
        source: "Source | None" = None,
        *,
        errors: Errors = "raise",
        keep_lists: bool = False,
        **options: object,
    ) -> None:
        """Read a file, a folder, a list of those, or a stack's `docflow.Client`.

        The source may be given to `load_data` instead. For files, `options` are those of
        `docflow.decode`, such as `flow="chunk"`. For a stack they are `names`, or `user` and
        `collection`. A document that cannot be loaded raises ValueError, or with `errors="warn"`
        gives a warning. Lists in the metadata become JSON, unless `keep_lists`.
        """
        self._source, self._keep_lists = source, keep_lists
        self._loading = Loading(errors, options)

    def lazy_load_data(
        self, source: "Source | None" = None, extra_info: Mapping[str, Any] | None = None
    ) -> Iterator[Document]:
        """Yield the documents. `SimpleDirectoryReader` gives its metadata as `extra_info`."""
        if (source := self._source if source is None else source) is None:
            raise ValueError("Give a file, a folder or a Client, to the reader or to load_data.")
        for passage in self._loading.read(source):
            metadata = {**(extra_info or {}), **passage.metadata(self._keep_lists)}
            shown = _choose_shown(metadata)
            excluded = [name for name in metadata if name != shown]
            yield Document(
                text=passage.text,
                id_=passage.uuid,
                metadata=metadata,
                excluded_embed_metadata_keys=excluded,
                excluded_llm_metadata_keys=excluded,
            )


def _choose_shown(metadata: Mapping[str, Any]) -> str | None:
    """Return the one key that models see beside the text, if there is a short one."""
    for name in ("context", "title"):
        if name in metadata and len(str(metadata[name]).encode()) <= _MAX_SHOWN_BYTES:
            return name
    return None
