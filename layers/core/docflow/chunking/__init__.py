"""Split a page or section into chunks. Nothing here knows of AWS."""
