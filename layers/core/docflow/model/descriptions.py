"""What a vision model said of a document's pictures. Each is named by its bytes' SHA-256."""

from collections.abc import Mapping
from dataclasses import field

from docflow.model.outcome import Problem
from docflow.model.value import Value

UNDESCRIBED = "image-undescribed"
"""The code of the warning for a picture that should have a description, and has none."""


class Descriptions(Value):
    """The content of `descriptions.json`, from which a revision's text is written."""

    model: str = ""
    texts: Mapping[str, str] = field(default_factory=dict)
    faults: Mapping[str, str] = field(default_factory=dict)
    """For each picture without a description, a sentence that says why."""
    warnings: tuple[Problem, ...] = ()
    """The warnings that are about no single picture."""
