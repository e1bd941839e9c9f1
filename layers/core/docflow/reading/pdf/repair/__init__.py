"""Corrections to liteparse's text, made from the characters that PDFium finds on the page."""
