"""Layout analysis: a page's positioned text in, its blocks in reading order out.

Start at `analyze`. `page` defines the input and the output, and `params` holds the thresholds.
Nothing here knows a PDF library, so any source of positioned words can use it.

`analyze` first sets aside the `tables` and the `margins`. It groups the other runs into `lines`
within `columns`, and those into `paragraphs`. Then it finds the `reading_order` and the `headings`.
"""
