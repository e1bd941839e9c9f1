"""Chunk elements with no file to read, and count tokens with a tiny tokenizer."""

import json
import re

from docflow.chunking.folder import read_chunk_list, write_chunks
from docflow.chunking.sizes import Tokenizer
from docflow.grouping.tree import write_tree
from docflow.model.elements import Category, Element, Page
from docflow.model.manifest import Manifest, Origin, Revision
from docflow.model.options import Options

TOKENIZER_JSON = json.dumps(
    {
        "version": "1.0",
        "truncation": {
            "direction": "Right",
            "max_length": 3,
            "strategy": "LongestFirst",
            "stride": 0,
        },
        "padding": {
            "strategy": {"Fixed": 64},
            "direction": "Right",
            "pad_id": 1,
            "pad_type_id": 0,
            "pad_token": "[PAD]",
        },
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": {"[UNK]": 0, "[PAD]": 1}, "unk_token": "[UNK]"},
    }
).encode()
"""A token is a word or a run of punctuation. It pads and truncates, as embedders' tokenizers do."""
TOKENIZER = Tokenizer(TOKENIZER_JSON, "tiny")


def count_tokens(text):
    return len(re.findall(r"\w+|[^\w\s]+", text))


def prose(text):
    return Element(Category.NARRATIVE_TEXT, text)


def heading(text, level=1):
    return Element(Category.TITLE, text, level)


def caption(text):
    return Element(Category.FIGURE_CAPTION, text)


def margin(text):
    return Element(Category.UNCATEGORIZED_TEXT, text, is_margin=True)


def chunk_in(root, *items, **options):
    """Each chunk as its text, the text that its offsets cover, and its record."""
    source = Origin(bucket=None, key="a", size=1)
    revision = Revision(
        id="d", revision=1, file_name="a", title="a", options=Options(**options), source=source
    )
    outcome = write_tree(items, isinstance(items[0], Page), revision.spec, root)
    manifest = Manifest.from_outcome(revision, outcome)
    write_chunks(manifest, root, TOKENIZER if options.get("chunk_unit") == "tokens" else None)
    text = "\n\n".join((root / c.key).read_text("utf-8") for c in manifest.published)
    return [
        ((root / c.key).read_text("utf-8"), text[c.char_offset :][: c.char_length], c)
        for c in read_chunk_list(manifest, root)
    ]
