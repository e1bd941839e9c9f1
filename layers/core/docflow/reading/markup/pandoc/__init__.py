"""Read RST, Org, AsciiDoc and LaTeX by converting them to HTML with pandoc.

pandoc runs in its sandbox, so it follows no include and no address. Each format's module first
rewrites what pandoc would drop or misread.
"""

from docflow.reading.markup.docbook import read as read_docbook
from docflow.reading.markup.jats import read as read_jats
from docflow.reading.markup.pandoc.asciidoc import read as read_asciidoc
from docflow.reading.markup.pandoc.latex import read as read_latex
from docflow.reading.markup.pandoc.org import read as read_org
from docflow.reading.markup.pandoc.rst import read as read_rst

__all__ = ["read_asciidoc", "read_docbook", "read_jats", "read_latex", "read_org", "read_rst"]
