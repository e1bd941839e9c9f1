"""A decoded document as one self-contained HTML page. `page.py` is the way in."""
