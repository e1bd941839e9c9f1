"""Clean the image of a page, and find its rules, shading and phrases. Nothing here reads."""
