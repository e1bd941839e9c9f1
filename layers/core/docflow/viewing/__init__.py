"""Show a decoded document as one self-contained HTML page, which `page.write_view` writes."""
