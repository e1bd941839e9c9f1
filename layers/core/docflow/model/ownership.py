"""A document's owner (a user and a collection), and the owner that an upload names."""

from collections.abc import Mapping
from typing import Self

from docflow.model.errors import Rejected
from docflow.model.key_pattern import parse_owner
from docflow.model.manifest import DEFAULT_SCOPE, FrozenModel, Text
from docflow.model.uploads import Location

OWNER_CONFLICT = "owner-conflict"


class Owner(FrozenModel):
    user: str
    collection: str


class OwnerNames(FrozenModel):
    """A user and a collection, either of which may be left unnamed."""

    user: Text | None = None
    collection: Text | None = None

    @classmethod
    def from_upload(cls, location: Location, metadata: Mapping[str, str], key_pattern: str) -> Self:
        """Take the names from the metadata, unless a key pattern gives them.

        Raises Rejected if the key does not fit the pattern.
        """
        names = {name: metadata.get(name) or None for name in cls.model_fields}
        if key_pattern and not location.is_inline:
            names |= {"user": DEFAULT_SCOPE} | parse_owner(location.key, key_pattern)
        return cls(**names)

    def with_defaults(self) -> Owner:
        return Owner(user=self.user or DEFAULT_SCOPE, collection=self.collection or DEFAULT_SCOPE)


def owner_for_new_document(
    location: Location, metadata: Mapping[str, str], key_pattern: str
) -> Owner:
    """Return the owner of a new document at this key, or the default if the key does not fit."""
    try:
        return OwnerNames.from_upload(location, metadata, key_pattern).with_defaults()
    except Rejected:
        return OwnerNames().with_defaults()


def owner_conflict() -> Rejected:
    """Return the error for an upload that names another owner. It reveals neither's name."""
    return Rejected(
        OWNER_CONFLICT,
        "This key or id holds a document of another user or collection, which is unchanged. "
        "Use another key or id. Only `docflow reprocess --to-collection` moves a document.",
    )
