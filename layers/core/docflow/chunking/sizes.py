"""Measure text against `chunk-size` and `chunk-overlap`, in characters or in tokens."""

import json
import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from semantic_text_splitter import TextSplitter

from docflow.model.errors import Rejected
from docflow.model.options import Options


class Tokenizer:
    """A Hugging Face tokenizer, without its padding, truncation and special tokens."""

    def __init__(self, content: bytes, name: str) -> None:
        """Load the content of a `tokenizer.json`, or raise `Rejected`."""
        self._get_splitter = lru_cache(4)(self._load_splitter)
        try:
            self._json = json.dumps(json.loads(content) | {"padding": None, "truncation": None})
            self._load_splitter(1)
        except Exception:  # The library raises no narrower class.
            raise unusable_tokenizer(name, "it is not a Hugging Face tokenizer.json") from None

    def fits(self, text: str, count: int) -> bool:
        """Whether the text has at most this many tokens, or is a single character."""
        return len(self._get_splitter(count).chunks(text)) <= 1

    def _load_splitter(self, count: int) -> TextSplitter:
        return TextSplitter.from_huggingface_tokenizer_str(self._json, count)


def unusable_tokenizer(name: str, reason: str) -> Rejected:
    """Return the refusal of a tokenizer that cannot be had or loaded."""
    return Rejected("bad-option", f"tokenizer cannot be {name!r}: {reason}.")


@dataclass(frozen=True)
class ChunkSize:
    """What a chunk may hold: tokens if there is a tokenizer, and otherwise characters."""

    size: int
    overlap: int
    tokenizer: Tokenizer | None = None
    max_length: int = sys.maxsize
    """The characters that no chunk passes, whatever `size` is and however long a table's row."""

    @classmethod
    def from_options(
        cls, options: Options, tokenizer: Tokenizer | None, max_length: int = sys.maxsize
    ) -> Self:
        """Take the size and the overlap from the options. The overlap is at most half a chunk."""
        size = min(options.chunk_size, max_length)
        return cls(size, min(options.chunk_overlap, size // 2), tokenizer, max_length)

    def fits(self, text: str) -> bool:
        """Whether the text fits in a chunk."""
        return len(text) <= self.max_length and self._is_within(text, self.size)

    def fits_overlap(self, text: str) -> bool:
        """Whether two chunks may share the text."""
        return self.overlap > 0 and self._is_within(text, self.overlap)

    def _is_within(self, text: str, count: int) -> bool:
        return self.tokenizer.fits(text, count) if self.tokenizer else len(text) <= count
