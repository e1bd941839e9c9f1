"""The PDF reader. Start at `reader`.

`document` and `chars` wrap PDFium. `text_layer` parses pages with liteparse, and `repair` corrects
what that gives. `annotations` adds form values and comments, and `outline` the declared headings.
`needs_ocr` picks the pages that go to OCR.
"""
