"""The PDF reader, which parses each page once, with PDFium. Start at `reader`.

`text_layer` reads one page. `chars`, `objects` and `annotations` fetch what is on it, through
`calls`, and `glyph_reader` makes `glyphs` of that. These steps then refine them, in order:

1. `encoding` gives each glyph its character, and `pitch` finds the fixed-pitch fonts.
2. `visibility` and `pixel_test` set aside what the page does not show, and `garbling` what is
   in a font whose characters are wrong.
3. `shaping` puts accents, superscripts and right-to-left text in order.
4. `check_boxes` and `marks` read ticks, strike-through, fractions, filled blanks and bullets.
5. `glyph_lines`, `spaces` and `runs` make the runs of text that `docflow.layout` takes, and
   `inline` gives them their links and emphasis.

`needs_ocr` picks the pages for OCR, `images` extracts pictures, `outline` reads bookmarks, `tags`
structure tags, and `embedded` portfolios. `syntax` finds the few facts that PDFium does not expose.
"""
