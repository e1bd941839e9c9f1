"""Markdown, reStructuredText, Org and EPUB: each is read as the HTML that it stands for."""

from docflow.reading.markup.epub import read_epub
from docflow.reading.markup.markdown import read_markdown
from docflow.reading.markup.org import read_org
from docflow.reading.markup.rst import read_rst

__all__ = ["read_epub", "read_markdown", "read_org", "read_rst"]
