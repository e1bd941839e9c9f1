"""Where knowledge is kept for asking: triples and rows in a table, and vectors in an index."""
