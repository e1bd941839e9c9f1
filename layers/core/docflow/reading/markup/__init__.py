"""Read Markdown, reStructuredText, Org and EPUB by handing their HTML to the HTML reader."""
