"""The rule for hidden content, which is the same in every format.

What the author hid or deleted is left out with a warning, or under `hidden=keep` read with none.
What one click opens, such as a tab or a filtered row, is not hidden.
"""

from typing import Literal

from docflow.model.elements import ReadWarning

RGB = tuple[int, int, int]
WHITE: RGB = (255, 255, 255)

_MIN_CONTRAST_LEVELS = 16
"""In some colour channel, of 255 levels. Pale grey on white can still be read."""


def left_out(
    what: str, code: Literal["hidden-text", "hidden-content", "hidden-slide"] = "hidden-text"
) -> ReadWarning:
    """Return the warning for hidden content. `what` starts a sentence: "A hidden sheet"."""
    return ReadWarning(code, f"{what} was left out. Set the hidden option to keep to include it.")


def is_invisible(text: RGB, background: RGB) -> bool:
    """Whether text of this colour cannot be told from its background."""
    return all(abs(a - b) < _MIN_CONTRAST_LEVELS for a, b in zip(text, background, strict=True))
