"""Mark the pictures that may hold text, so that `picture_text` reads each of them once.

A reader marks a picture, and the mark is removed before the upload's items leave `dispatch`. This
module is on every file's path, so it does not import Pillow.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from docflow.model import geometry
from docflow.model.elements import Element, Item, Page, Picture
from docflow.model.geometry import Box
from docflow.reading.source import Source

_MIN_LONG_SIDE_PX, _MIN_SHORT_SIDE_PX = 200, 16
"""A smaller picture has no room for a line of text."""
_DRAWINGS = ("image/emf", "image/wmf", "image/svg+xml")


class Cover(NamedTuple):
    """Something that hides a part of a picture."""

    outline: tuple[complex, ...]
    """A polygon of points x + yj, in shares of the picture's width and height."""
    bitmap: bytes = b""
    """If the cover is a picture, its bytes. It then hides nothing unless they are opaque."""


@dataclass(frozen=True, slots=True)
class PendingPicture(Picture):
    """A picture whose text is still to be read.

    Its place is recorded here, since an attachment's elements lose their pages and boxes.
    """

    shown: bytes = b""
    """The bitmap to read: the picture's own, or its part of a PDF page."""
    box: Box | None = None
    """Where that bitmap is on its page."""
    overlaid: tuple[Element, ...] = ()
    """The page's own text that lies over it."""
    covers: tuple[Cover, ...] = ()


def pending_picture(item: Item) -> PendingPicture | None:
    """Return the item's picture, if it is marked."""
    content = item.content if isinstance(item, Element) else None
    return content if isinstance(content, PendingPicture) else None


def mark(picture: Picture) -> Picture:
    """Mark the picture, if it is a bitmap that is large enough to hold text."""
    short, long = sorted((picture.width or 0, picture.height or 0))
    if long < _MIN_LONG_SIDE_PX or short < _MIN_SHORT_SIDE_PX or picture.kind in _DRAWINGS:
        return picture
    return mark_as_shown(picture, picture.data)


def mark_as_shown(picture: Picture, shown: bytes, box: Box | None = None) -> PendingPicture:
    """Mark the picture, with the bitmap to read in its stead."""
    size = picture.width, picture.height
    return PendingPicture(picture.data, picture.kind, *size, picture.alt_text, shown, box)


def with_covers(element: Element, covers: tuple[Cover, ...], box: Box | None) -> Element:
    """Record what hides parts of a marked picture, and its box, which may overhang the page."""
    picture = pending_picture(element)
    return (
        replace(element, content=replace(picture, covers=covers, box=box)) if picture else element
    )


def unmark(element: Element) -> Element:
    """Return the element with a picture that is only to be stored."""
    if not (own := pending_picture(element)):
        return element
    return replace(
        element, content=Picture(own.data, own.kind, own.width, own.height, own.alt_text)
    )


def unmark_all(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items, with pictures that are only to be stored."""
    return (unmark(item) if isinstance(item, Element) else item for item in items)


def locate(items: Iterable[Item], source: Source) -> Iterator[Item]:
    """Record each marked picture's place on its page, or unmark it if that page is not wanted."""
    page: Page | None = None

    def page_of(item: Item) -> Page | None:
        nonlocal page
        return (page := item if isinstance(item, Page) else page)

    for own, group in groupby(items, page_of):
        if own and source.pages is not None and own.number not in source.pages:
            yield from unmark_all(group)
        elif own and own.size:
            held = list(group)
            yield from (_located(item, held) for item in held)
        else:
            yield from group


def _located(item: Item, on_page: list[Item]) -> Item:
    picture = pending_picture(item)
    if not (picture and isinstance(item, Element) and (box := picture.box or item.bbox)):
        return item
    boxed = (each for each in on_page if isinstance(each, Element) and not each.picture)
    overlaid = tuple(each for each in boxed if each.bbox and geometry.intersects(each.bbox, box))
    return replace(item, content=replace(picture, box=box, overlaid=overlaid))
