"""Read RST, Org, AsciiDoc and LaTeX by converting them to HTML with pandoc.

pandoc runs in its sandbox, so it follows no include and no address. Each format's module first
rewrites what pandoc would drop or misread.
"""
