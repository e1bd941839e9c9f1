"""A LangChain document loader. It needs the `langchain` extra."""

from collections.abc import Iterator

from docflow.exporting.loading import Errors, Loading, Source
from docflow.model.installation import advise_install

try:
    from langchain_core.document_loaders import BaseLoader
    from langchain_core.documents import Document
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(advise_install(__name__, error), name=error.name) from None


class DocflowLoader(BaseLoader):
    """Loads a LangChain document for each chunk, or else for each page or section."""

    def __init__(
        self,
        source: Source,
        *,
        errors: Errors = "raise",
        keep_lists: bool = False,
        **options: object,
    ) -> None:
        """Load from a file, a folder, a list of those, or a stack's `docflow.Client`.

        For files, `options` are those of `docflow.decode`, such as `flow="chunk"`. For a stack
        they are `names`, or `user` and `collection`. A document that cannot be loaded raises
        ValueError, or with `errors="warn"` gives a warning. Lists in the metadata become JSON,
        unless `keep_lists`.
        """
        self._source, self._keep_lists = source, keep_lists
        self._loading = Loading(errors, options)

    def lazy_load(self) -> Iterator[Document]:
        for passage in self._loading.read(self._source):
            metadata = passage.metadata(self._keep_lists)
            yield Document(passage.text, id=passage.uuid, metadata=metadata)
