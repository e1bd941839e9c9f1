"""Upload a long document's finished pages while its later ones are being read.

The reader is another process, so this one would otherwise wait, and then upload on one core.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from docflow.aws.batches import run_concurrently
from docflow.library.bucket import LibraryBucket, text_content_type
from docflow.model import keys
from docflow.model.manifest import Revision

PAGES_AT_ONCE = 32
_POLL_SECONDS = 0.1


@contextmanager
def upload_finished_pages(
    objects: LibraryBucket, revision: Revision, root: Path, stored: set[str]
) -> Iterator[None]:
    """Upload pages as they appear under `root`, and add their keys to `stored`.

    If the reading then fails, they are deleted with the rest of the failed revision.
    """
    is_read = threading.Event()
    suffix, kind = keys.TEXT_FILE_TYPES[revision.options.text_format]

    def key(number: int) -> str:
        return keys.child_key(revision.id, revision.revision, "page", number, suffix)

    def put(number: int) -> None:
        objects.put_file(key(number), root / key(number), text_content_type(kind))
        stored.add(key(number))

    def poll_and_upload() -> None:
        numbers = chain.from_iterable(revision.options.page_selection.ranges)
        batch = list(islice(numbers, PAGES_AT_ONCE))
        while following := list(islice(numbers, PAGES_AT_ONCE)):
            while not (root / key(following[0])).exists():  # A page is whole once the next begins.
                if is_read.wait(_POLL_SECONDS):
                    return
            run_concurrently(put, batch)
            batch = following

    with ThreadPoolExecutor(1) as pool:
        uploading = pool.submit(poll_and_upload)
        try:
            yield
        finally:
            is_read.set()
        with suppress(BotoCoreError, ClientError):  # What is not stored now is tried again later.
            uploading.result()
