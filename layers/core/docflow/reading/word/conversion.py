"""What the reader must know of the DOC, ODT or RTF file that LibreOffice made a DOCX file from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from docflow.model.elements import ReadWarning
from docflow.reading.ooxml.blocks import Block
from docflow.reading.source import Source

if TYPE_CHECKING:
    from docflow.reading.word.rtf_objects import TakenOut

PLACEHOLDER = "docflowPlaceholder{}x"
"""A numbered word that stands for something that `rtf_objects` took out."""
_PLACEHOLDER = re.compile(PLACEHOLDER.format(r"\d+"))


@dataclass(frozen=True)
class Conversion:
    """What was lost in a conversion, or taken out before it."""

    source: Source
    has_lost_backgrounds: bool
    taken_out: Mapping[str, "TakenOut"]

    def restore(self, text: str, blocks: list[Block], left_out: ReadWarning | None) -> str:
        """Add to a paragraph's blocks what its placeholders stand for, and return the other text.

        If the text is left out, so is that, and its warning is added instead.
        """
        for taken in filter(None, map(self.taken_out.get, _PLACEHOLDER.findall(text))):
            taken.restore(blocks, self.source, is_left_out=left_out is not None)
            blocks += [left_out] if left_out else []
        return _PLACEHOLDER.sub("", text)
