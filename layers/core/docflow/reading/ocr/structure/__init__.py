"""Turn a page's words into elements. `page_layout` is the list of steps.

It works out from the ink what a PDF would state, such as font sizes, bullets and check boxes, and
hands that to `layout`.
"""
