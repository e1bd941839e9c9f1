"""Store what a vision model said of a revision's pictures, so that a retry writes the same text."""

from collections.abc import Iterable

from docflow.aws.batches import RetryLater, run_concurrently
from docflow.library.bucket import JSON, LibraryBucket
from docflow.model import keys
from docflow.model.descriptions import Descriptions
from docflow.model.manifest import Revision


class StoredDescriptions:
    """One revision's descriptions: each among its work files as it arrives, and then all in one.

    The first complete set that is stored stands, and lasts as long as the revision. So every
    worker writes the same children, even one that is still running after another's commit.
    """

    def __init__(self, objects: LibraryBucket, revision: Revision) -> None:
        self._objects = objects
        self._key = keys.descriptions_key(revision.id, revision.revision)
        self._partial_prefix = keys.work_prefix(revision.id, revision.revision) + "description-"

    def get(self) -> Descriptions | None:
        """Return the complete set, or None if there is none yet."""
        body = self._objects.read(self._key)
        return Descriptions.model_validate_json(body) if body else None

    def put_if_absent(self, descriptions: Descriptions) -> Descriptions:
        """Store the complete set unless there is one, and return the one that stands."""
        if self._objects.put_if_absent(self._key, descriptions.model_dump_json().encode(), JSON):
            return descriptions
        if stored := self.get():
            return stored
        raise RetryLater("another delivery is storing the descriptions")

    def get_partial(self, digests: Iterable[str]) -> dict[str, str]:
        """Return the descriptions of these pictures that earlier deliveries got."""
        stored, found = set(self._objects.keys(self._partial_prefix)), {}

        def read(digest: str) -> None:
            if body := self._objects.read(self._partial_prefix + digest):
                found[digest] = body.decode()

        run_concurrently(read, (each for each in digests if self._partial_prefix + each in stored))
        return found

    def put_partial(self, digest: str, text: str) -> None:
        """Store one picture's description."""
        self._objects.put(self._partial_prefix + digest, text.encode(), "text/plain; charset=utf-8")
