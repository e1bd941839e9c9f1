"""The element for earlier mail that a message quotes."""

from dataclasses import dataclass

from docflow.model.elements import Element


@dataclass(frozen=True, slots=True)
class QuotedMail(Element):
    """An element that the sender did not write, so that even plain text marks it as quoted."""
