"""Markdown, reStructuredText, Org and EPUB: each is rendered to HTML and read as that."""

from docflow.reading.markup.epub import read_epub
from docflow.reading.markup.markdown import read_markdown
from docflow.reading.markup.pandoc import read_org, read_rst

__all__ = ["read_epub", "read_markdown", "read_org", "read_rst"]
