"""Read DrawingML text, which is the text of shapes, slides, charts and diagrams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

from docflow.model.elements import Category, Element, Inline, Style, text_of
from docflow.reading.hidden import is_invisible, left_out
from docflow.reading.ooxml.autonumbers import autonumber
from docflow.reading.ooxml.blocks import Block, without_shared
from docflow.reading.ooxml.code_blocks import BLANK_LINE
from docflow.reading.ooxml.colours import FILLS, NoColour, Paint, Theme, to_fraction
from docflow.reading.ooxml.equations import equation_text
from docflow.reading.ooxml.nodes import (
    Node,
    R,
    attribute,
    find,
    find_all,
    is_on,
    local_name,
    select_alternative,
    to_int,
)
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.runs import (
    EMPHASIS,
    Run,
    emphasis,
    join_runs,
    shared_style,
    shows_emphasis,
)
from docflow.text import spans
from docflow.text.symbol_fonts import checkbox_bullet, map_symbol_font

INVISIBLE = left_out("Text that has no fill, or the colour of its background,", "hidden-content")
_BULLETS = ("{*}buNone", "{*}buChar", "{*}buBlip", "{*}buAutoNum")


@dataclass(frozen=True)
class Backdrop:
    """What decides whether a text can be seen. A reader that is given none keeps all text."""

    theme: Theme = field(default_factory=Theme)
    behind: Sequence[Paint] = (NoColour.UNKNOWN,)
    """Each colour that some of the text may lie on."""
    style_colour: Paint | None = None
    """The text's colour in the style of its shape or table, which outranks inherited ones."""

    @classmethod
    def unknown(cls, part: Part) -> Self | None:
        """Return the backdrop on which only text with no fill is invisible."""
        return None if part.package.source.keeps_hidden else cls()

    def hides(self, own: list[Node], inherited: list[Node]) -> bool:
        """Whether a run with these layers of properties, nearest first, cannot be seen."""
        layers = own + inherited
        ink = self.theme.paint(_first_stated(own, *FILLS)) or self.style_colour
        ink = ink or self.theme.paint(_first_stated(inherited, *FILLS))
        behind = self.behind
        if (highlight := _first_stated(layers, "{*}highlight")) is not None:
            behind = [self.theme.colour(find(highlight, "*"))]
        is_lost = ink is NoColour.CLEAR or all(
            isinstance(ink, tuple) and isinstance(colour, tuple) and is_invisible(ink, colour)
            for colour in behind
        )
        return is_lost and not self._shows_otherwise(layers)

    def _shows_otherwise(self, layers: list[Node]) -> bool:
        """Whether the run has an outline, a shadow or a glow, or takes the colour of a link."""
        outline = self.theme.fill(_first_stated(layers, "{*}ln"))
        return (
            outline not in (None, NoColour.CLEAR)
            or find(_first_stated(layers, "{*}effectLst"), "*") is not None
            or _first_stated(layers, "{*}hlinkClick") is not None
        )


def read_paragraphs(
    body: Node | None, part: Part, inherited: Sequence[Node | None], backdrop: Backdrop | None
) -> list[Block]:
    """Return a text body's paragraphs, with the bullets and numbers that they have or inherit.

    `inherited` holds the list styles that apply after the body's own, nearest first. Bold or
    italics that cover all of several paragraphs set nothing apart, and are dropped.
    """
    blocks = list(_paragraph_blocks(body, part, inherited, backdrop))
    return without_shared(Style.BOLD | Style.ITALIC, blocks) if len(blocks) > 1 else blocks


def _paragraph_blocks(
    body: Node | None, part: Part, inherited: Sequence[Node | None], backdrop: Backdrop | None
) -> Iterator[Block]:
    counts: dict[int, tuple[tuple[str, int], int]] = {}
    text: Inline = ""
    for node in find_all(body, "p"):
        paragraph = _Paragraph(node, part, inherited, backdrop)
        if not (paragraph.text or paragraph.has_invisible):
            yield from [BLANK_LINE] * (Style.CODE in shared_style([text]))
            continue
        text, level = paragraph.text, paragraph.level
        bullet = _first_stated(paragraph.layers, *_BULLETS)
        # Any paragraph ends the numbering of deeper ones, and of its own level unless it continues.
        last_scheme, last_number = counts.get(level, (None, 0))
        counts = {outer: count for outer, count in counts.items() if outer < level}
        label = ""
        if bullet is not None and local_name(bullet) == "buAutoNum":
            scheme = style, start = bullet.get("type", ""), to_int(bullet.get("startAt"), 1)
            counts[level] = scheme, last_number + 1 if scheme == last_scheme else start
            label = autonumber(counts[level][1], style)
        elif bullet is not None and local_name(bullet) == "buChar":
            font = attribute(_first_stated(paragraph.layers, "{*}buFont"), ".", "typeface")
            label = checkbox_bullet(bullet.get("char", ""), font)
        if paragraph.has_invisible:
            yield INVISIBLE
        if not text:
            continue
        if bullet is not None and local_name(bullet) != "buNone":
            yield Element(Category.LIST_ITEM, text, level, marker=label and f"{label} ")
        elif find(node, "m") is not None and find(node, "r") is None:
            yield Element(Category.FORMULA, text)
        else:
            yield text


def read_shape_text(shape: Node, part: Part) -> list[Block]:
    """Return the paragraphs of a shape on a sheet or a chart. Only its own fill is known behind."""
    backdrop = Backdrop.unknown(part)
    if backdrop:
        theme = Theme.of(part.package.main_part())
        fill = theme.fill(find(shape, "spPr")) or theme.styled_fill(find(shape, "style/fillRef"))
        backdrop = Backdrop(theme, [fill or NoColour.UNKNOWN], font_colour(shape, theme))
    return read_paragraphs(find(shape, "txBody"), part, (), backdrop)


def font_colour(shape: Node, theme: Theme) -> Paint | None:
    """Return the colour that a shape's style gives its text, if it gives one."""
    colour = find(shape, "style/fontRef/*")
    return None if colour is None else theme.colour(colour)


def read_text(
    node: Node | None,
    part: Part,
    category: Category,
    backdrop: Backdrop | None,
    level: int | None = None,
) -> Iterator[Block]:
    """Yield all the paragraphs under a node as one element, one to a line."""
    paragraphs = [_Paragraph(found, part, (), backdrop) for found in find_all(node, ".//p")]
    if text := _lines([paragraph.text for paragraph in paragraphs]):
        yield from without_shared(EMPHASIS, [Element(category, text, level)])
    if any(paragraph.has_invisible for paragraph in paragraphs):
        yield INVISIBLE


def styled_text(node: Node | None) -> Inline:
    """Return the text of all paragraphs under a node, one to a line, with no emphasis or link."""
    return _lines([_Paragraph(found).text for found in find_all(node, ".//p")])


def body_text(node: Node | None) -> str:
    """Return the same with no styles, for comparing."""
    return text_of(styled_text(node))


def _lines(texts: list[Inline]) -> Inline:
    return spans.join([part for text in texts if text for part in ("\n", text)][1:])


class _Paragraph:
    """An `a:p` element's text, and the properties that it has or inherits."""

    def __init__(
        self,
        node: Node,
        part: Part | None = None,
        inherited: Sequence[Node | None] = (),
        backdrop: Backdrop | None = None,
    ) -> None:
        self._part = part
        self._has_emphasis = part is not None and shows_emphasis(part.package.source)
        self.level = max(to_int(attribute(node, "pPr", "lvl")), 0) + 1
        name = f"lvl{self.level}pPr"
        own = _present(find(node, "pPr"), find(node.getparent(), f"lstStyle/{name}"))
        others = _present(*(find(style, name) for style in inherited))
        self.layers = own + others
        self._own, self._inherited = (
            _present(*(find(layer, "defRPr") for layer in layers)) for layers in (own, others)
        )
        self._backdrop = backdrop
        self.has_invisible = False
        self._shape_link = self._link(find(node.getparent(), "../nvSpPr/cNvPr/hlinkClick"))
        self.text = join_runs(_with_gaps(self._runs(node)))

    def _runs(self, parent: Node) -> Iterator[Run | None]:
        """Yield the runs, with None for one that cannot be seen."""
        for child in parent:
            match local_name(child):
                case "r" | "fld":
                    yield self._run(child)
                case "br":
                    yield "\n", 0, Style.NONE, None
                case "m":  # Here it wraps an equation; inside one it is a matrix.
                    yield "".join(map(equation_text, child)), 0, Style.NONE, None
                case "AlternateContent":
                    yield from self._runs(select_alternative(child))

    def _run(self, run: Node) -> Run | None:
        own = find_all(run, "rPr") + self._own
        layers, text = own + self._inherited, run.findtext("{*}t") or ""
        if text.strip() and self._backdrop and self._backdrop.hides(own, self._inherited):
            self.has_invisible = True
            return None
        fonts = (attribute(run, f"rPr/{kind}", "typeface") for kind in ("latin", "sym"))
        baseline = to_fraction(_first_value(layers, "baseline"))
        is_struck = _first_value(layers, "strike") not in (None, "noStrike")
        style = Style.STRIKE if is_struck else Style.NONE
        if self._has_emphasis:
            is_bold, is_italic = (is_on(_first_value(layers, name)) for name in "bi")
            font = attribute(_first_stated(layers, "{*}latin"), ".", "typeface")
            style |= emphasis(is_bold, is_italic, font)
        link = self._link(_first_stated(own[:1], "{*}hlinkClick")) or self._shape_link
        return map_symbol_font(text, *fonts), (baseline > 0) - (baseline < 0), style, link

    def _link(self, click: Node | None) -> str | None:
        return self._part.address(click.get(R + "id")) if self._part and click is not None else None


def _with_gaps(runs: Iterator[Run | None]) -> Iterator[Run]:
    """Leave one space where invisible text stood, since it parts the words around it."""
    last, follows_gap = " ", False
    for run in runs:
        if run is None:
            follows_gap = True
        elif text := run[0].lstrip(" ") if follows_gap else run[0]:
            if follows_gap and not last.isspace():
                yield " ", 0, Style.NONE, None
            yield text, *run[1:]
            last, follows_gap = text[-1], False


def _present(*nodes: Node | None) -> list[Node]:
    return [node for node in nodes if node is not None]


def _first_stated(layers: list[Node], *tags: str) -> Node | None:
    """Return the first element with one of these tags, searching the layers in order."""
    return next((node for layer in layers for node in layer.iterchildren(*tags)), None)


def _first_value(layers: list[Node], name: str) -> str | None:
    return next((value for layer in layers if (value := layer.get(name))), None)
