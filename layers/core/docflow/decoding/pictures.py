"""The worker's part of `describe-images`: prepare pictures for a model, and insert its answers."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path

from docflow.decoding.tasks import PreparedPictures
from docflow.grouping.groups import is_dropped
from docflow.model.descriptions import UNDESCRIBED, Descriptions
from docflow.model.elements import (
    Category,
    Element,
    Inline,
    Item,
    Page,
    Picture,
    ReadWarning,
    Span,
    Style,
)
from docflow.model.errors import DecodeError
from docflow.model.options import Limits, Options
from docflow.reading.source import corrupt_on_error
from docflow.text import spans

_MAX_SIDE_PX = 1568
"""Models scale a larger picture down themselves. A JPEG this size is under Bedrock's 3.75 MB."""
_JPEG_QUALITY = 90
_MIN_SIDE_PX = 32
_MAX_ICON_PX = 64
_MAX_ICON_PT = 32
_MAX_ASPECT_RATIO = 20
"""A more slender picture is a rule or a border, and Amazon Nova refuses it."""
_MIN_BLANK_LEVEL = 245
_ADDRESS = re.compile(r"(\S*(?:://|www\.|@)\S*)", re.IGNORECASE)
"""A word that GitHub's Markdown could make a link of, unless it is code."""
_NO_BRACKETS = str.maketrans("[]", "()")


def prepare(
    items: Iterable[Item], options: Options, limits: Limits, folder: Path
) -> PreparedPictures:
    """Write each distinct picture up to the limit as a JPEG file that is named by its digest."""
    folder.mkdir(exist_ok=True)
    ready: list[str] = []
    faults, seen, past_limit = {}, set(), 0
    for item in _on_selected_pages(items, options):
        if not (picture := _picture_to_describe(item, options)):
            continue
        if (digest := _digest(picture)) in seen:
            continue
        seen.add(digest)
        if len(ready) == limits.max_described_images:
            past_limit += 1
            continue
        try:
            if jpeg := _to_jpeg(picture, limits):
                (folder / digest).write_bytes(jpeg)
                ready.append(digest)
        except DecodeError as error:
            reason = "has too many pixels" if error.code == "too-large" else "cannot be drawn"
            faults[digest] = f"It is of type {picture.kind}, and {reason}."
    return PreparedPictures(ready=tuple(ready), faults=faults, past_limit=past_limit)


def insert_descriptions(
    items: Iterable[Item], descriptions: Descriptions, options: Options
) -> Iterator[Item]:
    """Yield the items, with each picture followed by its description or else by a warning."""
    faults = dict(descriptions.faults)
    for item in items:
        yield item
        if isinstance(item, Element) and (picture := _picture_to_describe(item, options)):
            if text := descriptions.texts.get(digest := _digest(picture)):
                yield replace(
                    item, category=Category.FIGURE_CAPTION, content=_mark(text), origin="model"
                )
            elif fault := faults.pop(digest, None):
                yield ReadWarning(UNDESCRIBED, f"A picture was not described. {fault}")


def _on_selected_pages(items: Iterable[Item], options: Options) -> Iterator[Item]:
    """Leave out the other pages, which some readers yield too."""
    selected, is_selected = options.page_selection, True
    for item in items:
        is_selected = item.number in selected if isinstance(item, Page) else is_selected
        if is_selected:
            yield item


def _picture_to_describe(item: Item, options: Options) -> Picture | None:
    """Return the item's picture, unless it is an icon, a rule, or in a margin that is dropped."""
    if not isinstance(item, Element) or not (picture := item.picture):
        return None
    if is_dropped(replace(item, content=""), options):
        return None
    if (box := item.bbox) and 0 < max(box[2] - box[0], box[3] - box[1]) <= _MAX_ICON_PT:
        return None
    is_vector = picture.kind.endswith(("emf", "wmf"))  # Its size is known once it is drawn.
    if picture.width and picture.height and not is_vector:
        return None if _is_ornament(picture.width, picture.height) else picture
    return picture


def _is_ornament(width: int, height: int) -> bool:
    short, long = sorted((width, height))
    return short < _MIN_SIDE_PX or long <= _MAX_ICON_PX or long > _MAX_ASPECT_RATIO * short


def _digest(picture: Picture) -> str:
    return hashlib.sha256(picture.data).hexdigest()


def _to_jpeg(picture: Picture, limits: Limits) -> bytes | None:
    """Return the picture as a viewer shows it, with no metadata, or None if it shows nothing."""
    from PIL import Image

    from docflow.reading.cropping import rasterized
    from docflow.reading.scans import normalize_frame

    data = rasterized(picture.data) if picture.kind.endswith(("emf", "wmf")) else picture.data
    with corrupt_on_error("its pixels cannot be read"), Image.open(BytesIO(data)) as file:
        limits.enforce(max_pixels=file.width * file.height)
        if _is_ornament(*file.size):
            return None
        file.draft(None, (_MAX_SIDE_PX, _MAX_SIDE_PX))
        image = normalize_frame(file)
    image.thumbnail((_MAX_SIDE_PX, _MAX_SIDE_PX), Image.Resampling.LANCZOS)
    if not any(image.convert("L").histogram()[:_MIN_BLANK_LEVEL]):
        return None
    image.info.clear()
    image.convert("RGB").save(jpeg := BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return jpeg.getvalue()


def _mark(description: str) -> Inline:
    """Enclose a description in a label, which nothing within it can close."""
    parts = _ADDRESS.split(description.translate(_NO_BRACKETS))
    styled = [Span(part, Style.CODE if at % 2 else Style.NONE) for at, part in enumerate(parts)]
    return spans.join(["[Image described by a model: ", *styled, "]"])
