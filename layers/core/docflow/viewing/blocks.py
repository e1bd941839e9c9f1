"""Elements, ready to be shown, in runs that a browser can lay out one at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from docflow.model.elements import ElementRecord
from docflow.model.manifest import Child
from docflow.viewing.fragments import Piece
from docflow.viewing.pictures import Picture

_RUN_WEIGHT = 200
_CHARACTERS_TO_A_TAG = 200


@dataclass(frozen=True, slots=True)
class Block:
    element: ElementRecord
    start: int = 0
    """Within the document's text."""
    pieces: Sequence[Piece] = ()
    rows: Sequence[Piece] = ()
    image: Child | None = None
    picture: Picture | None = None

    @property
    def id(self) -> str:
        return self.image.id if self.image else f"element-{self.element.element_id}"

    @property
    def weight(self) -> int:
        """About what it costs a browser, counted in tags."""
        cells = sum(row.content.count("</") for row in self.rows)
        return 1 + len(self.pieces) + cells + self.element.char_length // _CHARACTERS_TO_A_TAG


@dataclass(frozen=True, slots=True)
class Run:
    blocks: Sequence[Block]
    is_tall: bool
    is_folded: bool
    """Kept as inert text until it is scrolled to or asked for."""

    @property
    def ids(self) -> list[str]:
        pieces = (piece for block in self.blocks for piece in (*block.pieces, *block.rows))
        chunk_ids = dict.fromkeys(chunk.child.id for piece in pieces for chunk in piece.chunks)
        return [*(block.id for block in self.blocks), *chunk_ids]


class Folding:
    """Leaves runs open, where a browser's search finds them, until they weigh `allowance`."""

    def __init__(self, allowance: int) -> None:
        self._allowance = allowance

    def runs(self, blocks: Iterable[Block]) -> Iterator[Run]:
        run, weight = [], 0
        for block in blocks:
            run.append(block)
            weight += block.weight
            if weight >= _RUN_WEIGHT:
                yield self._run(run, weight)
                run, weight = [], 0
        if run:
            yield self._run(run, weight)

    def _run(self, blocks: list[Block], weight: int) -> Run:
        self._allowance -= weight
        return Run(blocks, is_tall=weight >= _RUN_WEIGHT, is_folded=self._allowance < 0)
