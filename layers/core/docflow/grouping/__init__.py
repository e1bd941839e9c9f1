"""Group elements into pages and sections, and give each its offsets."""
